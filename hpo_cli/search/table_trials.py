"""A trial of a model on the table."""

import timeit
from dataclasses import asdict
from typing import Any

import numpy as np
from optuna.trial import FrozenTrial, TrialState

from hpo_cli.candidate import Candidate
from hpo_cli.config.strategies import EvolutionSampler
from hpo_cli.data.fingerprint import digest_of_table
from hpo_cli.evaluation.cross_validation import CrossValidation, Outcome
from hpo_cli.evaluation.evidence import kept_positions
from hpo_cli.evaluation.training import Trainers, candidate_for
from hpo_cli.search.budget import OutOfTime, Timetable, fitting_seconds
from hpo_cli.search.ending import Ending, Report, finite
from hpo_cli.search.job import TableJob
from hpo_cli.search.pruners import axis_of
from hpo_cli.search.standing import GUIDE
from hpo_cli.storage.study import POPULATION, Study, in_state, mask_in

_TIMED_ROWS = 1000
_TIMINGS = 3


class TableTrials:
    def __init__(self, job: TableJob, study: Study, trainers: Trainers) -> None:
        self._job = job
        self._study = study
        self._trainers = trainers
        self._axis = axis_of(job.config.pruner, len(job.folds.folds), study.space.is_mixed)
        self._kept = kept_positions(job.table, job.folds)
        self._population = study.ledger.get(POPULATION)

    def evaluate(self, trial: FrozenTrial, report: Report) -> Ending:
        job, space = self._job, self._study.space
        family, values = space.unpack(space.flat.draw(lambda parameter: trial.params[parameter.name]))
        candidate = candidate_for(family, values, mask_in(trial), job.table, job.problem)
        trainer, affords = self._trainers.of(candidate), Timetable(job, self._study).affords
        validation = CrossValidation(candidate, trainer, job.table, job.folds.folds, job.problem, affords)
        guide: dict[str, list[float]] = {GUIDE: []} if job.problem.scorer.metric.guide and self._axis == "folds" else {}
        self._study.ledger.trials[trial.number].user_attrs = guide  # for the pruner
        for step, score in validation.steps(self._axis):
            if guide:
                guide[GUIDE].append(round(1 - validation.smooth_loss(), 6))
            is_done = self._axis == "folds" and step == len(job.folds.folds)
            if report(step, finite(score)) and not is_done:
                if validation.cut_short:  # it lost for want of time, which says nothing of its parameters
                    raise OutOfTime
                return Ending(TrialState.PRUNED, [score], {"curve": validation.first_fold_curve()} | guide)
        outcome = validation.finish()
        attrs = {
            "candidate": asdict(outcome.candidate),
            "fold_scores": outcome.fold_scores,
            "also_report": outcome.other_scores,
            "threshold": outcome.threshold,
            "fit_seconds": round(outcome.fit_seconds, 4),
            "curve": validation.first_fold_curve(),
            "cut_short": validation.cut_short,
        }
        scores = [finite(outcome.score), *(self._objective(name, outcome) for name in job.config.pareto[1:])]
        return Ending(TrialState.COMPLETE, scores, attrs | guide, outcome.predictions[self._kept])

    def _objective(self, name: str, outcome: Outcome) -> float:
        table = self._job.table
        if name == "n_features":
            return len(table.schema.narrowed(outcome.candidate.mask).columns)
        if name != "predict_time":
            score = outcome.other_scores[name]
            return finite(np.nan if score is None else score)
        rows, predict = table.take(np.arange(_TIMED_ROWS) % len(table)), self._trainers.fit(outcome.candidate).predict
        return min(timeit.repeat(lambda: predict(rows.matrix, rows.exposure), number=1, repeat=_TIMINGS))

    def test_attrs(self, number: int, ending: Ending) -> dict[str, Any]:
        """For the report alone: the score on the test file of an individual that is the best of its generation."""
        job, study, options, attrs = self._job, self._study, self._job.config.sampler, ending.attrs
        if not isinstance(options, EvolutionSampler) or job.test is None or job.folds.holdout or not ending.values:
            return {}
        start = number - number % self._population
        # In the steady scheme, the best of any earlier generation lives on.
        rivals = study.ledger.trials[start if options.scheme == "classic" else 0 : start + self._population]
        if any(study.loss_of(each) < study.sign * ending.values[0] for each in in_state(rivals, TrialState.COMPLETE)):
            return {}
        if "test" in attrs or 2 * fitting_seconds(job, [attrs["fit_seconds"]]) > Timetable(job, study).seconds_left():
            return {}
        predictions = self._trainers.fit(Candidate(**attrs["candidate"])).predict(job.test.matrix, job.test.exposure)
        score = job.problem.scorer.score(job.test.truth, predictions, attrs["threshold"])
        return {"test": {"rows": digest_of_table(job.test), "score": score}} if np.isfinite(score) else {}
