# Claims per policy, for policies that ran for different lengths of time.
studies_dir: ../studies
data:
  path: data/claims.csv
  target: claims
  exposure: years  # a policy that ran twice as long is expected to claim twice as often
loss: poisson  # ranked by Poisson deviance
cv: {group: holder}  # one holder's policies are never on both sides of a split
n_trials: 30
