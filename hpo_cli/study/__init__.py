"""A study: its trials, how they rank, what defines it, and when its search is over."""
