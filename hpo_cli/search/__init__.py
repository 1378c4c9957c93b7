"""Drawing, pruning and running trials."""
