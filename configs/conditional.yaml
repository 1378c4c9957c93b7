# A parameter with a `when` is drawn only in the trials where it matters.
studies_dir: ../studies
data: {path: data/customers.csv, target: churn, drop: [customer_id]}
space:
  lightgbm:
    boosting: {type: categorical, choices: [gbdt, goss, dart]}
    num_leaves: {type: int, low: 2, high: 32, log: true}
    top_rate: {type: float, low: 0.1, high: 0.5, when: {boosting: goss}}
    bagging_fraction: {type: float, low: 0.5, high: 1, when: {boosting: [gbdt, dart]}}  # a list means "one of"
    num_iterations: {type: int, low: 30, high: 120, when: {boosting: dart}}  # dart does not stop early
    uniform_drop: {type: categorical, choices: [false, true], when: {boosting: dart}}
    drop_rate: {type: float, low: 0.05, high: 0.3, when: {uniform_drop: true}}  # conditions nest
n_trials: 30
