"""Trials per second on PostgreSQL by the number of workers. The function only sleeps, so two cores can play many."""

import json
from datetime import timedelta

from benchmarks.running import HPO, Results, load, scratch, timed
from benchmarks.servers import postgres
from hpo_cli.config.load import load_config
from hpo_cli.study.study import open_study

# Workers, the seconds that a trial sleeps, and trials. With no sleep, only storage and the sampler are left.
CASES = ((1, 1, 20), (16, 1, 480), (4, 0, 1000))


def trials_per_second(server, workers, seconds, trials):
    """From the moment at which the last worker has started, to that at which the last trial starts."""
    space = {name: {"type": "float", "low": 0, "high": 1} for name in "abc"}
    with scratch() as folder:
        (folder / "sleep.py").write_text(
            f"import time\ndef f(params):\n    time.sleep({seconds})\n    return params['a']"
        )
        keys = {"function": "sleep.py:f", "direction": "minimize", "space": space, "storage": server.new_database()}
        keys["reproducible"] = False  # so that no worker waits for another
        (config := folder / "study.yaml").write_text(json.dumps(keys))
        timed(*HPO, "run", config, "--trials", trials, "--workers", workers)
        with open_study(load_config(config).address, "study") as study:
            finished = study.finished
    first_starts = {trial.owner: trial.started for trial in reversed(finished)}
    begin, end = max(first_starts.values()), max(trial.started for trial in finished)
    whole = max(trial.ended for trial in finished) - min(first_starts.values())
    return {
        "rate": sum(begin < trial.ended <= end for trial in finished) / (end - begin).total_seconds(),
        "rate with the ramps": len(finished) / (whole / timedelta(seconds=1)),
    }


def measure():
    results = Results("workers")
    with postgres() as server:
        for workers, seconds, trials in CASES:
            results.add(workers=workers, sleep=seconds, **trials_per_second(server, workers, seconds, trials))


def summarize():
    print(load("workers").round(2).to_string(index=False))
