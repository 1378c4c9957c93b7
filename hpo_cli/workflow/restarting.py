"""`hpo run --restart`: making room for a new study, with nothing deleted."""

import itertools
from dataclasses import replace

from hpo_cli.config.address import Address
from hpo_cli.config.space import Values
from hpo_cli.errors import InputError, listing
from hpo_cli.search.heartbeat import hosts_at_work
from hpo_cli.storage.study import open_study, study_names
from hpo_cli.workflow.opening import locked
from hpo_cli.workflow.plan import Plan, best_points_of


def set_aside(plan: Plan, address: Address, notices: list[str]) -> list[Values]:
    """Renames the config's study and its folder. Gives those of its best trials that fit the plan."""
    config, taken = plan.config, study_names(address)
    names = (f"{config.name}-{number}" for number in itertools.count(1))
    name = next(each for each in names if each not in taken and not (config.studies_dir / each).exists())
    with locked(config.folder), open_study(address, config.name) as study:
        if hosts := set(hosts_at_work(study.ledger).values()):
            raise InputError(f"The study is running on {listing(sorted(hosts))}. Stop it before you restart it.")
    # The folder goes first: a study in a folder of another name still opens by that folder.
    folder = config.folder.rename(config.studies_dir / name)
    if address.path is not None and address.path.resolve().is_relative_to(config.folder.resolve()):
        address = replace(address, path=folder / address.path.resolve().relative_to(config.folder.resolve()))
    with open_study(address, config.name) as study:
        study.rename(name)
        notices.append(f"The earlier study is kept as {name!r}, in {folder}.")
        return best_points_of(study, plan, notices)
