# The threshold pruner drops a trial whose score so far crosses a bound, in the metric's own units.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
pruner: {name: threshold, upper: 0.5, n_warmup_steps: 2}  # from the second fold on
n_trials: 40
