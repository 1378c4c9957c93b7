# Which customers will leave? All that a config needs is the table and the column to predict.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
n_trials: 40
