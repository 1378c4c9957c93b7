"""Commands and their display: the only layer that prints."""
