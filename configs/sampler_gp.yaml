# A Gaussian process suits few parameters and costly trials. It needs: pip install 'hpo-cli[gp]'
studies_dir: ../studies
data: {builtin: diabetes}
space:
  lightgbm:
    learning_rate: {type: float, low: 0.02, high: 0.3, log: true}
    num_leaves: {type: int, low: 2, high: 32, log: true}
    extra_trees: {type: categorical, choices: [false, true]}
sampler: {name: gp, n_startup_trials: 5}
n_trials: 25
