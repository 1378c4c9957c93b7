"""The points that a new study tries first, from another study's best trials."""

from hpo_cli.config.address import Address
from hpo_cli.config.load import load_config
from hpo_cli.errors import InputError, counted, listing
from hpo_cli.families import canonical_name, vocabulary_of
from hpo_cli.files import is_sqlite
from hpo_cli.objectives.base import Objective
from hpo_cli.results.trials import exported_params
from hpo_cli.space.parameters import Values
from hpo_cli.space.points import names_known, nearest_point, point_if_it_fits
from hpo_cli.storage.stock import StockStudy, read_stock_study
from hpo_cli.study.study import Study, open_study

_TRIALS_TO_START_FROM = 10  # more would only spend the budget on the old study's runners-up


def points_to_start_from(objective: Objective, notices: list[str]) -> list[Values]:
    if objective.config.start_from is None:
        return []
    try:
        if is_sqlite(objective.config.start_from):
            return seeds_from(
                read_stock_study(Address(objective.config.start_from), None, objective.config.name), objective, notices
            )
        other = load_config(objective.config.start_from)
        with other.document.locating_errors(), open_study(other.address, other.config.name) as study:
            return best_points_of(study, objective, notices)
    except InputError as error:
        raise InputError(str(error), ("start_from",)) from None


def seeds_from(stock: StockStudy, objective: Objective, notices: list[str]) -> list[Values]:
    """The stock study's best trials, each moved into the ranges of the family that knows most of its parameters."""
    space = objective.space
    names = {name for trial in stock.best_first for name in trial.params}
    known = {
        family: names if space.is_open else names_known(names, space, family, canonical_name)
        for family in space.families
    }
    family = max(known, key=lambda name: len(known[name]))
    if not known[family]:
        drawn = f"its complete trials have {listing(sorted(names))}" if names else "it has no complete trial"
        raise InputError(f"The space has no parameter of {stock.name!r}: {drawn}.")
    if unknown := sorted(names - known[family]):
        notices.append(f"The space does not search these, which are left out: {listing(unknown)}.")
    points = list[Values]()
    unset = vocabulary_of(family).defaults()
    for trial in stock.best_first:
        values = unset | _by_canonical_name(family, trial.params)
        if (point := nearest_point(values, space, family, canonical_name)) and point not in points:
            points.append(point)
        if len(points) == _TRIALS_TO_START_FROM:
            break
    moved = "" if space.is_open else " moved into this space's ranges and"
    notices.append(f"Starting from the best {counted(len(points), 'trial')} of {stock.name!r},{moved} scored anew.")
    return points


def best_points_of(study: Study, objective: Objective, notices: list[str]) -> list[Values]:
    space = objective.space
    points = []
    for trial in study.ranked:
        family, drawn = study.space.unpack(trial.params)
        values = exported_params(trial) | _by_canonical_name(family, drawn)
        if family in space.families and (point := point_if_it_fits(values, space, family, canonical_name)):
            points.append(point)
        if len(points) == _TRIALS_TO_START_FROM:
            break
    notices.append(f"Starting from {counted(len(points), 'trial')} of {study.name!r}: its best that fit this space.")
    return points


def _by_canonical_name(family: str, values: Values) -> Values:
    return {canonical_name(family, name): value for name, value in values.items()}
