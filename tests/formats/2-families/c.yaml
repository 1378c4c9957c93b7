data:
  path: train.csv
  target: y
select_features: true
workers: 1
n_trials: 6
pruner: none
ensemble:
  trials: 4
  seeds: 1
space:
  lightgbm:
    base: auto
    num_iterations: 5
    min_data_in_leaf:
      type: int
      low: 2
      high: 8
  random_forest:
    base: auto
    n_estimators: 3
  xgboost:
    base: auto
    num_boost_round: 5
  catboost:
    base: auto
    iterations: 5
  sklearn.linear_model.Ridge:
    alpha:
      type: float
      low: 20
      high: 100
