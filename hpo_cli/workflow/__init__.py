"""What each command does, from a config to a result, without printing."""
