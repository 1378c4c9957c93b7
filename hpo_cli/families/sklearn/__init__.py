"""The families that scikit-learn trains: the random forest, and any estimator by its dotted name."""
