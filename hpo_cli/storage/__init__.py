"""The study in Optuna's database."""
