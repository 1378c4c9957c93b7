data:
  path: train.csv
  target: y
workers: 1
cv:
  folds: 3
metric: balanced_accuracy
n_trials: 3
space:
  lightgbm:
    num_leaves:
      type: int
      low: 3
      high: 5
    learning_rate:
      type: float
      low: 0.3
      high: 0.5
    min_data_in_leaf: 5
