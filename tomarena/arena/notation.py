"""How paths, and the values beside them, are typed."""

import ast
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from ..model.checks import unknown, whole

Cell = tuple[int, int]

_WAYS = (-1, 0), (0, 1), (1, 0), (0, -1)
_CORNERS = (-1, 1), (1, 1), (1, -1), (-1, -1)
STILL = {".": (0, 0)}
# A run keeps to one alphabet, or keyboard moves such as "WWDD" would pass for west and down.
ALPHABETS = (
    dict(zip("nesw", _WAYS, strict=True)) | STILL,
    dict(zip("urdl", _WAYS, strict=True)) | STILL,
    dict(zip("^>v<↑→↓←↗↘↙↖", _WAYS * 2 + _CORNERS, strict=True)) | STILL,
)
_WORDS = "north", "east", "south", "west", "up", "right", "down", "left"
WORDS = dict(zip(_WORDS, _WAYS * 2, strict=True))
DIAGONALS = dict(zip(("ne", "se", "sw", "nw"), _CORNERS, strict=True))
TRUTHS = {"true": True, "yes": True, "false": False, "no": False}


def to_xy(cell: Cell, height: int) -> Cell:
    return cell[1], height - 1 - cell[0]


def from_xy(xy: Cell, height: int) -> Cell:
    return height - 1 - xy[1], xy[0]


def literal(given: Any) -> Any:
    """Return the number, truth value, list or table that a cell spells, or else the cell."""
    if isinstance(given, str):
        if given.lower() in TRUTHS:
            return TRUTHS[given.lower()]
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            given = given if "#" in given and given[0] not in "[(" else ast.literal_eval(given)
    return list(given) if isinstance(given, tuple) else given


def integer(given: Any, name: str) -> int:
    value = given
    with suppress(ValueError, TypeError):
        if not isinstance(given, bool) and float(given).is_integer():
            value = int(float(given))
    return whole(value, name)


def flag(given: Any, name: str) -> bool:
    if (value := literal(given)) not in (0, 1):
        raise ValueError(f"{name} must be true or false, not {given!r}")
    return bool(value)


def pairs(given: Any, name: str) -> list[Cell]:
    """Read cells typed as "(1, 2) (1, 3)", "1,2; 1,3" or the like, or given as a list."""
    if isinstance(given, str):
        numbers = re.findall(r"[^\s,;|()\[\]]+", re.sub(r"->|→", " ", given))
        groups = re.findall(r"[(\[]([^()\[\]]*)[)\]]", given)
        paired = all(len(re.findall(r"[^\s,;]+", group)) == 2 for group in groups)
    else:
        array = np.asarray(given, object)
        numbers, paired = array.ravel().tolist(), array.shape[1:] == (2,)
    if not (paired and numbers) or len(numbers) % 2:
        raise ValueError(f"{name} must be pairs of numbers, such as (1, 2) (1, 3)")
    values = [integer(number, f"each number of {name}") for number in numbers]
    return list(zip(values[::2], values[1::2], strict=True))


def moves(given: Any, names: Sequence[str], shifts: Mapping[str, Cell]) -> list[int]:
    """Read a move string, or a list of moves, as the numbers of actions.

    Args:
        names: the actor's actions.
        shifts: the (row, column) shift of those that have a direction.
    """
    numbers = {tuple(_words(name)): number for number, name in enumerate(names)}
    by_shift = {tuple(shifts[n]): names.index(n) for n in reversed(names) if n in shifts}
    listed = given if isinstance(given, list | tuple | np.ndarray) else [given]
    actions: list[int] = []
    for part in (part for item in listed for part in re.split(r"[,;|]", str(item))):
        words = _words(part)
        while words:
            lengths = range(min(len(words), max(map(len, numbers))), 0, -1)
            length = next((n for n in lengths if tuple(words[:n]) in numbers), 0)
            found = [numbers[tuple(words[:length])]] if length else _ways(words[0], by_shift)
            if not found:
                raise unknown(f"move at step {len(actions) + 1}:", words[0], names)
            actions += found
            del words[: length or 1]
    return actions


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s_'\"\[\]]+", text.casefold())


def _ways(word: str, by_shift: Mapping[tuple[int, ...], int]) -> list[int]:
    """Return the actions that a direction, or a run of letters, stands for; or none."""
    if (shift := (WORDS | DIAGONALS).get(word, ())) in by_shift:
        return [by_shift[shift]]
    for alphabet in ALPHABETS:
        if all(alphabet.get(letter, ()) in by_shift for letter in word):
            return [by_shift[alphabet[letter]] for letter in word]
    return []
