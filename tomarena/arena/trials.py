"""Gathers a table's rows into trials: each a path, its settings, and whatever else came along."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from . import notation
from .blame import blaming
from .notation import Cell
from .sheet import Row, Sheet, Source, key, read_sheet

Form = tuple[str, ...]  # the columns that together give a path

BY_STEP: tuple[Form, ...] = (("row", "col"), ("row", "column"), ("x", "y"), ("move",))
WHOLE: tuple[Form, ...] = (("cells",), ("xy",), ("moves",))
OWN = {"trial", "step", "ends", "world", *(name for form in BY_STEP + WHOLE for name in form)}


@dataclass(frozen=True)
class Trial:
    """One path, as it was typed.

    Attributes:
        place: where to find it, for messages.
        cells, moves: one of them is None.
        xy: whether the cells are (x, y) from the bottom left, not (row, column) from the top left.
        ends: whether the actor then ends the episode; None if nothing was said.
        world: the name of what is really so as it opens.
        parameters: of the game.
        places: where each step was typed, from step 0, if each has a row.
        extras: the columns that pass through, by heading: for each step, or one for them all.
    """

    name: Any
    place: str
    cells: list[Cell] | None
    moves: Any
    xy: bool
    ends: bool | None
    world: str | None
    parameters: dict[str, Any]
    places: list[str]
    extras: list[dict[str, Any]]

    def at(self, step: int) -> str:
        place = self.places[step] if step < len(self.places) else self.place
        return f"{place}: trial {self.name}, step {step}"


class Reading(NamedTuple):
    """The trials, the folder of their file, and what a user should know of how it was read."""

    trials: list[Trial]
    folder: Path | None
    remarks: list[str]


def read_trials(source: Source, parameters: Collection[str]) -> Reading:
    """Read trials, in the order in which they first appear; `parameters` are the game's."""
    settable = {key(name): name for name in parameters if key(name) not in OWN}
    sheet = read_sheet(source, {*OWN, *settable})
    forms = [form for form in BY_STEP + WHOLE if set(form) <= set(sheet.headings)]
    if not forms:
        raise ValueError(
            f"{sheet.name} has no path among its columns ({', '.join(sheet.headings.values())}). "
            "Name one `moves`, `cells` (row, column from the top left) or `xy` (x, y from the "
            "bottom left); or give a row to each step, with `row` and `col`, `x` and `y`, or `move`"
        )
    if not sheet.rows:
        raise ValueError(f"{sheet.name} has no trials below its header")
    grouped: dict[Any, list[Row]] = defaultdict(list)
    for number, row in enumerate(sheet.rows, 1):
        if "trial" in sheet.headings and "trial" not in row.cells:
            raise ValueError(f"{row.place}: the trial's name is missing")
        grouped[row.cells.get("trial", 1 if forms[0] in BY_STEP else number)].append(row)
    trials = [_trial(name, rows, forms, sheet, settable) for name, rows in grouped.items()]
    headings = sheet.headings.items()
    remarks = {
        "lines above the header": str(sheet.title or ""),
        "columns that set the game": ", ".join(name for c, name in headings if c in settable),
        "columns that only pass through": ", ".join(
            name for c, name in headings if c not in (*OWN, *settable)
        ),
    }
    said = [f"{sheet.name}, {what}: {which}" for what, which in remarks.items() if which]
    return Reading(trials, sheet.folder, said)


def _trial(
    name: Any, rows: list[Row], forms: list[Form], sheet: Sheet, settable: dict[str, str]
) -> Trial:
    place = f"{rows[0].place}: trial {name}"
    given = [form for form in forms if any(set(form) <= set(row.cells) for row in rows)]
    if len(given) != 1:
        ways = " and as ".join(map(", ".join, given))
        raise ValueError(
            f"{place} has its path twice, as {ways}; rename the column that should pass through"
            if given
            else f"{place} has no path"
        )
    (form,) = given
    if form in WHOLE and len(rows) > 1:
        raise ValueError(f"{rows[1].place}: trial {name} already has a path, at {rows[0].place}")
    used = {"trial", *form}
    if form in BY_STEP and "step" in sheet.headings:
        start, rows = _in_order(name, rows)
        if start == (form == ("move",)):  # steps numbered otherwise than ours pass through
            used.add("step")
    cells, moves = _path(name, rows, form)
    if form == ("move",):  # its first row leads to step 1
        first = rows[0].cells
        held = {c: first[c] for c in first if _alike([row.cells.get(c) for row in rows])}
        rows = [Row(rows[0].place, held), *rows]

    settings = {c: _shared(name, rows, c) for c in sheet.headings if c in ("world", *settable)}
    # A row for each step may well say "false" until its last.
    said = [row for row in rows if "ends" in row.cells]
    with blaming(place):
        ends = notation.flag(said[-1].cells["ends"], "ends") if said else None
    passing = [c for c in sheet.headings if c not in used]
    extras = [{sheet.headings[c]: (row.cells | settings).get(c) for c in passing} for row in rows]
    return Trial(
        name=name,
        place=rows[0].place,
        cells=cells,
        moves=moves,
        xy=form in (("x", "y"), ("xy",)),
        ends=ends,
        world=None if (world := settings.pop("world", None)) is None else str(world),
        parameters={settable[c]: notation.literal(v) for c, v in settings.items() if v is not None},
        places=[row.place for row in rows] if form in BY_STEP else [],
        extras=extras,
    )


def _in_order(name: Any, rows: list[Row]) -> tuple[int, list[Row]]:
    """Return the number of the first step, and the rows by step."""

    def step(row: Row) -> int:
        with blaming(f"{row.place}: trial {name}"):
            return notation.integer(row.cells.get("step", ""), "step")

    rows = sorted(rows, key=step)
    if step(rows[0]) > 1:
        raise ValueError(f"{rows[0].place}: trial {name} lacks its first step, 0 or 1")
    for before, row in pairwise(rows):
        if step(row) == step(before):
            raise ValueError(
                f"{row.place}: trial {name} already has a step {step(row)}, at {before.place}"
            )
        if step(row) > step(before) + 1:
            raise ValueError(f"{row.place}: trial {name} lacks step {step(before) + 1}")
    return step(rows[0]), rows


def _path(name: Any, rows: list[Row], form: Form) -> tuple[list[Cell] | None, Any]:
    read: list[Any] = []
    for row in rows:
        with blaming(f"{row.place}: trial {name}"):
            if missing := [column for column in form if column not in row.cells]:
                raise ValueError(f"its {missing[0]} is missing")
            if form[0] in ("move", "moves"):
                read.append(row.cells[form[0]])
            elif form in WHOLE:
                read += notation.pairs(row.cells[form[0]], form[0])
            else:
                read.append(tuple(notation.integer(row.cells[c], c) for c in form))
    if form[0] in ("move", "moves"):
        return None, read if form in BY_STEP else read[0]
    return read, None


def _alike(values: list[Any]) -> bool:
    return len({repr(value) for value in values}) == 1


def _shared(name: Any, rows: list[Row], column: str) -> Any:
    """Return what a trial's rows say in a column; it is enough that one of them does."""
    filled = [row for row in rows if column in row.cells]
    for row in filled:
        if not _alike([row.cells[column], filled[0].cells[column]]):
            raise ValueError(
                f"{row.place}: trial {name} has another {column} than at {filled[0].place}; "
                "it must hold for the whole trial"
            )
    return filled[0].cells[column] if filled else None
