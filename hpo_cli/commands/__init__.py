"""What each command does. `run` is also the Python API."""
