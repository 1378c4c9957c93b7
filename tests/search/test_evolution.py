from itertools import pairwise

import numpy as np
import pytest
from support import SMALL_SPACE, choices, floats, ints, wide_table

from hpo_cli.search.samplers.columns import Columns
from hpo_cli.search.samplers.evolution.genome import Genome
from hpo_cli.search.trial import Point
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.syntax import parse_space

SPACES = {
    "one": {
        "x": floats(0, 1),
        "max_features": ints(1, 40),
        "kind": choices("a", "b"),
        "y": floats(0, 1, when={"kind": "b"}),
    },
    "other": {"z": floats(0, 1)},
}
GENOME = Genome(JointSpace({name: parse_space(each) for name, each in SPACES.items()}), Columns([1.0] * 40, keep=[7]))
BOWL = "def f(p):\n    return sum((p[name] - 0.3) ** 2 for name in 'abcd')"
BOWL_SPACE = {name: floats(0, 1) for name in "abcd"}


def classic(**options):
    return {"name": "evolution", "scheme": "classic", "population": 10} | options


def test_crossover_swaps_half_the_bits_and_values_only_within_a_family():
    rng, zeros, ones = np.random.default_rng(0), "0" * 40, "1" * 40
    first, second = (Point({"model": "one", "one.x": x}, mask) for x, mask in ((0.1, zeros), (0.9, ones)))
    stranger = Point({"model": "other", "other.z": 0.5}, ones)
    pairs = [GENOME.crossed(first, second, 0.5, rng) for _ in range(1000)]
    assert np.mean([one.mask.count("1") for one, _ in pairs]) == pytest.approx(20, abs=0.5)
    assert np.mean([one.values["one.x"] == 0.9 for one, _ in pairs]) == pytest.approx(0.5, abs=0.05)
    assert all(int(one.mask, 2) ^ int(other.mask, 2) == int(ones, 2) for one, other in pairs)
    assert [child.values for child in GENOME.crossed(first, stranger, 0.5, rng)] == [first.values, stranger.values]


def test_mutation_changes_values_and_bits_at_its_rate():
    rng, parent = np.random.default_rng(0), Point({"model": "other", "other.z": 0.5}, "0" * 40)
    children = [GENOME.flipped(GENOME.redrawn(parent, 0.05, rng), 0.05, rng) for _ in range(3000)]
    assert np.mean([child.mask.count("1") for child in children]) == pytest.approx(2, abs=0.1)
    assert np.mean([child.values != parent.values for child in children]) == pytest.approx(0.05, abs=0.012)


def test_any_child_is_valid_after_repair():
    rng = np.random.default_rng(0)
    for _ in range(500):
        child = GENOME.redrawn(GENOME.crossed(GENOME.random(rng), GENOME.random(rng), 0.5, rng)[0], 0.5, rng)
        child = GENOME.repaired(Point(child.values, "0" * 40 if rng.random() < 0.2 else child.mask), rng)
        assert child.mask[7] == "1"
        assert child.values.get("one.max_features", 1) <= child.mask.count("1")
        assert ("one.y" in child.values) == (child.values.get("one.kind") == "b")


def test_classic_generations_are_bred_from_the_one_before_and_no_one_is_scored_twice(project):
    source = BOWL.replace("    return", "    with open('calls', 'a') as calls: print(p, file=calls)\n    return")
    project.write_function(
        source, BOWL_SPACE, sampler=classic(generations=6, mutation_rate=0), n_trials=None, workers=2
    ).run()
    trials = project.trials()
    generations = [[trial for trial in trials if trial["generation"] == number] for number in range(6)]
    assert [len(each) for each in generations] == [10] * 6 and len(trials) == 60
    for parents, children in pairwise(generations):
        for name in BOWL_SPACE:
            assert {child["params"][name] for child in children} <= {parent["params"][name] for parent in parents}
    assert sum(trial["score"] for trial in generations[-1]) < sum(trial["score"] for trial in generations[0]) / 2
    calls = (project.folder / "calls").read_text().splitlines()
    assert len(calls) == len(set(calls)) == sum("repeat_of" not in trial for trial in trials) < 60
    assert "has its 6 generations" in project.run().err


def test_the_elite_survives(project):
    trials = project.write_function(BOWL, BOWL_SPACE, sampler=classic(elitism=1, mutation_rate=1), n_trials=50).search()
    best = [min(trial["score"] for trial in trials[start : start + 10]) for start in range(0, 50, 10)]
    assert best == sorted(best, reverse=True)


def test_the_default_scheme_beats_random_search(project):
    project.write_function(BOWL, BOWL_SPACE, n_trials=150)
    best = {
        name: min(trial["score"] for trial in project.search(name=name, sampler=name))
        for name in ("evolution", "random")
    }
    assert best["evolution"] < best["random"] / 3


def test_a_small_space_is_used_up_with_no_repeat(project):
    trials = project.write_function(
        "def f(p):\n    return p['x']", {"x": ints(1, 5)}, sampler="evolution", n_trials=20
    ).search()
    assert sorted(trial["score"] for trial in trials) == [1, 2, 3, 4, 5]


def test_the_population_is_settled_once(project):
    project.write_function(BOWL, BOWL_SPACE, sampler="evolution", n_trials=10).search()
    assert project.search(n_trials=200)[-1]["generation"] == 199 // 8
    assert "generations are of 8" in project.refusal("run", "--set", "sampler={name: evolution, population: 30}")


def test_the_test_file_is_shown_and_chooses_nothing(project):
    project.write(
        wide_table(),
        SMALL_SPACE,
        {"test": "test.csv"},
        select_features=True,
        sampler=classic(population=4),
        n_trials=12,
    )
    drawn = []
    for seed in (1, 2):
        wide_table(seed=seed).to_csv("test.csv", index=False)
        drawn.append(
            [(trial["params"], trial["features"], trial["score"]) for trial in project.search(name=f"s{seed}")]
        )
    assert drawn[0] == drawn[1]
    project.hpo("report", "--set", "name=s1", "-o", "report.html")
    assert "best, on the test file" in (project.folder / "report.html").read_text()


def test_every_enqueued_point_runs_though_the_generations_are_fewer(project):
    sampler, points = {"name": "evolution", "population": 2, "generations": 2}, [{"x": at / 10} for at in range(5)]
    project.write_function("def f(params): return params['x']", sampler=sampler, enqueue=points, n_trials=None)
    assert [trial["state"] for trial in project.search()] == ["complete"] * 5
