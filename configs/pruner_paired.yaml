# The default pruner drops a trial once it clearly loses to the best trial on the same folds.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
pruner: {name: paired, tolerance: 2}  # twice as lenient as by default
n_trials: 40
