"""The rows that a study learns from or is tested on, as arrays."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from hpo_cli.arrays import Floats, Inputs, Ints, Truth
from hpo_cli.config.sections import Cv, Data, FileOptions
from hpo_cli.data.column_reader import ColumnReader
from hpo_cli.data.columns import Column
from hpo_cli.data.queries import read_queries
from hpo_cli.data.schema import Encoder, Schema, matrix_of, read_amounts, read_texts
from hpo_cli.data.splits import Splits, codes_of, read_splits
from hpo_cli.data.target import Expected, learn_target, read_target
from hpo_cli.data.text import is_free_text, text_keys
from hpo_cli.errors import InputError, Key, counted, listing
from hpo_cli.io.cells import Cells, is_blank, is_text
from hpo_cli.io.numbers import plain_numbers, stored_numbers
from hpo_cli.space.masks import Mask

_PARALLEL_FROM_CELLS = 500_000


class FoldData(NamedTuple):
    """What a library is given of some rows."""

    matrix: Floats
    y: Floats
    weight: Floats | None
    exposure: Floats | None


@dataclass(frozen=True)
class Table:
    schema: Schema
    matrix: Floats
    truth: Truth
    exposure: Floats | None
    positions: Ints  # each row's place among the file's rows, from 0; rows without a target leave gaps
    splits: Splits = Splits()  # noqa: RUF009
    texts: Mapping[str, Any] = field(default_factory=dict)  # these two are as in `Inputs`
    start: Floats | None = None

    def __len__(self) -> int:
        return len(self.matrix)

    @property
    def inputs(self) -> Inputs:
        return Inputs(self.matrix, self.exposure, self.texts, self.start)

    def by_column(self) -> Iterator[tuple[Column, Floats]]:
        """Each column with its first feature, which for a date is its days."""
        position = 0
        for column in self.schema.columns:
            yield column, self.matrix[:, position]
            position += len(column.features)

    def narrowed(self, mask: Mask | None) -> Self:
        if mask is None or "0" not in mask:
            return self
        schema = self.schema.narrowed(mask)
        texts = {name: counts for name, counts in self.texts.items() if name in schema.names}
        return replace(self, schema=schema, matrix=self.matrix[:, self.schema.positions(mask)], texts=texts)

    def with_texts_as_levels(self) -> Self:
        """Gives the table with each text as a category, for checks that ask which rows are alike.

        The matrix holds only a text's length, and two texts of one length are not alike.
        """
        if not self.texts:
            return self
        matrix = self.matrix.copy()
        columns = {column.name: column for column in self.schema.columns}
        for name, keys in zip(self.texts, text_keys(self.texts), strict=True):
            values = matrix[:, self.schema.features.index(name)]
            codes = codes_of(keys)
            values[:] = np.where(np.isnan(values), np.nan, codes)
            columns[name] = Column(name, "category", tuple(map(str, range(int(codes.max()) + 1))))
        return replace(self, schema=replace(self.schema, columns=tuple(columns.values())), matrix=matrix, texts={})

    def data(self, rows: Ints | slice = slice(None)) -> FoldData:
        weight, exposure = (None if values is None else values[rows] for values in (self.truth.weight, self.exposure))
        return FoldData(self.matrix[rows], self.truth.y[rows], weight, exposure)

    def take(self, rows: Ints) -> Self:
        return replace(
            self,
            matrix=self.matrix[rows],
            truth=self.truth.take(rows),
            exposure=None if self.exposure is None else self.exposure[rows],
            positions=self.positions[rows],
            splits=self.splits.take(rows),
            texts={name: counts[rows] for name, counts in self.texts.items()},
            start=None if self.start is None else self.start[rows],
        )


def learn_table(
    cells: Cells,
    data: Data,
    cv: Cv,
    expected: Expected,
    notices: list[str],
    like: Schema | None = None,
    stored: Schema | None = None,
) -> Table:
    """Infers a schema from the cells, and applies it. With `like`, only the levels of its categories are new.

    `stored` is the schema of a study that goes on, whose columns and positive class are read as they were."""
    if cells.doubt and stored is None:  # a study that began on such a file goes on, with a notice
        raise InputError(cells.doubt)
    roles = _roles(cells, data, cv)
    dropped = {cells.find(name, ("data", "drop")) for name in data.drop}
    categorical = {cells.find(name, ("data", "categorical")) for name in data.categorical}
    reader = ColumnReader(cells, data, cells.columns.keys() - dropped - categorical)
    if stored is None:
        _refuse_odd_rows(reader, roles["target"])
    texts = None if data.text is None else {cells.find(name, ("data", "text")) for name in data.text}
    is_coded = roles["target"] in categorical
    was_positive = stored.target.classes[1] if stored and stored.target.task == "binary" else None
    target, y = learn_target(reader, roles["target"], expected, data.positive, is_coded, notices, was_positive)
    if data.positive is not None and target.task != "binary":
        raise InputError(f"only a binary target has a positive class, and this is {target.task}.", ("data", "positive"))
    reader, y, positions = _with_a_target(reader, y, notices)
    # The time of a row is known when it is predicted, so it stays a feature.
    not_features = dropped | {name for role, name in roles.items() if not role.startswith("time")}
    if like is None:
        columns, matrix = _infer_features(reader, not_features, categorical, texts, stored, notices)
    else:
        columns = [reader.relearn(column) for column in like.columns]
        matrix = matrix_of(columns, len(y))
    schema = Schema(
        tuple(column for column, _ in columns), target, roles.get("weight"), roles.get("exposure"),
        data.missing, delimiter=cells.delimiter, decimal=reader.mark,
        width=len(cells.columns) if data.header is False else None, query=roles.get("query"),
    )  # fmt: skip
    if len(set(schema.features)) < len(schema.features):
        twice = next(name for name in schema.features if schema.features.count(name) > 1)
        raise InputError(f"{cells.source}: hpo makes a feature {twice!r} from a date. Rename the column called so.")
    weight, exposure = (
        read_amounts(reader, roles[key], key) if key in roles else None for key in ("weight", "exposure")
    )
    if exposure is not None:
        schema = replace(schema, exposure_scale=like.exposure_scale if like else _exposure_scale(y, exposure))
        exposure = exposure * schema.exposure_scale
        if schema.exposure_scale != 1:
            notices.append(
                f"The exposure is multiplied by {schema.exposure_scale:g} inside the model. Give it in your own units."
            )
    splits = read_splits(reader, cv, schema.columns)
    table = Table(schema, matrix, Truth(y, weight), exposure, positions, splits, read_texts(reader, schema))
    return _with_queries(table, reader)


def _refuse_odd_rows(reader: ColumnReader, target: str) -> None:
    """Refuses a repeated header or a row of units, whose words could pass for levels and classes.

    A row with no target passes, since it is left out anyway.
    """
    cells = reader.cells
    if cells.odd_rows:
        words = reader.words(target)
        odd = np.isin(cells.rows, list(cells.odd_rows)) & ~words.spells_missing[words.index]
        if odd.any():
            raise cells.error_about_odd_row(int(cells.rows[np.argmax(odd)]))


def _with_queries(table: Table, reader: ColumnReader) -> Table:
    if table.schema.query is None:
        return table
    queries, splits = read_queries(reader, table.schema.query, table.splits)
    return replace(table, truth=replace(table.truth, query=queries), splits=splits)


def with_splits(table: Table, cells: Cells, data: Data, cv: Cv) -> Table:
    """Gives the table with the group or time that hpo chose. Blanks are allowed: they are not the user's mistake."""
    names = [*cv.time, *filter(None, [cv.group])]
    wanted = replace(cells, columns={name: cells.columns[name] for name in names})
    reader = ColumnReader(wanted.take(table.positions), data, names, table.schema.decimal)
    splits = read_splits(reader, cv, table.schema.columns, allows_blanks=True)
    return replace(table, splits=replace(splits, copies=table.splits.copies))


def _exposure_scale(y: Floats, exposure: Floats) -> float:
    """Gives a factor for the exposure that brings the mean rate near 1.

    Given an offset, LightGBM starts from a rate of 1. From far off it arrives late, or never.
    """
    rate = float(y.sum() / exposure.sum())
    return 1.0 if rate <= 0 or 0.03 <= rate <= 10 else float(f"{rate:.1g}")


def apply_schema(cells: Cells, schema: Schema, data: FileOptions, cv: Cv, notices: list[str]) -> Table:
    """Reads test rows as the training rows were read. They need not have the column that the folds go by."""
    notices.extend(cells.notices)
    encoder = Encoder(schema, data)
    reader = encoder.reader(cells)
    y = read_target(reader, schema.target, cells.find(schema.target.name))
    reader, y, positions = _with_a_target(reader, y, notices)
    reader = encoder.reader(reader.cells)
    weight = None if schema.weight is None else read_amounts(reader, cells.find(schema.weight), "weight")
    table = Table(schema, encoder.matrix(reader), Truth(y, weight), encoder.exposure(reader), positions)
    table = replace(table, texts=read_texts(reader, schema))
    if cv.fold is None and all(map(cells.lookup, [*cv.time, *filter(None, [cv.group])])):
        table = replace(table, splits=read_splits(reader, cv, schema.columns, allows_blanks=True))
    notices.extend(f"{cells.source}: {notice}" for notice in encoder.notices)
    return _with_queries(table, reader)


def _roles(cells: Cells, data: Data, cv: Cv) -> dict[str, str]:
    """The columns that have a job other than being a feature."""
    wanted: dict[Key, str | None] = {
        ("data", role): getattr(data, role) for role in ("target", "weight", "exposure", "query")
    }
    wanted |= {("cv", role): getattr(cv, role) for role in ("group", "fold")}
    wanted |= {("cv", "time", index): name for index, name in enumerate(cv.time)}
    roles: dict[str, str] = {}
    for key, name in wanted.items():
        if name is not None:
            column = cells.find(name, key)
            cells.refuse_if_ambiguous(column, key)
            if column == roles.get("target"):
                raise InputError(f"{column!r} is the target. Name another column.", key)
            roles["".join(map(str, key[1:]))] = column
    return roles


def _with_a_target(reader: ColumnReader, y: Floats, notices: list[str]) -> tuple[ColumnReader, Floats, Ints]:
    positions = np.flatnonzero(~np.isnan(y))
    if not len(positions):
        raise InputError(f"{reader.cells.source} has no row with a target.")
    if len(positions) < len(y):
        notices.append(f"{reader.cells.source}: left out {counted(len(y) - len(positions), 'row')} with no target.")
        reader = ColumnReader(reader.cells.take(positions), reader.options, reader.used, reader.mark)
    return reader, y[positions], positions


def _has_a_row_index(cells: Cells, is_new_study: bool) -> bool:
    """Whether the cells have a row index. Refuses any other values in a column with no name."""
    has_index = cells.has_index
    for position, values in cells.nameless.items():
        if (blank := is_blank(values)).all():
            continue
        if position >= cells.first_named:
            row = cells.rows[np.argmin(blank)]
            raise InputError(f"{cells.source}, row {row}: column {position + 1} has a value but no name. Name it.")
        if is_new_study and not _could_be_an_index(values):
            raise InputError(
                f"{cells.source}: column {position + 1} has no name in the header's row, and its values are not those "
                "of a row index. Name it there. To leave it out, then list it under data.drop."
            )
        has_index = True
    return has_index


def _could_be_an_index(column: pa.ChunkedArray) -> bool:
    """Whether a column holds what a row index may hold.

    That is row numbers, which repeat once frames are joined; fractions that rise, as times do; or labels of single
    rows.
    """
    numbers = plain_numbers(column) if is_text(column) else stored_numbers(column)
    if numbers is None:
        return len(column.unique()) > len(column) / 2
    numbers = numbers[np.isfinite(numbers)]
    return bool((numbers % 1 == 0).all() or (np.diff(numbers) >= 0).mean() > 0.9)


def _infer_features(
    reader: ColumnReader,
    left_out: set[str],
    categorical: set[str],
    texts: set[str] | None,
    stored: Schema | None,
    notices: list[str],
) -> tuple[list[tuple[Column, Floats]], Floats]:
    cells = reader.cells
    if _has_a_row_index(cells, is_new_study=stored is None):
        notices.append("The unnamed row index is not a feature.")
    if stored:  # it may be from before such names were read
        left_out = left_out | cells.merged.difference(stored.names)
    names = [name for name in cells.columns if name not in left_out and not cells.is_copy(name)]
    for name, first in cells.repeats.items():
        if name not in left_out:
            fate = "it is an exact copy, and left out" if cells.is_copy(name) else f"it is called {name!r}"
            notices.append(f"A second column is headed {first!r}: {fate}.")
    # Mostly each column is one feature. Then this is the matrix, and the values are never held twice.
    block = np.empty((len(cells.rows), len(names)), order="F")

    before = {column.name: column for column in (stored.columns if stored else ()) if column.name not in categorical}

    def infer(name: str, place: Floats) -> tuple[Column, Floats]:
        as_text = Column(name, "text", terms=before[name].terms if name in before else "any_script")
        if name in (texts or ()):
            column, place[:] = reader.relearn(as_text)
        elif name in before and (texts is None or before[name].kind != "text"):
            column, place[:] = reader.infer_as_before(before[name])
        else:
            column, place[:] = reader.infer(name, name in categorical)
            if texts is None and name not in categorical and is_free_text(column.levels, len(place)):
                column, place[:] = reader.relearn(as_text)
        return column, place

    # Arrow works without the interpreter's lock, so threads help once there is enough to do.
    with ThreadPoolExecutor(4 if len(cells.rows) * len(names) > _PARALLEL_FROM_CELLS else 1) as threads:
        inferred = list(threads.map(infer, names, block.T))
    if empty := [repr(column.name) for column, _ in inferred if column.kind == "empty"]:
        notices.append(f"Left out for having no values: {listing(empty)}.")
    used = [column for column, _ in inferred if stored is None or column.name in before]
    if texts is None and (free_texts := [repr(column.name) for column in used if column.kind == "text"]):
        notices.append(
            f"Read as free text: {listing(free_texts)}. To choose yourself, list such columns under data.text."
        )
    columns = [(column, values) for column, values in inferred if column.kind != "empty"]
    if not columns:
        raise InputError(f"{cells.source} has no column left to learn from.")
    is_matrix = not any(column.kind in ("date", "empty") for column, _ in inferred)
    return columns, block if is_matrix else matrix_of(columns, len(block))
