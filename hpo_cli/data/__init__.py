"""From cells to a typed table and its folds."""
