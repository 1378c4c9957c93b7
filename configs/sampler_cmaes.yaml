# CMA-ES suits a space of numbers alone, and many trials.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
space:
  lightgbm:
    learning_rate: {type: float, low: 0.01, high: 0.2, log: true}
    num_leaves: {type: int, low: 2, high: 64, log: true}
    min_data_in_leaf: {type: int, low: 2, high: 100, log: true}
sampler: {name: cmaes, popsize: 8}
n_trials: 48
