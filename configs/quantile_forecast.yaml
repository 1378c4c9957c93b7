# How many units cover demand on nine days out of ten?
studies_dir: ../studies
data: {path: data/demand.csv, target: units}
loss: {name: quantile, alpha: 0.9}  # ranked by pinball loss at 0.9
cv: {time: date, folds: 4, horizon: 28d, gap: 7d}  # each fold forecasts four weeks, from a week before
n_trials: 30
