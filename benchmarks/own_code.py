"""What hpo adds to a command's trial, and what four workers gain on an objective that sleeps."""

import json
import subprocess
import sys
import time

from benchmarks.running import HPO, Results, load, scratch, timed

COMMAND_TRIALS, SLEEPS, SECONDS = 300, 80, 1
SCRIPT = f"""
import sys, time
import optuna

def objective(trial):
    time.sleep({SECONDS})
    return trial.suggest_float("x", -10, 10) ** 2

if __name__ == "__main__":
    optuna.create_study().optimize(objective, {SLEEPS})
"""


def measure():
    results = Results("own_code")
    with scratch() as folder:
        started = time.perf_counter()
        for _ in range(COMMAND_TRIALS):
            subprocess.run(["echo", "score=1"], capture_output=True, check=True)
        alone = time.perf_counter() - started
        space = {name: {"type": "float", "low": 0, "high": 1} for name in "xyz"}
        config = folder / "command.yaml"
        config.write_text(json.dumps({"command": "echo score={x} {args}", "direction": "minimize", "space": space}))
        seconds = timed(*HPO, "run", config, "--trials", COMMAND_TRIALS, "--workers", 1)[1]["seconds"]
        results.add(
            what="ms added to a command's trial, with start-up", figure=1000 * (seconds - alone) / COMMAND_TRIALS
        )
        (script := folder / "tune.py").write_text(SCRIPT)
        config = folder / "tune.yaml"
        config.write_text(json.dumps({"objective": "tune.py:objective", "direction": "minimize", "n_trials": SLEEPS}))
        for kind, path in (("script", script), ("objective", config)):
            one, four = (timed(*HPO, "run", path, "--workers", n, "--set", f"name={kind}{n}")[1] for n in (1, 4))
            results.add(what=f"four workers over one, {kind}", figure=one["seconds"] / four["seconds"])


def summarize():
    load("own_code").round(2).to_string(sys.stdout, index=False)
    print()
