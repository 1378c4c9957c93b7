"""Writing a script's trials to its own storage. Optuna reads them back."""

import optuna
import pytest
from optuna.storages.journal import JournalFileBackend, JournalStorage

from hpo_cli.scripts.own_storage import OwnStorage


@pytest.mark.parametrize("storage", [lambda: "sqlite:///own.db", lambda: JournalStorage(JournalFileBackend("own.log"))])
def test_a_trial_that_was_written_while_it_waited_gets_its_values_when_it_ends(project, storage):
    stored = optuna.create_study(storage=storage(), study_name="own")
    own = OwnStorage(stored._storage, stored._study_id)
    study = optuna.load_study(storage=own.memory.storage, study_name="own")
    study.enqueue_trial({"x": 0.25})
    own.push()
    study.optimize(lambda trial: 2 * trial.suggest_float("x", 0, 1), 1)
    own.push()
    for reader in (stored, optuna.load_study(storage=storage(), study_name="own")):
        assert [(trial.params, trial.value) for trial in reader.trials] == [({"x": 0.25}, 0.5)]
