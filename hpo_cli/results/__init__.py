"""A study as plain data."""
