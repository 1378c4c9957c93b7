"""What tuning any of the user's own code shares. There is no model, so the result is the report."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

from hpo_cli.config.config import Config
from hpo_cli.errors import HpoError, listing
from hpo_cli.listener import Listener
from hpo_cli.objectives.base import Crew, Finish, Job, Objective, Wording
from hpo_cli.search.history import Criterion
from hpo_cli.search.pruners import check_for_function
from hpo_cli.space.joint import FUNCTION, JointSpace
from hpo_cli.space.syntax import parse_space
from hpo_cli.study.declaration import declaration_of_config, declared_families
from hpo_cli.study.identity import CODE, REACHED
from hpo_cli.study.settings import Settings
from hpo_cli.study.study import Study

_REPORTED = "reported"  # the ledger's key for how many trials the report has
_CLUSTER_PARALLELISM = 10


def criteria_of(maximize: Sequence[bool], names: Sequence[str] | None) -> tuple[Criterion, ...]:
    if names is None or len(set(names)) != len(maximize):
        names = ["score"] if len(maximize) == 1 else [f"score_{place}" for place in range(1, len(maximize) + 1)]
    return tuple(map(Criterion, names, maximize))


class OwnCode(Objective):
    wording = Wording(reproducible=", if your code is deterministic")

    def __init__(self, config: Config, notices: list[str]) -> None:
        check_for_function(config.pruner)
        super().__init__(config, JointSpace({FUNCTION: parse_space(config.space, ("space",))}), notices)
        self._digests = self.digests()

    @property
    @abstractmethod
    def subject(self) -> str:
        """What is tuned, in words."""

    @abstractmethod
    def digests(self) -> dict[str, str]:
        """Of the code that a trial can run, as the files are now, by name."""

    @abstractmethod
    def identity(self) -> dict[str, object]:
        """What may not change in the study, beside that code and the keys that all kinds share."""

    def score_names(self) -> list[str] | None:
        return None

    @cached_property
    def study_folder(self) -> Path:
        """As the worker finds it, before the user's code can change the current folder."""
        return self.config.folder.absolute()

    def usual_parallelism(self, workers: int | None) -> int:
        """Each trial may be costly, so it learns from as many others as the workers allow."""
        return workers or _CLUSTER_PARALLELISM

    def settings(self) -> Settings:
        config = self.config
        declared = declaration_of_config(self.config)
        identity = {CODE: None, "direction": config.declared_direction, "seed": config.seed, **self.identity()}
        identity |= {"space": declared["space"], REACHED: self._digests}
        criteria = criteria_of([way == "maximize" for way in config.direction], self.score_names())
        return Settings(identity, criteria, declared_families(self.space), declared=declared)

    def describe(self) -> list[str]:
        ways = self.config.direction
        return [f"{self.subject}, whose {'scores are' if ways[1:] else 'score is'} to {' and '.join(ways)}."]

    def prepare(self, job: Job, study: Study) -> None:
        _ = self.study_folder
        self.require_same_code()

    def require_same_code(self) -> None:
        """Files that are read anew may have been edited since the run began."""
        if edited := [name for name, digest in self.digests().items() if self._digests.get(name, digest) != digest]:
            raise HpoError(
                f"{listing(edited)} has changed during the run, and old and new scores would be mixed. "
                "Undo the edit and run it again, or use hpo run --restart."
            )

    def begin(self, job: Job, study: Study, crew: Crew, listener: Listener) -> Finish:
        def finish(write_files: Callable[[], None]) -> None:
            write_files()
            study.ledger.set(_REPORTED, len(study.finished))

        return finish

    def is_finished(self, job: Job, study: Study) -> bool:
        return bool(study.ledger.get(_REPORTED) == len(study.finished))
