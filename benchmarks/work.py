"""How well hpo_cli/families/work.json forecasts the seconds of one round, and the coefficients that fit best here.

The forecast sets the floor under the learning rate, so new coefficients change which trials a seed gives. They are
printed, and not written."""

import time

import numpy as np
from scipy.optimize import nnls

from benchmarks.running import Results, load, scratch
from benchmarks.tables import SUITE
from hpo_cli.config.load import load_config
from hpo_cli.evaluation.training import Trainers
from hpo_cli.families import family_named
from hpo_cli.families.base import seconds_per_term
from hpo_cli.inspection.reading import read_problem
from hpo_cli.space.parameters import Range

POINTS, ROUNDS = 6, 30


def any_value(parameter, rng):
    domain = parameter.domain
    return domain.at_share(rng.random()) if isinstance(domain, Range) else domain.choices[rng.integers(domain.size)]


def seconds_per_round(family, values, problem):
    """On one thread and one fold, scaled to all rows."""
    fold = problem.folds.folds[0]
    learner = Trainers(problem.table, 1).start(family.candidate(values, problem), fold)[0]
    learner.grow_to(1)
    started = time.perf_counter()
    learner.grow_to(1 + ROUNDS)
    return (time.perf_counter() - started) / ROUNDS * len(problem.table) / len(fold.train)


def measure():
    results, rng = Results("work"), np.random.default_rng(0)
    for name, table in SUITE.items():
        with scratch() as folder:
            data = {"path": str(table.write_split(folder, 0) / "train.csv"), "target": table.target}
            problem = read_problem(load_config({"data": data, "cv": {"shuffle": True}}).config, [])
        for family in map(family_named, seconds_per_term()):
            space = family.settle_space("auto", problem, [])
            for _ in range(POINTS):
                values = space.draw(lambda parameter: any_value(parameter, rng))
                terms, seconds = family.work_terms(values, problem), seconds_per_round(family, values, problem)
                results.add(table=name, family=family.name, terms=terms, seconds=seconds)


def summarize():
    for name, rows in load("work").groupby("family", sort=False):
        relative = np.array(rows["terms"].tolist()) / rows[["seconds"]].to_numpy()
        scale = relative.max(axis=0)
        fitted = nnls(relative / scale, np.ones(len(rows)))[0] / scale
        for what, coefficients in (("stored", seconds_per_term()[name]), ("fitted", fitted)):
            ratios = relative @ coefficients
            near = np.mean(np.abs(np.log2(ratios / np.median(ratios))) <= 1)
            shown = [float(f"{coefficient:.2g}") for coefficient in coefficients]
            print(f"{name}, {what}: {shown}; median ratio {np.median(ratios):.2f}; {near:.0%} within twice of that")
