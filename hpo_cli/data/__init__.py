"""From a file to a Table and its folds."""
