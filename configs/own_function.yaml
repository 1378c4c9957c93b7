# Tune any Python function, with pruning, resume and workers. This config runs the code in own_code.py.
studies_dir: ../studies
function: own_code.py:descend
direction: minimize
space:
  rate: {type: float, low: 1e-4, high: 0.1, log: true}
  momentum: {type: float, low: 0, high: 0.95}
n_trials: 60
