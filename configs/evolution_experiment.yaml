# Which family, which of its settings, and which of 45 columns? 26 of them are noise.
# `python -m benchmarks experiment` runs this config for a minute on made-up tables of 1,000 rows.
studies_dir: ../studies
data: {path: data/experiment.csv, target: y}
metric: accuracy
space: {random_forest: auto, lightgbm: auto, catboost: auto}
select_features: true
sampler: evolution
timeout: 10m
