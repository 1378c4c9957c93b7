"""Tuning models on a table, and making the final model of the best."""
