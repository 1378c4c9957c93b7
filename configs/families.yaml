# Several families compete, and the saved model may average them. CatBoost and XGBoost are extras.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
space:
  lightgbm: auto
  random_forest: auto
  sklearn.linear_model.LogisticRegression:  # any scikit-learn estimator, by its full name
    C: {type: float, low: 0.01, high: 100, log: true}
n_trials: 40
