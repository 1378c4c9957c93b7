# Hyperband runs several ASHAs, from eager to patient. Here it counts boosting rounds, not folds.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
pruner: {name: hyperband, by: rounds, min_resource: 20, max_resource: 540}
n_trials: 40
