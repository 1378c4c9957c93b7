# ASHA lets the better half of the trials go on after 1, 2 and 4 folds.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
pruner: {name: asha, reduction_factor: 2}
n_trials: 40
