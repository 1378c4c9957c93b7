"""`hpo copy`: a whole study, from one database to another."""

import copy

from optuna.trial import TrialState

from hpo_cli.config.address import Address
from hpo_cli.errors import InputError, listing
from hpo_cli.search.heartbeat import BEATS, hosts_at_work
from hpo_cli.search.queue import put_back
from hpo_cli.storage.ledger import Ledger
from hpo_cli.storage.study import SHELVES, Study, create_study


def copy_study(study: Study, target: Address) -> None:
    """In one transaction, so the copy is whole or absent. The original stays as it is."""
    source = study.ledger
    if hosts := set(hosts_at_work(source).values()):
        raise InputError(f"The study is running on {listing(sorted(hosts))}. Stop it, or a copy would miss trials.")
    values, shelves = source.read(lambda: (source.under(""), {shelf: source.arrays(shelf) for shelf in SHELVES}))

    def fill(ledger: Ledger) -> None:
        for key, value in values.items():
            if not key.startswith(BEATS):
                ledger.set(key, value)
        for shelf, arrays in shelves.items():
            ledger.store_arrays(shelf, arrays)
        for trial in map(copy.copy, source.trials):
            if trial.state == TrialState.RUNNING:  # its worker is dead
                put_back(trial)
            ledger.save(trial)

    if not create_study(target, study.name, study.settings, fill):
        raise InputError(f"{target} has a study {study.name!r} already, which is left as it is.")
