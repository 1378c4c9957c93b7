# Few loans go bad. Rank them well, and never let a higher income raise the predicted risk.
studies_dir: ../studies
data: {path: data/loans.csv, target: outcome, positive: bad}
metric: average_precision
also_report: [auc, brier]
monotone: {income: -1}
cv: {folds: 5, repeats: 2}  # few positives make one split noisy
n_trials: 30
