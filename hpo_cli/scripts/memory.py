"""One Optuna study's trials in memory, which is where they run."""

import copy
from typing import Self

from optuna.distributions import BaseDistribution, CategoricalDistribution
from optuna.storages import InMemoryStorage
from optuna.storages._in_memory import _StudyInfo
from optuna.study import StudyDirection
from optuna.trial import FrozenTrial

from hpo_cli.search.mirror import position_of, storable_choices


class Memory:
    def __init__(self, storage: InMemoryStorage, study_id: int) -> None:
        self.storage = storage
        self.study_id = study_id

    @classmethod
    def new(cls, name: str, directions: list[StudyDirection], study_id: int = 0) -> Self:
        """An empty study. Optuna's own way to make one would log a line, and choose the id."""
        storage = InMemoryStorage()
        storage._studies[study_id] = _StudyInfo(name, directions)
        storage._study_name_to_id[name] = study_id
        storage._prev_waiting_trial_number[study_id] = 0
        return cls(storage, study_id)

    @property
    def trials(self) -> list[FrozenTrial]:
        """By number. The list is the storage's own."""
        return self.storage._studies[self.study_id].trials

    def put(self, trial: FrozenTrial, number: int) -> None:
        """Makes a copy of the trial the next one, or puts it in the place of one that has not ended."""
        storage = self.storage
        if number == len(self.trials):
            storage.create_new_trial(self.study_id)
        trial = copy.copy(trial)
        trial.number = number
        trial._trial_id = self.trials[number]._trial_id
        storage._set_trial(trial._trial_id, trial)
        storage._update_cache(trial._trial_id, self.study_id)
        storage._prev_waiting_trial_number[self.study_id] = 0

    def require_alike(self, distributions: dict[str, BaseDistribution]) -> None:
        """Has Optuna refuse later distributions that do not go with these."""
        self.storage._studies[self.study_id].param_distribution.update(distributions)

    def use_choices(self, name: str, asked: CategoricalDistribution) -> None:
        """Gives the trials the objects that the code asks among. Restored ones have copies, which may differ."""
        labels = storable_choices(asked.choices)
        for trial in self.trials:
            known = trial.distributions.get(name)
            if isinstance(known, CategoricalDistribution) and storable_choices(known.choices) == labels:
                trial.params[name] = asked.choices[position_of(known, trial.params[name])]
                trial.distributions[name] = asked
                self.require_alike({name: asked})

    def attributes(self) -> tuple[dict[str, object], dict[str, object]]:
        """The study's own: the user's, and the system's."""
        return self.storage.get_study_user_attrs(self.study_id), self.storage.get_study_system_attrs(self.study_id)

    def set_attributes(self, user: dict[str, object], system: dict[str, object]) -> None:
        study = self.storage._studies[self.study_id]
        study.user_attrs = study.user_attrs | user
        study.system_attrs = study.system_attrs | system
