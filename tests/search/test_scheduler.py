"""The search's policy, on made-up trials and a made-up clock. No model is trained, and no database is opened."""

from dataclasses import replace
from datetime import datetime

import numpy as np
import pytest
from support import floats, ints

from hpo_cli.config.names import PRUNERS, SAMPLERS, Options
from hpo_cli.search.budget import Budget, FinalFits, OutOfTime, Workload
from hpo_cli.search.forecast import Forecast
from hpo_cli.search.guide import Guide, Scoring
from hpo_cli.search.history import Criterion, History
from hpo_cli.search.mirror import Snapshot
from hpo_cli.search.samplers.auto import Auto
from hpo_cli.search.samplers.from_optuna import Tpe
from hpo_cli.search.scheduler import Scheduler
from hpo_cli.search.stopping import Stop, stop_reason
from hpo_cli.search.terms import Terms
from hpo_cli.search.trial import SCOUT, Point, TrialRecord
from hpo_cli.space.joint import JointSpace
from hpo_cli.space.syntax import parse_space

SPACE = JointSpace({"trees": parse_space({"learning_rate": floats(0.005, 0.2, log=True), "size": ints(1, 99)}, ())})
RATES = SPACE.flat.parameters[0].domain
START = 1e9


class Advice(Guide):
    sets_rates = True

    """Two starting points, and two changes to any point."""

    scoring = Scoring("folds", (200,) * 5, ideal=0)

    def starting_points(self, mask=None, rows=None):
        return [[Point({"learning_rate": 0.005, "size": size}) for size in (10, 40)]]

    def first_point(self, track, plain):
        return replace(plain[0], track=track)

    def neighbours(self, point, rows=None):
        return [replace(point, values=point.values | {"size": point.values["size"] + step}) for step in (3, -5)]

    def floored_rate(self, point):
        return "learning_rate", RATES


def options_of(table, name, **wanted):
    kind = table[name][0]
    return kind(name=name, **{key: value for key, value in wanted.items() if key in kind.model_fields})


class Simulation:
    """One worker. A trial takes longer on more rows and at a lower rate, and the best size is 50."""

    def __init__(self, rows=1000, companions=(), sampler=Auto, pruner="paired", **budget):
        self.now = START
        guide = Advice()
        guide.companions = companions
        workload = Workload(
            final_fits=FinalFits(most_trials=6, seeds=None, overhead=1, restart_seconds=0),
            rows=rows,
            fold_rows=(rows * 4 // 5,) * 5,
            scout_rows=50_000 if rows >= 125_000 else None,
            round_seconds=lambda point, rows: rows * 1e-7,
        )
        self.budget = Budget(started=START, workload=workload, clock=lambda: self.now, **budget)
        options = Options(name="auto") if sampler is Auto else options_of(SAMPLERS, "tpe")
        self.terms = Terms(options, options_of(PRUNERS, pruner, upper=1), budget=self.budget, guide=guide)
        self.scheduler = Scheduler(self.terms, sampler(self.terms))
        self.history = History(Snapshot(), [Criterion("loss", False)], SPACE, dict.fromkeys(companions, SPACE))

    def begin(self):
        proposal = self.scheduler.propose(self.history, self.budget.seconds_left(self.history))
        trial = TrialRecord.waiting(self.history.trial_count, proposal)
        trial.start("test")
        trial.stored.datetime_start = datetime.fromtimestamp(self.now)
        return self.scheduler.drawn(self.history, trial)

    def end(self, trial, loss):
        workload = self.budget.workload
        rows = sum(workload.fold_rows) if trial.fidelity is None else 5 * trial.fidelity.fold_rows
        rows = workload.scout_rows if trial.track == SCOUT else rows
        rounds = round(2.5 * rows**0.2 / trial.params["learning_rate"])
        trial.reports.setdefault(0, loss)
        if trial.track == SCOUT:
            trial.prune()
        else:
            trial.complete([loss], {"rounds": rounds})
        trial.seconds = rounds * rows * 1e-7
        self.now += trial.seconds
        self.history.snapshot.remember(trial.stored)

    def run(self, handicaps=None):
        while not stop_reason(self.terms, self.history):
            trial = self.begin()
            self.end(trial, 1 + abs(trial.params["size"] - 50) / 100 + (handicaps or {}).get(trial.track, 0))
        return self.history.trials()

    def prunes(self, losses):
        """Whether the next trial is pruned, if its folds have these losses."""
        trial = self.begin()
        verdicts = []
        for step in range(1, len(losses)):
            trial.reports[step] = np.mean(losses[:step])
            verdicts.append(self.scheduler.prunes(self.history, trial))
        self.end(trial, np.mean(losses))
        return any(verdicts)


def test_starting_points_come_first_then_changes_to_the_best_and_then_the_sampler():
    trials = Simulation(trials=6).run()
    assert [trial.stage for trial in trials] == ["first", "first", "opening", "opening", None, None]
    assert [trial.params["size"] for trial in trials[:4]] == [10, 40, 43, 38]


def test_another_sampler_draws_every_plain_trial():
    assert {trial.stage for trial in Simulation(trials=6, sampler=Tpe).run()} == {None}


def test_the_same_history_gives_the_same_trial():
    simulation = Simulation(trials=12)
    simulation.run()
    assert simulation.begin().params == simulation.begin().params
    assert simulation.history.trial_count == 12


def test_the_rate_is_higher_the_shorter_the_timeout():
    rates = [Simulation(5000, timeout=timeout).begin().params["learning_rate"] for timeout in (1, 10, 10**6)]
    assert rates[0] > rates[1] > rates[2] == RATES.low


def test_a_timed_run_ends_with_its_best_trial_at_a_lower_rate():
    simulation = Simulation(rows=20_000, timeout=30)
    trials = simulation.run()
    slower = next(trial for trial in trials if trial.stage == "slower")
    best = min(trials[: slower.number], key=lambda trial: trial.score)
    assert slower.params["size"] == best.params["size"]
    assert slower.params["learning_rate"] < best.params["learning_rate"] / 1.4
    assert slower.started.timestamp() > START + 0.7 * 30
    assert stop_reason(simulation.terms, simulation.history) is Stop.TIME


@pytest.mark.parametrize("sampler", [Auto, Tpe])
def test_each_companion_is_tried_with_the_best_values_and_the_leader_gets_most_trials(sampler):
    trials = Simulation(trials=40, companions=("good", "bad"), sampler=sampler).run({"good": -0.5, "bad": 0.5})
    assert [trial.track for trial in trials[:4]] == [None, None, "good", "bad"]
    assert trials[2].params["size"] == min(trials[:2], key=lambda trial: trial.score).params["size"]
    turns = [sum(trial.track == track for trial in trials) for track in ("good", None, "bad")]
    assert turns[0] > turns[1] > 5 * turns[2]


def test_scouts_go_first_only_where_a_trial_would_take_much_of_the_timeout():
    trials = Simulation(rows=1_000_000, timeout=300).run()
    assert [trial.stage for trial in trials[:5]] == ["scout"] * 4 + ["promotion"]
    assert trials[4].promoted_from == min(trials[:4], key=lambda scout: scout.score).number
    assert Simulation(rows=1_000_000, timeout=100_000).begin().stage == "first"
    assert Simulation(rows=1_000_000, timeout=300, trials=9, counts_trials=True).begin().stage == "first"


def test_a_promotion_takes_fewer_rows_when_no_rate_would_do():
    promotions = [
        next(trial for trial in Simulation(rows=1_000_000, timeout=timeout).run() if trial.stage == "promotion")
        for timeout in (20, 600)
    ]
    assert promotions[0].fidelity.fold_rows < 800_000 and promotions[1].fidelity is None


@pytest.mark.parametrize("pruner", PRUNERS)
def test_a_pruner_spares_a_trial_that_leads_at_every_step(pruner):
    simulation = Simulation(pruner=pruner)
    assert not any(simulation.prunes([1 / number] * 5) for number in range(1, 13))


@pytest.mark.parametrize("pruner", [name for name in PRUNERS if name != "none"])
def test_one_easy_fold_shields_no_trial(pruner):
    simulation = Simulation(pruner=pruner)
    assert not any(simulation.prunes([0.5] * 5) for _ in range(20))
    assert simulation.prunes([0.49, 5, 5, 5, 5])


def test_time_is_kept_back_for_the_final_fits():
    simulation = Simulation(timeout=100)
    trial = simulation.begin()
    trial.fit_seconds = 30
    simulation.end(trial, 1)
    simulation.now = START + 69
    assert stop_reason(simulation.terms, simulation.history) is None
    simulation.now = START + 70
    assert stop_reason(simulation.terms, simulation.history) is Stop.TIME


def test_a_first_trial_is_cut_short_or_says_what_it_would_need():
    simulation = Simulation(timeout=100)
    affords = simulation.budget.allowance(simulation.history).affords
    assert affords(Forecast(20, 50, 1, None, 60)) and not affords(Forecast(20, 500, 1, None, 600))
    with pytest.raises(OutOfTime) as late:
        affords(Forecast(5, 500, 1, None, 600))
    assert late.value.needed == 6000
