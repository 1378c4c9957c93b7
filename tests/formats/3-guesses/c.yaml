data:
  path: train.csv
  target: y
workers: 1
cv:
  folds: 3
n_trials: 6
ensemble:
  trials: 3
  seeds: 1
