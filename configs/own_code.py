"""The functions that own_function.yaml and own_metric.yaml name."""

import numpy as np


def descend(params, report):
    """Gradient descent with momentum down a narrow valley. Gives the height that it reaches."""
    steepness, place, speed = np.array([1.0, 15.0]), np.ones(2), np.zeros(2)
    for _ in range(20):
        speed = params["momentum"] * speed - params["rate"] * steepness * place
        place = place + speed
        height = steepness @ place**2
        report(height)  # ends the call if the trial is pruned
    return height


def profit(y_true, y_pred):
    """Per customer, if all who are likely to leave get an offer that costs 10, and that is worth 40 if they were."""
    return np.mean((y_pred > 0.25) * (40 * y_true - 10))
