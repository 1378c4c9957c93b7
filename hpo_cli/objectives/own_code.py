"""What tuning any of the user's own code shares. There is no model, so the result is the report."""

import random
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from hpo_cli.config.code import Code
from hpo_cli.config.config import Config
from hpo_cli.errors import HpoError
from hpo_cli.listener import Listener
from hpo_cli.objectives.base import Crew, Finish, Job, Objective, Wording
from hpo_cli.search.history import Criterion
from hpo_cli.search.pruners import check_for_function
from hpo_cli.search.trial import TrialRecord
from hpo_cli.space.joint import FUNCTION, JointSpace
from hpo_cli.space.syntax import parse_space
from hpo_cli.study.declaration import declaration_of_config, declared_families
from hpo_cli.study.identity import CODE
from hpo_cli.study.settings import Settings
from hpo_cli.study.study import Study

_REPORTED = "reported"  # the ledger's key for how many trials the report has
_CLUSTER_PARALLELISM = 10


def as_number(given: Any) -> float:
    if isinstance(given, str | bool) or not hasattr(given, "__float__"):
        raise TypeError(f"the score must be a number, not {given!r:.40}")
    return float(given)


def seed_global_generators(job: Job, trial: TrialRecord) -> None:
    """Code that seeds them once, at import, would otherwise get numbers that depend on its worker's earlier trials."""
    if trial.seen is not None:
        seed = int(np.random.SeedSequence([job.config.seed, trial.number]).generate_state(2)[1])  # not the sampler's
        random.seed(seed)
        np.random.seed(seed)
        if torch := sys.modules.get("torch"):
            torch.manual_seed(seed)


@contextmanager
def naming_its_errors() -> Iterator[None]:
    try:
        yield
    except HpoError:  # storage failed during a report, which is no fault of the trial's
        raise
    except (Exception, SystemExit) as error:  # the bare text of a KeyError would say nothing
        raise RuntimeError(f"{type(error).__name__}: {error}") from None


class OwnCode(Objective):
    wording = Wording(reproducible=", if your code is deterministic")

    def __init__(self, config: Config, code: Code, notices: list[str]) -> None:
        self._code = code
        check_for_function(config.pruner)
        super().__init__(config, JointSpace({FUNCTION: parse_space(config.space, ("space",))}), notices)

    def usual_parallelism(self, workers: int | None) -> int:
        """Each trial may be costly, so it learns from as many others as the workers allow."""
        return workers or _CLUSTER_PARALLELISM

    def settings(self) -> Settings:
        config = self.config
        declared = declaration_of_config(self.config)
        identity = {CODE: self._code.digest, "direction": config.declared_direction, "seed": config.seed}
        criteria = tuple(
            Criterion("score" if len(config.direction) == 1 else f"score_{place}", way == "maximize")
            for place, way in enumerate(config.direction, 1)
        )
        identity["space"] = declared["space"]
        return Settings(identity, criteria, declared_families(self.space), declared=declared)

    def describe(self) -> list[str]:
        kind = "Objective" if self.space.is_open else "Function"
        ways = self.config.direction
        return [
            f"{kind}: {self._code.reference}, whose {'scores are' if ways[1:] else 'score is'} to {' and '.join(ways)}."
        ]

    def begin(self, job: Job, study: Study, crew: Crew, listener: Listener) -> Finish:
        def finish(write_files: Callable[[], None]) -> None:
            write_files()
            study.ledger.set(_REPORTED, len(study.finished))

        return finish

    def is_finished(self, job: Job, study: Study) -> bool:
        return bool(study.ledger.get(_REPORTED) == len(study.finished))
