# The median pruner drops a trial that is worse than half of the complete ones were at that fold.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
metric: auc
pruner: {name: median, n_startup_trials: 5}
n_trials: 40
