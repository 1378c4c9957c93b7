# A grid visits each point once, and then stops. Floats need a step.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
space:
  lightgbm:
    num_leaves: {type: categorical, choices: [4, 16, 64]}
    feature_fraction: {type: float, low: 0.5, high: 1, step: 0.25}
    learning_rate: 0.05  # a plain value is fixed
sampler: grid
pruner: none  # so that every point gets a score
