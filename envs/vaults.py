"""Where the doors, keys and gems are: read from a map, or drawn from a seed."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from string import ascii_uppercase, digits
from typing import Any

import numpy as np
from scipy import ndimage

from tomarena.model.arrays import Bools
from tomarena.model.checks import TooLarge, whole

from .maps import FLOOR, WALL, Cells, MapSource, maze, read_map

STARTS, KEY, DOOR = "@S", "k", "d"
GEMS = (ascii_uppercase + digits).replace("S", "")
MAX_LOCKS = 10  # of keys, and of doors; each doubles the states
MAX_CELLS = 40_000
ATTEMPTS = 500

Spot = tuple[int, int]


@dataclass(frozen=True, eq=False)
class Vault:
    """A map of walls and floor, and the (row, column) of everything on it."""

    cells: Cells
    start: Spot
    gems: dict[str, Spot]
    keys: list[Spot]
    doors: list[Spot]

    def region(self, opened: int) -> Bools:
        """Return the cells that can be walked to, given a bit for each open door."""
        floor = self.cells != WALL
        for bit, door in enumerate(self.doors):
            floor[door] = opened >> bit & 1
        labels, _ = ndimage.label(floor)
        return np.asarray(labels == labels[self.start])

    def stages(self) -> Iterator[tuple[int, Bools]]:
        """Yield each set of doors that there are keys enough to open, with its region."""
        waiting, found = [0], {0}
        for opened in waiting:
            yield opened, (region := self.region(opened))
            if sum(region[key] for key in self.keys) > opened.bit_count():
                near = ndimage.binary_dilation(region)
                grown = {opened | 1 << bit for bit, door in enumerate(self.doors) if near[door]}
                waiting += sorted(grown - found)
                found |= grown


def read_vault(source: MapSource, gems: Any, keys: Any, doors: Any, start: Any) -> Vault:
    """Return the vault on a map, with the things that are listed beside it."""
    cells = read_map(source, WALL + FLOOR + STARTS + KEY + DOOR + GEMS)
    _check_size(cells.size)

    def marked(characters: str) -> list[Spot]:
        return [(row, col) for row, col in np.argwhere(np.isin(cells, list(characters))).tolist()]

    def spot(given: Any, name: str) -> Spot:
        if not isinstance(given, Sequence | np.ndarray) or len(given) != 2:
            raise ValueError(f"{name} must be (row, column), not {given!r}")
        row = whole(given[0], f"the row of {name}", 0, cells.shape[0] - 1)
        col = whole(given[1], f"the column of {name}", 0, cells.shape[1] - 1)
        if cells[row, col] == WALL:
            raise ValueError(f"{name} is in a wall, at row {row}, column {col}")
        return row, col

    def listed(given: Any, character: str, kind: str) -> list[Spot]:
        if not isinstance(given, Sequence | None):
            raise ValueError(f"with a map, {kind}s must be a list of (row, column), not {given!r}")
        spots = marked(character) + [spot(place, f"a {kind}") for place in given or ()]
        if len(spots) > MAX_LOCKS:
            raise TooLarge(f"the map has {len(spots):,} {kind}s; the limit is {MAX_LOCKS}")
        return spots

    if not isinstance(gems, Mapping | None):
        raise ValueError(f"with a map, gems must give (row, column) by name, not {gems!r}")
    named = [(str(c), at) for c in np.unique(cells) if c in GEMS for at in marked(c)]
    named += [(str(name), spot(at, f"gem {name}")) for name, at in (gems or {}).items()]
    if not named:
        raise ValueError("the map has no gem; mark one with a capital or a digit, or give `gems`")
    for name, at in named:
        if dict(named)[name] != at:
            raise ValueError(f"there is more than one gem {name}; give each its own name")
    starts = marked(STARTS) if start is None else [spot(start, "start")]
    if len(starts) != 1:
        raise ValueError(f"the map needs one start, marked S or @, and has {len(starts)}")
    floor = np.where(cells == WALL, WALL, FLOOR)
    locks = listed(keys, KEY, "key"), listed(doors, DOOR, "door")
    return _checked(Vault(floor, starts[0], dict(named), *locks))


def _check_size(cells: int) -> None:
    if cells > MAX_CELLS:
        raise TooLarge(f"the map has {cells:,} cells; with doors, the limit is {MAX_CELLS:,}")


def _checked(vault: Vault) -> Vault:
    """Gems that the keys cannot pay for are allowed: an actor may well try for one."""
    if vault.start in vault.doors:
        raise ValueError("the start is in a door, at row {}, column {}".format(*vault.start))
    things = [(f"gem {name}", at) for name, at in vault.gems.items()]
    things += [("a key", at) for at in vault.keys] + [("a door", at) for at in vault.doors]
    region, seen = vault.region(-1), dict[Spot, str]()
    for name, (row, col) in things:
        if (row, col) in seen:
            raise ValueError(f"{name} shares row {row}, column {col} with {seen[row, col]}")
        if name.startswith("gem") and not region[row, col]:
            raise ValueError(f"{name}, at row {row}, column {col}, is walled off from the start")
        seen[row, col] = name
    return vault


def draw_vault(
    size: tuple[int, int], gems: Any, keys: Any, doors: Any, rng: np.random.Generator
) -> Vault:
    """Draw mazes until every gem can be won and, given keys and doors, half are locked away."""
    _check_size(size[0] * size[1])
    n_gems = whole(3 if gems is None else gems, "without a map, gems", 1, len(GEMS))
    n_keys = whole(2 if keys is None else keys, "without a map, keys", 0, MAX_LOCKS)
    n_doors = whole(3 if doors is None else doors, "without a map, doors", 0, MAX_LOCKS)
    for _ in range(ATTEMPTS):
        cells = maze(*size, rng, loops=0.1)
        floor = cells != WALL
        exits = ndimage.convolve(1 * floor, [[0, 1, 0], [1, 0, 1], [0, 1, 0]])
        spots = [(row, col) for row, col in rng.permutation(np.argwhere(floor)).tolist()]
        gaps = [at for at in spots if sum(at) % 2]
        # Gems and keys go to dead ends first, where fetching one is a telling detour.
        rooms = sorted((at for at in spots if not sum(at) % 2), key=lambda at: bool(exits[at] > 1))
        if len(rooms) <= n_gems + n_keys or len(gaps) < n_doors:
            break
        named = dict(zip(GEMS, sorted(rooms[:n_gems], key=lambda at: at[::-1]), strict=False))
        vault = Vault(cells, rooms[-1], named, rooms[n_gems : n_gems + n_keys], gaps[:n_doors])
        where = tuple(np.transpose(rooms[:n_gems]))
        if n_keys and n_doors and vault.region(0)[where].mean() > 0.5:
            continue
        if np.any([region[where] for _, region in vault.stages()], 0).all():
            return vault
    raise ValueError(
        f"no solvable maze of size {size} was found with {n_gems} gems, {n_keys} keys and "
        f"{n_doors} doors; give a larger size, more keys or fewer doors"
    )
