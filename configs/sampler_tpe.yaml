# Optuna's TPE as it comes: random trials first, then draws near the best so far.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
sampler: {name: tpe, n_startup_trials: 10}
n_trials: 40
