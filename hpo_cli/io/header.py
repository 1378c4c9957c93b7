"""Which of a file's first rows holds the names of its columns."""

import re
from statistics import median_high

from hpo_cli.config.sections import FileOptions
from hpo_cli.errors import InputError, counted
from hpo_cli.io.cells import check_width
from hpo_cli.io.words import MISSING_SPELLINGS

HEAD_ROWS = 200
FIGURES = re.compile(r"\W*\d[\W\d]*(e[-+]?\d+)?", re.IGNORECASE)  # a number, a date or a time


def find_header(source: str, head: list[list[str]], options: FileOptions) -> tuple[list[str], int, str]:
    """Gives the column names, the number of rows above the data, and where the header is in words."""
    check_width(source, max(map(len, head), default=0))
    used = {number: [cell.strip() for cell in row] for number, row in enumerate(head, 1) if "".join(row).strip()}
    if not used:
        raise InputError(f"{source} is empty.")
    first = options.header_row or _first_of_table(used, options.header is not False)
    if first not in used:
        raise InputError(f"{source} has nothing in row {first}. Change data.header_row.")
    names = used[first]
    body = [row for number, row in used.items() if number > first]
    if options.header is False:
        return [f"column_{n + 1}" for n in range(median_high(map(len, [names, *body])))], first - 1, "no header"
    if not body and len(head) < HEAD_ROWS:
        raise InputError(f"{source} has a header but no rows.")
    if not (options.header or options.header_row) and _reads_as_data(names, body):
        above = max(used.keys() & range(first), default=0)
        count = sum(map(bool, used[above])) if above else 0
        short = f"row {above} has {counted(count, 'name')} for {len(names)} values (mend it, or set data.delimiter), "
        raise InputError(
            f"{source}: {f'{short}and ' if above else ''}row {first} reads as data, not as names. With no header, set "
            f"data.header: false, and the columns are column_1, column_2, ... If row {first} is names, set it to true."
        )
    return _fitted_to_rows(names, body), first, f"header in row {first}"


def _first_of_table(used: dict[int, list[str]], has_header: bool) -> int:
    """Gives the number of the table's first row, below any titles.

    A title fills at most half of the table's width. A row of data may too, so with no header only a lone cell is taken
    for a title.
    """
    filled = {number: sum(map(bool, row)) for number, row in used.items()}
    usual_count = median_high(filled.values())
    width = median_high(map(len, used.values()))
    for number, row in used.items():
        is_names = (len(row) == 2 and not row[0]) or (filled[number] > usual_count / 2 and len(row) >= width - 1)
        if is_names if has_header else len(row) >= min(2, width):
            return number
    return max(filled, key=filled.__getitem__)


def _reads_as_data(names: list[str], body: list[list[str]]) -> bool:
    """Whether the row of names looks like data.

    It does if no word heads a column of figures, and either a figure does or most of its cells recur below.
    """
    figures = []
    recurring = 0
    for name, *values in zip(names, *(row for row in body if len(row) >= len(names) and row != names), strict=False):
        known = [value for value in values if value.lower() not in MISSING_SPELLINGS]
        recurring += name in known
        if name.lower() not in MISSING_SPELLINGS and sum(map(bool, map(FIGURES.fullmatch, known))) > len(known) / 2:
            if name not in known and not FIGURES.fullmatch(name):
                return False
            figures.append(name)
    is_numbered = len(figures) > 2 and figures == list(map(str, range(len(figures))))  # as pandas names columns
    return not is_numbered and (bool(figures) or recurring > len(names) / 2)


def _fitted_to_rows(header: list[str], body: list[list[str]]) -> list[str]:
    """The header at the width of the rows, where the two differ in a way that writers are known for."""
    width = len(body[0]) if body else 0
    if {len(row) for row in body} != {width}:
        return header
    if not any(header[width:]) and not any(cell for row in body for cell in row[len(header) :]):
        return (header + [""] * width)[:width]
    row_names = [row[0] for row in body]
    if width == len(header) + 1 and all(map(str.isdigit, row_names)) and len(set(row_names)) == len(body) > 2:
        return ["", *header]  # R's write.table gives its row names no header
    return header
