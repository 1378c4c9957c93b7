"""Worker processes: starting them, giving them calls to make, and recovering when they die."""
