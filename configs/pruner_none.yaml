# With no pruner, every trial trains every fold. Early stopping still chooses the rounds.
studies_dir: ../studies
data: {builtin: diabetes}
pruner: none
n_trials: 30
