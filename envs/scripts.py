"""Marked maps, and timed moves on them: "x 8 B" walks to x, waits for time 8, and goes to B."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

import tomarena as ta
from tomarena.model import rules
from tomarena.model.arrays import Floats, Ints, probabilities
from tomarena.model.checks import TooLarge, number, unknown
from tomarena.model.tables import too_large

from .grid import Grid
from .maps import FLOOR, WALL, Cells, MapSource, read_map

PUT, NOWHERE = "put", -1
MAX_SCRIPTS, MAX_TIME, MAX_STATES = 16, 1000, 300_000

Place = tuple[int, int]


def read_marked_map(
    source: MapSource, needed: str, others: str, tiles: str = ""
) -> tuple[Cells, dict[str, Place]]:
    """Return a map without its marks, and the place of each. All are within walking reach."""
    cells = read_map(source, WALL + FLOOR + tiles + needed + others)
    marks: dict[str, Place] = {}
    for mark in needed + others:
        places = np.argwhere(cells == mark).tolist()
        if len(places) > 1 or (mark in needed and not places):
            most = "exactly" if mark in needed else "at most"
            raise ValueError(f"the map must have {most} one {mark}, and has {len(places)}")
        if places:
            marks[mark] = (places[0][0], places[0][1])
    region = Grid(cells).region(marks[needed[0]])
    if cut_off := cells[~region & ~np.isin(cells, [WALL, FLOOR])].tolist():
        raise ValueError(f"on the map, {cut_off[0]} is walled off from {needed[0]}")
    return np.where(np.isin(cells, list(marks)), FLOOR, cells), marks


class Script(NamedTuple):
    """For each moment from 0: where the player is, and the box just filled (or `NOWHERE`)."""

    places: list[Place]
    puts: list[int]


class Walks:
    """Shortest walks to the marks of a map, or to the nearest of a kind of tile."""

    def __init__(self, grid: Grid, marks: Mapping[str, Place], tiles: str = "") -> None:
        self.grid = grid
        self.marks = {mark: [place] for mark, place in marks.items()}
        for tile in filter(grid.cells.__contains__, tiles):
            self.marks[tile] = [(row, col) for row, col in grid.places(tile).tolist()]
        self._moves: dict[str, Ints] = {}

    def towards(self, mark: str) -> Ints:
        """Return the move (rows, columns) that leads to a mark; on it, the move is to stay."""
        if mark not in self._moves:
            far = np.min([self.grid.distances(place) for place in self.marks[mark]], 0)
            far = np.pad(far, 1, constant_values=np.inf)
            beside = [np.roll(far, -shift, (0, 1))[1:-1, 1:-1] for shift in self.grid.shifts]
            self._moves[mark] = np.argmin(beside, 0)
        return self._moves[mark]

    def script(self, text: str, start: Place, boxes: list[Place]) -> Script:
        """Read a script. `boxes` are those in which this player may put the prize."""
        places, puts = [start], {}
        for word in text.split():
            if word == PUT:
                if places[-1] not in boxes:
                    raise ValueError(f"only the mover may {PUT}, and only when it stands on a box")
                puts[len(places)] = boxes.index(places[-1])
                places.append(places[-1])
            elif word.isdecimal():
                if (now := len(places) - 1) > int(word):
                    raise ValueError(f"it cannot wait until time {word}, as the time is {now}")
                places += places[-1:] * (min(int(word), MAX_TIME + 1) - now)
            elif word in self.marks:
                while places[-1] not in self.marks[word]:
                    down, right = self.grid.shifts[self.towards(word)[places[-1]]].tolist()
                    places.append((places[-1][0] + down, places[-1][1] + right))
            else:
                raise unknown("word", word, [*self.marks, PUT, "a time such as 8"])
            if len(places) - 1 > MAX_TIME:
                raise TooLarge(f"a script may last at most {MAX_TIME:,} steps")
        return Script(places, [puts.get(time, NOWHERE) for time in range(len(places))])

    def scripts(self, who: str, given: object, start: Place, boxes: list[Place]) -> list[Script]:
        """Read a table of scripts by name."""
        texts = given if isinstance(given, Mapping) else {}
        if not 1 <= len(texts) <= MAX_SCRIPTS or not all(type(t) is str for t in texts.values()):
            raise ValueError(f'{who} must name 1 to {MAX_SCRIPTS} scripts, as {{ away = "x 8" }}')
        scripts = []
        for name, text in texts.items():
            try:
                scripts.append(self.script(text, start, boxes))
            except ValueError as error:
                raise type(error)(f"the {who}'s script {name!r}: {error}") from None
        return scripts


def script_odds(given: object, *names: list[str]) -> list[Floats]:
    """Return the chance of each player's scripts; even, for a player with none in `given`."""
    every = [name for listed in names for name in listed]
    if len(set(every)) < len(every):
        raise ValueError(f"no two scripts may share a name: {', '.join(every)}")
    if not isinstance(given, Mapping):
        raise ValueError(f"odds must give scripts' chances by name, not {given!r}")
    for name, chance in given.items():
        if name not in every:
            raise unknown("script", name, every)
        number(chance, f"the odds of {name}", 0, 1)
    return [
        probabilities([given.get(name, 0) for name in listed], f"the odds of {', '.join(listed)}")
        if any(name in given for name in listed)
        else np.full(len(listed), 1 / len(listed))
        for listed in names
    ]


def reachable(game: ta.Game, states: Ints) -> Ints:
    """Return the states that play can reach from some, in a game of two without chance."""
    known = dict.fromkeys(map(tuple, states.tolist()))
    while len(states):
        (first, second), _ = rules.options(game, states)
        rows, *moves = (first[:, :, None] & second[:, None]).nonzero()
        after = game.successors(states[rows], np.column_stack(moves))[0][:, 0]
        fresh = dict.fromkeys(row for row in map(tuple, after.tolist()) if row not in known)
        known |= fresh
        if len(known) > MAX_STATES:
            raise too_large(game, f"over {MAX_STATES:,} states")
        states = np.array(list(fresh))
    return np.array(list(known))
