"""hpo behind Optuna's own `study.optimize`: for `hpo run tune.py`, and for `hpo_cli.optimize`."""
