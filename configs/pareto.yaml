# How much AUC does each further column buy? hpo status shows the front, and --trial N picks from it.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
pareto: [auc, n_features]
n_trials: 40
