"""Columns that may name a person, a machine or a shop with several rows. Whether that matters is measured later."""

import re

import numpy as np

from hpo_cli.arrays import Flags, Floats
from hpo_cli.data.columns import Column
from hpo_cli.data.splits import Split, codes_of
from hpo_cli.data.table import Table
from hpo_cli.inspection.ids import is_whole
from hpo_cli.inspection.names import is_named_as_id, mentions, vocabulary, words_in

_ENTITIES = vocabulary(
    "patient subject subj person individual participant respondent user customer client member account employee "
    "student player driver speaker author household family animal name machine device sensor engine vehicle unit "
    "shop store outlet firm company school hospital clinic site plant batch session doctor physician teacher agent "
    "seller vendor supplier merchant email station farm"
)
# New rows come from the same few of these, and the model is meant to learn each one.
_ORDINARY = vocabulary(
    "state province country nation county city town region district neighborhood neighbourhood borough area zone "
    "zip zipcode postcode postal type category class subclass grade kind brand make model occupation "
    "industry sector department segment status origin dest destination age year month week day hour minute"
)
# A few words under these names are kinds of thing, such as "phone" and "tablet". Under the others they are names.
_ALSO_KINDS = vocabulary(
    "subject user customer client member account employee student household family animal name machine device sensor "
    "engine vehicle unit site plant batch session agent email"
)
_PLACES = vocabulary("location place")
_CODE = re.compile(r"[^\W\d]*[\W_]?\d+|[0-9a-fA-F-]{8,}")
# The distinct values that a column needs to be taken for entities. Weaker signs need more.
_FEWEST_NAMED = 8  # if it is named as an entity
_FEWEST_CODES = 10  # if its values look like codes
_FEWEST_WORDS = 20  # if they are plain words or numbers
_MANY = 100  # if they are words whose only sign is few rows each; also how many levels are checked for codes
_OWN_SHARE = 0.8  # of a column's variance, for it to be an entity's own
_FEW_ROWS = 50  # for each entity; an ordinary level mostly has more
# A table may have only some of the things that were numbered.
_FIRST_NUMBERS = 5
_THINNED = 3
_FEWEST_JUMPS = 5  # one or two are thresholds of a measurement
# These three bound the time.
_SAMPLE_ROWS = 5000
_MOST_ATTRIBUTES = 30
_MOST_NUMBERS = 200


def entity_candidates(table: Table) -> list[Split]:
    """Lists the columns that may name entities, the likeliest first.

    Those that are named as entities come first, and then those with more values.
    """
    candidates = []
    numbers = 0
    for column, values in table.by_column():
        is_named = _is_named_as_entity(column.name)
        is_a_place = mentions(column.name, _PLACES) and not is_named
        if column.kind not in ("category", "number") or is_a_place or mentions(column.name, _ORDINARY):
            continue
        numbers += column.kind == "number"
        if column.kind == "number" and not ((is_named or numbers <= _MOST_NUMBERS) and is_whole(values)):
            continue
        sizes = np.unique(values[~np.isnan(values)], return_counts=True)[1]
        if _repeat_evenly(sizes, len(values), is_named) and _look_like_entities(table, column, values, sizes, is_named):
            candidates.append((not is_named, -len(sizes), Split((column.name,), values)))
    return [split for *_, split in sorted(candidates, key=lambda entry: entry[:2])]


def _is_named_as_entity(name: str) -> bool:
    """Whether a name is an entity's: `shop` and `shop_code` are; `shop_size` and `number_of_shops` are not."""
    words = [word for word in words_in(name) if word not in ("code", "number", "num", "ref")]
    is_joined = bool(words) and words[-1].removesuffix("id") in _ENTITIES
    return is_named_as_id(name) or is_joined


def may_be_a_measurement(name: str, values: Floats) -> bool:
    """Whether a column of numbers is neither named as an entity nor counts things off from 1."""
    distinct = np.unique(values[~np.isnan(values)])
    is_a_numbering = 0 <= distinct[0] <= _FIRST_NUMBERS and distinct[-1] < _THINNED * len(distinct)
    return not (_is_named_as_entity(name) or is_a_numbering)


def _repeat_evenly(sizes: np.ndarray, rows: int, is_named: bool) -> bool:
    """Whether a column has enough values that repeat, with no value that stands for "none" in much of the table."""
    if len(sizes) < (_FEWEST_NAMED if is_named else _FEWEST_CODES) or sizes.sum() < rows / 2:
        return False
    repeated_share = sizes[sizes > 1].sum() / rows
    return bool(repeated_share > (0.1 if is_named else 0.5) and sizes.max() / rows <= max(0.2, 2 / len(sizes)))


def _look_like_entities(table: Table, column: Column, values: Floats, sizes: np.ndarray, is_named: bool) -> bool:
    is_small = sizes.mean() <= _FEW_ROWS
    is_balanced = sizes.std() < sizes.mean() / 2
    is_in_runs = np.count_nonzero(np.diff(values)) <= 1.5 * len(sizes) < len(values)
    if column.kind == "number":
        if is_named or len(sizes) < _FEWEST_WORDS or not (is_small or is_in_runs):
            return is_named
        is_numbered_in_turn = is_in_runs and np.nanmax(values) - np.nanmin(values) < len(sizes)
        is_a_numbering = not may_be_a_measurement(column.name, values) and _spread_every_class(table, values)
        is_numbered = is_numbered_in_turn or is_a_numbering
        return bool((is_balanced and is_numbered) or _numbers_are_codes(table, values))
    if sum(bool(_CODE.fullmatch(level)) for level in column.levels[:_MANY]) >= 0.9 * min(_MANY, len(sizes)):
        return bool(is_named or is_small or is_balanced or is_in_runs)
    if len(sizes) < _FEWEST_WORDS:
        return is_named and not is_named_as_id(column.name) and not mentions(column.name, _ALSO_KINDS)
    return bool(is_named or (is_small and (is_in_runs or len(sizes) >= _MANY or _have_traits(table, column, values))))


def _spread_every_class(table: Table, values: Floats) -> bool:
    """Whether each class has several of the values. One that has only a few lies beyond a measurement's threshold."""
    classes = range(len(table.schema.target.classes))
    return all(len(np.unique(values[table.truth.y == code])) >= _FEWEST_JUMPS for code in classes)


def _have_traits(table: Table, column: Column, values: Floats) -> bool:
    """Whether each level has a target or a measurement of its own, as a person has a height."""
    levels = np.nan_to_num(values[:_SAMPLE_ROWS], nan=len(column.levels)).astype(np.int64)
    sizes = np.maximum(np.bincount(levels), 1)
    numbers = [other for rival, other in table.by_column() if rival.kind == "number"][:_MOST_ATTRIBUTES]
    for other in (table.truth.y, *numbers):
        ranks = codes_of(np.nan_to_num(other[:_SAMPLE_ROWS])).astype(np.float64)
        within = ((ranks - (np.bincount(levels, ranks) / sizes)[levels]) ** 2).sum() / max(1, len(levels) - len(sizes))
        if within < (1 - _OWN_SHARE) * ranks.var():
            return True
    return False


def _numbers_are_codes(table: Table, values: Floats) -> bool:
    """Whether numbers act as codes: rows of one number are alike, and those of the next are not.

    A measurement changes things little by little.
    """
    shuffled = np.random.default_rng(0).permutation(len(values))  # or a table's own order would make rows alike
    known = np.count_nonzero(~np.isnan(values))
    rows = shuffled[np.argsort(values[shuffled], kind="stable")][: min(_SAMPLE_ROWS, known)]
    is_same = np.diff(values[rows]) == 0
    if is_same.all() or not is_same.any():
        return False
    y = table.truth.y[rows]
    if table.schema.target.has_classes:
        gaps = np.diff(y) != 0
        usual = 1 - float(((np.bincount(y.astype(np.int64)) / len(y)) ** 2).sum())
    else:
        ranks = np.searchsorted(np.sort(y), y)
        gaps = np.diff(ranks) ** 2
        usual = 2 * float(ranks.var())
    between = gaps[~is_same]
    if np.count_nonzero(between) >= _FEWEST_JUMPS and between.mean() > max(usual / 2, 1.5 * gaps[is_same].mean()):
        return True
    return any(_is_an_attribute(other[rows], is_same) for other in table.matrix.T[:_MOST_ATTRIBUTES])


def _is_an_attribute(values: Floats, is_same: Flags) -> bool:
    """Whether the values are fixed for each code, like a person's sex, and go up and down from code to code."""
    steps = np.nan_to_num(np.diff(values))
    between = steps[~is_same]
    return bool((steps[is_same] != 0).mean() < 0.02 and min((between > 0).mean(), (between < 0).mean()) > 0.15)
