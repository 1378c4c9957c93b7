# Random search: the yardstick for any other sampler.
studies_dir: ../studies
data: {builtin: breast_cancer}  # a table that scikit-learn ships
space:
  lightgbm: {base: auto, learning_rate: 0.2}  # the built-in space, with one override
sampler: random
n_trials: 30
