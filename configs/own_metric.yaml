# Rank trials by your own metric. This config runs the code in own_code.py.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
metric: own_code.py:profit
direction: maximize
threshold: 0.25  # where the metric cuts, so that hpo predict does too
n_trials: 30
