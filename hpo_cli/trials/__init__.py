"""Running trials: the loop of a worker, what a trial scores, and the final model."""
