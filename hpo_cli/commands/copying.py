"""`hpo copy`: a whole study, from one database to another."""

from hpo_cli.config.address import Address
from hpo_cli.errors import InputError, listing
from hpo_cli.study.record import TrialRecord
from hpo_cli.study.study import SHELVES, Study, create_study
from hpo_cli.workers.heartbeat import BEATS, hosts_at_work


def copy_study(study: Study, target: Address) -> None:
    """In one transaction, so the copy is whole or absent. The original stays as it is."""
    source = study.ledger
    if hosts := set(hosts_at_work(source).values()):
        raise InputError(f"The study is running on {listing(sorted(hosts))}. Stop it, or a copy would miss trials.")
    values, shelves = source.read(lambda: (source.under(""), {shelf: source.arrays(shelf) for shelf in SHELVES}))

    def fill(copy: Study) -> None:
        for key, value in values.items():
            if not key.startswith(BEATS):
                copy.ledger.set(key, value)
        for shelf, arrays in shelves.items():
            copy.ledger.store_arrays(shelf, arrays)
        for trial in map(TrialRecord.copy, study.trials()):
            if trial.state == "running":  # its worker is dead
                trial.put_back()
            copy.save(trial)

    if not create_study(target, study.name, study.settings, fill):
        raise InputError(f"{target} has a study {study.name!r} already, which is left as it is.")
