"""Maps as rows of characters: read from text or Moving AI files, or drawn from a seed."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from tomarena.model.checks import whole

Cells = NDArray[np.str_]
MapSource = str | Path | Sequence[str]

WALL, FLOOR = "#", "."
MAX_SIDE = 4096
MOVING_AI = dict.fromkeys(".GS", FLOOR) | dict.fromkeys("@OTW", WALL)


def read_map(source: MapSource, allowed: str) -> Cells:
    """Return a map from text, a list of rows, or a file whose name ends in .map or .txt."""
    name, text = _text(source)
    lines = [(number, line.strip()) for number, line in enumerate(text.splitlines(), 1)]
    lines = [(number, line) for number, line in lines if line]
    moving_ai = bool(lines) and lines[0][1].lower().split()[0] == "type"
    if moving_ai:
        width, lines = _moving_ai_body(name, lines)
        allowed = "".join(MOVING_AI)
    elif lines:
        width = len(lines[0][1])
    else:
        raise ValueError(f"{name} is empty")
    if max(width, len(lines)) > MAX_SIDE:
        raise ValueError(f"{name} is {len(lines):,} x {width:,}; the limit is {MAX_SIDE:,} a side")

    for number, line in lines:
        if strangers := set(line).difference(allowed):
            column = min(map(line.index, strangers))
            raise ValueError(
                f"{name}, line {number}, column {column + 1}: unknown character {line[column]!r}; "
                f"use any of {allowed}"
            )
        if len(line) != width:
            raise ValueError(
                f"{name}, line {number}: this row has {len(line)} cells and the map is {width} "
                "wide; all rows must be equally long"
            )
    table = str.maketrans(MOVING_AI if moving_ai else {})
    return np.array([line.translate(table) for _, line in lines]).view("U1").reshape(-1, width)


def _text(source: MapSource) -> tuple[str, str]:
    if isinstance(source, str) and not source.strip().lower().endswith((".map", ".txt")):
        if source.strip().isalnum() and "S" not in source:
            raise ValueError(f"map={source!r} looks like a file's name; add its .map or .txt")
        return "the map", source
    if not isinstance(source, str | Path):
        if not isinstance(source, Sequence) or not all(isinstance(row, str) for row in source):
            raise ValueError("map must be text, a list of rows, or a .map or .txt file")
        return "the map", "\n".join(source)
    path = Path(source)
    if not path.is_file():
        raise ValueError(f"there is no map file {path}")
    if path.stat().st_size > 2 * MAX_SIDE**2:
        raise ValueError(f"{path.name} is too large; the limit is {MAX_SIDE:,} cells a side")
    try:
        return path.name, path.read_text("utf-8-sig")
    except UnicodeError:
        raise ValueError(f"{path.name} is not UTF-8 text; save it with that encoding") from None


def _moving_ai_body(name: str, lines: list[tuple[int, str]]) -> tuple[int, list[tuple[int, str]]]:
    header = {words[0]: words[-1] for _, line in lines[:4] if (words := line.lower().split())}
    if "map" not in header or not all(header.get(k, "").isdecimal() for k in ("height", "width")):
        raise ValueError(f"{name} must open with four lines: type, height N, width N, and map")
    if len(lines) - 4 != int(header["height"]) or len(lines) == 4:
        raise ValueError(
            f"{name} gives its height as {header['height']} but has {len(lines) - 4} rows"
        )
    return int(header["width"]), lines[4:]


def shape(size: int | Sequence[int], least: int) -> tuple[int, int]:
    """Return (rows, columns) from one side or both."""
    sides = size if isinstance(size, list | tuple) else (size, size)
    if len(sides) != 2:
        raise ValueError(f"size must be one number or (rows, columns), not {size!r}")
    return whole(sides[0], "size", least, MAX_SIDE), whole(sides[1], "size", least, MAX_SIDE)


def maze(rows: int, cols: int, rng: np.random.Generator, loops: float = 0.3) -> Cells:
    """Draw a walled maze: a random spanning tree of rooms, with a share of other walls opened."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import minimum_spanning_tree

    rooms = np.arange(rows * cols).reshape(rows, cols)[1:-1:2, 1:-1:2]
    a = np.append(rooms[:, :-1], rooms[:-1])
    b = np.append(rooms[:, 1:], rooms[1:])
    tree = minimum_spanning_tree(coo_array((1 + rng.random(len(a)), (a, b)), (rows * cols,) * 2))
    doors = np.append(sum(tree.nonzero()), (a + b)[rng.random(len(a)) < loops]) // 2
    cells = np.full(rows * cols, WALL)
    cells[np.append(rooms, doors)] = FLOOR
    return cells.reshape(rows, cols)
