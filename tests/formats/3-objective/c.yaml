objective: own.py:objective
direction: minimize
workers: 1
n_trials: 5
