# Random search: the yardstick for any other sampler.
studies_dir: ../studies
data: {builtin: wine}  # a table that scikit-learn ships
sampler: random
n_trials: 30
