data:
  path: train.csv
  target: y
workers: 1
n_trials: 6
cv:
  folds: 3
ensemble:
  trials: 3
  seeds: 1
