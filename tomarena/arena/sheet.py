"""Tables: read as people save them, with each row's place, and written for spreadsheets."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from ..model.checks import TooLarge
from .files import replacing

DELIMITERS = ",;\t|"
MAX_TITLE_ROWS = 30
MAX_FILE_BYTES = 100_000_000
FORMULA, NUMBER = r"^\s*[=+\-@]", r"^[+-]?[\d.,]+([eE][+-]?\d+)?$"

Source = str | Path | pl.DataFrame | Iterable[Mapping[str, Any]]


class Row(NamedTuple):
    """`cells` has the filled ones, by their column's `key`."""

    place: str
    cells: dict[str, Any]


class Sheet(NamedTuple):
    """`headings` has each column's name as typed, by its `key`; `title`, the lines above them."""

    name: str
    headings: dict[str, str]
    rows: list[Row]
    folder: Path | None = None
    title: int = 0


def key(name: object) -> str:
    """Return a name without its letter case and spacing."""
    return "_".join(str(name).casefold().split())


def read_sheet(source: Source, known: Collection[str]) -> Sheet:
    """Read a CSV file, a data frame or a list of dicts; `known` names tell header from title."""
    if isinstance(source, str | Path):
        return _from_file(Path(source), known)
    records = source.to_dicts() if isinstance(source, pl.DataFrame) else source
    records = list(records) if isinstance(records, Iterable) else [records]
    if not all(isinstance(record, Mapping) for record in records):
        raise ValueError("give a CSV file, a Polars data frame, or a list with a dict for each row")
    headings = _headings("the table", dict.fromkeys(name for row in records for name in row))
    rows = [_row(f"row {number}", row.items()) for number, row in enumerate(records, 1)]
    return Sheet("the table", headings, [row for row in rows if row.cells])


def _from_file(path: Path, known: Collection[str]) -> Sheet:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise TooLarge(f"{path.name} is over the limit of {MAX_FILE_BYTES // 10**6} MB")
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise ValueError(f'{path.name} is not UTF-8 text; save it as "CSV UTF-8"') from None
    top, delimiter = _header(text, known)
    # Strictly, or an open quote would swallow rows; yet a space after a closing one is harmless.
    lines = io.StringIO(re.sub(rf'" +(?=[{delimiter}\n]|$)', '"', text))
    reader = csv.reader(
        islice(lines, top, None), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    rows, line = [], top + 1
    try:
        names = next(reader, [])
        headings = _headings(f"{path.name}, line {line}", filter(str.strip, names))
        line = top + reader.line_num + 1
        for cells in reader:
            rows.append(_named(f"{path.name}, line {line}", names, cells, delimiter))
            line = top + reader.line_num + 1
    except csv.Error as error:
        raise ValueError(f"{path.name}, line {line}: {error}; is a quote left open?") from None
    filled = [row for row in rows if row.cells]
    return Sheet(path.name, headings, filled, path.resolve().parent, top)


def _header(text: str, known: Collection[str]) -> tuple[int, str]:
    """Return the line and the delimiter that show the most known names; the first, if tied."""
    lines = islice(io.StringIO(text), MAX_TITLE_ROWS + 1)
    counts = {
        (top, delimiter): len({key(n).strip('"') for n in line.split(delimiter)} & {*known})
        for top, line in enumerate(lines)
        for delimiter in DELIMITERS
    }
    return max(counts, key=counts.__getitem__, default=(0, ","))


def _headings(place: str, names: Iterable[str]) -> dict[str, str]:
    headings: dict[str, str] = {}
    for name in names:
        if key(name) in headings:
            raise ValueError(f"{place}: two columns are called {key(name)!r}; rename one")
        headings[key(name)] = str(name).strip()
    return headings


def _named(place: str, names: list[str], cells: list[str], delimiter: str) -> Row:
    for column, cell in enumerate(cells):
        if cell.strip() and not (column < len(names) and names[column].strip()):
            raise ValueError(
                f"{place}: {cell.strip()[:40]!r}, in column {column + 1}, has no heading; name "
                f"the column, or put quotes around any cell that holds a {delimiter!r}"
            )
    return _row(place, zip(names, cells, strict=False))


def _row(place: str, cells: Iterable[tuple[str, Any]]) -> Row:
    trimmed = ((key(name), v.strip() if isinstance(v, str) else v) for name, v in cells)
    return Row(
        place, {k: v for k, v in trimmed if v is not None and not (isinstance(v, str) and not v)}
    )


def write_sheet(table: pl.DataFrame, path: Path) -> None:
    """Write CSV, with an apostrophe before any text that a spreadsheet would run as a formula."""

    def inert(text: pl.Expr) -> pl.Expr:
        formula = text.str.contains(FORMULA) & ~text.str.contains(NUMBER)
        return pl.when(formula).then("'" + text).otherwise(text).name.keep()

    names = pl.DataFrame({"name": table.columns}).select(inert(pl.col("name"))).to_series()
    safe = table.with_columns(inert(pl.col(pl.String)))
    safe.columns = names.to_list()
    with replacing(path) as file:
        safe.write_csv(file)
