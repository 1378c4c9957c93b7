# A neural network whose number of layers, and units in each layer, are both searched.
studies_dir: ../studies
data: {builtin: wine}
space:
  sklearn.neural_network.MLPClassifier:
    hidden_layer_sizes: {type: int, low: 4, high: 128, log: true, length: {low: 1, high: 4}}
    alpha: {type: float, low: 1e-5, high: 1, log: true}
    learning_rate_init: 0.01
n_trials: 30
