import optuna


def objective(trial):
    x = trial.suggest_float("x", -5, 5)
    shape = trial.suggest_categorical("shape", ["square", "power"])
    power = trial.suggest_int("power", 1, 4) if shape == "power" else 2
    trial.set_user_attr("side", "left" if x < 1 else "right")
    score = abs(x - 1) ** power
    trial.report(score + 1, 0)
    if score > 9:
        raise optuna.TrialPruned
    return score
