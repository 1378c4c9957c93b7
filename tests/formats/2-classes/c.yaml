data:
  path: train.csv
  target: y
  weight: w
workers: 1
n_trials: 4
ensemble:
  trials: 2
  seeds: 1
space:
  lightgbm:
    base: auto
    num_iterations: 5
    min_data_in_leaf:
      type: int
      low: 2
      high: 8
    neg_bagging_fraction: 0.9
