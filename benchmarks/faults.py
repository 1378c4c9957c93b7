"""Workers killed at random moments, and a database restarted under them: is every trial there, once?"""

import json
import random
import subprocess
import time
from collections import Counter
from contextlib import suppress

import psutil

from benchmarks.running import HPO, Results, load, scratch, timed
from benchmarks.servers import postgres
from hpo_cli.config.load import load_config
from hpo_cli.errors import InputError
from hpo_cli.study.study import open_study

TRIALS, WORKERS, KILLS, TRIAL_SECONDS = 200, 4, 50, 1.0
# Each call leaves its own record, and gives a score that no other call gives.
OBJECTIVE = """
import os, time, random

def note(*words):
    with open(os.path.join(os.path.dirname(__file__), "calls"), "a") as calls:
        calls.write(" ".join(map(str, words)) + "\\n")

def objective(params, report):
    note("began", params["x"])
    for step in range(4):
        time.sleep(params["seconds"] / 4)
        report(params["x"])
    score = params["x"] + random.SystemRandom().random()
    note("ended", params["x"], score)
    return score
"""


def finished_scores(loaded):
    with suppress(InputError), open_study(loaded.address, loaded.config.name) as study:
        return {trial.number: trial.score for trial in study.finished}
    return {}


def kill(command, rng):
    """The whole command, as when its machine dies, or only the process that runs its trial."""
    with suppress(psutil.NoSuchProcess):
        children = psutil.Process(command.pid).children()
        if children and rng.random() < 0.5:
            children[0].kill()
            return
    command.kill()
    command.wait()


def fault_run(folder, server=None, trials=TRIALS, workers=WORKERS, kills=KILLS, seconds=TRIAL_SECONDS, seed=0):
    (folder / "objective.py").write_text(OBJECTIVE)
    space = {"x": {"type": "float", "low": 0, "high": 1}, "seconds": seconds}
    keys = {"function": "objective.py:objective", "direction": "minimize", "space": space, "pruner": "none"}
    keys |= {"n_trials": trials, "workers": 1, "takeover_after": 3} | (
        {"storage": server.new_database()} if server else {}
    )
    (config := folder / "faults.yaml").write_text(json.dumps(keys))
    faults, changed = search_with_kills(config, server, trials, workers, kills, seed)
    return faults | audit(folder, config, changed)


def search_with_kills(config, server, trials, workers, kills, seed):
    """By `hpo worker` commands. Gives what befell them, and the finished trials whose scores changed afterwards."""
    loaded, rng, seen, changed = load_config(config), random.Random(seed), {}, set()
    # A kill is due when this many trials have finished, so that all fall within the study on any machine.
    due = sorted(rng.randrange(1, trials - 2 * workers) for _ in range(kills))

    def start():
        return subprocess.Popen([*HPO, "worker", config], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)

    commands, killed, restarts = [start() for _ in range(workers)], 0, 0
    try:
        while any(command.poll() is None for command in commands):
            time.sleep(rng.uniform(0, 0.2))
            scores = finished_scores(loaded)
            changed |= {number for number, score in seen.items() if scores.get(number) != score}
            seen = scores
            if killed < kills and len(seen) >= due[killed]:
                slot, killed = rng.randrange(workers), killed + 1
                kill(commands[slot], rng)
                commands[slot] = commands[slot] if commands[slot].returncode is None else start()
            if server and not restarts and len(seen) >= trials / 2:
                server.stop()
                time.sleep(1)
                server.start()
                restarts += 1
    finally:
        for command in commands:
            command.kill()
    statuses = sorted({command.wait() for command in commands})
    return {"kills": killed, "restarts": restarts, "statuses": statuses}, changed


def audit(folder, config, changed):
    """The stored trials against the function's own record of its calls."""
    stored = json.loads(timed(*HPO, "trials", config, "--format", "json")[0])
    calls = [line.split() for line in (folder / "calls").read_text().splitlines()]
    began = Counter(float(call[1]) for call in calls if call[0] == "began")
    ended = {(float(call[1]), float(call[2])) for call in calls if call[0] == "ended"}
    complete = [(trial["params"]["x"], trial["score"]) for trial in stored if trial["state"] == "complete"]
    return {
        "complete": len(complete),
        "in another state": len(stored) - len(complete),
        "lost": len(began.keys() - {x for x, _ in complete}),
        "finished twice": len(changed) + len(complete) - len({x for x, _ in complete}),
        "with a wrong score": len(set(complete) - ended),
        "run again": began.total() - len(began),
    }


def measure():
    results = Results("faults")
    with scratch() as folder:
        results.add(storage="SQLite", **fault_run(folder))
    with scratch() as folder, postgres() as server:
        results.add(storage="PostgreSQL", **fault_run(folder, server))


def summarize():
    print(load("faults").to_string(index=False))
