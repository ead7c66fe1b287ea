"""Lunch behind a building (Baker, Saxe and Tenenbaum 2011; Baker and others 2017)."""

from collections.abc import Mapping, Sequence
from itertools import product
from string import ascii_uppercase

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number, whole
from tomarena.model.game import State
from tomarena.model.mind import over_worlds

from .grid import MOVES, Grid
from .maps import FLOOR, WALL, Cells, MapSource, read_map
from .sight import Sight

CAMPUS = """
..........?
...........
.##########
.....@.....
K..........
"""
STARTS, SPOT, EMPTY = "@S", "?", "none"
LETTERS = ascii_uppercase.replace("S", "")
STAY, EAT = 0, len(MOVES)
MAX_SIDE, MAX_SPOTS, MAX_TRUCKS = 256, 4, 8
APPETITES = (10, 40, 70)
CONVICTION = 0.8


class FoodTrucks(ta.Game):
    """One player looks for lunch, and must see a parking spot to know which truck is there.

    A state is (row, column, eaten, what each spot holds, whether each has been seen). A world is
    what the spots hold, such as "L" or, with two spots, "L+none". No truck is in two places.

    Args:
        map: `#` is a wall, `.` floor, `S` or `@` a start, `?` a spot, and any other capital a
            truck that everyone knows to be there.
        trucks: the names of those that may be parked in a spot.
        spots: the (row, column) of each spot, besides any `?`.
        odds: the true chance of each world, as a list or by name; by default even.
        sight: how far the player sees; by default, until a wall.
        glimpses: whether a spot that is partly in view is noticed with that share as its chance,
            unknown to spectators. Otherwise it is seen when at least half of it is.
        bumps: whether walking into a wall, or eating where there is no truck, is a legal waste.
        secret: whether what the spots hold is hidden from spectators.
    """

    def __init__(
        self,
        map: MapSource = CAMPUS,
        trucks: Sequence[str] = ("L", "M"),
        spots: Sequence[Sequence[int]] = (),
        odds: Mapping[str, float] | Sequence[float] | None = None,
        sight: float | None = None,
        glimpses: bool = False,
        bumps: bool = False,
        secret: bool = False,
        discount: float = 0.99,
    ) -> None:
        for name, flag in {"glimpses": glimpses, "bumps": bumps, "secret": secret}.items():
            if not isinstance(flag, bool):
                raise ValueError(f"{name} must be true or false, not {flag!r}")
        self._glimpses, self._bumps, self._secret = glimpses, bumps, secret
        cells = read_map(map, WALL + FLOOR + STARTS + SPOT + LETTERS)
        if max(cells.shape) > MAX_SIDE:
            raise ta.TooLarge(f"the map is {cells.shape}, and the limit is {MAX_SIDE} a side")
        self._starts = np.argwhere(np.isin(cells, list(STARTS)))
        if not len(self._starts):
            raise ValueError("the map needs a start, marked @ or S")
        self._spots = _spots(cells, spots)
        parked = [str(letter) for letter in np.unique(cells) if letter in LETTERS]
        self._roaming = _names(trucks, parked)
        self._parked = [
            ta.Sprite("truck", row, col, name)
            for name in parked
            for row, col in np.argwhere(cells == name).tolist()
        ]
        self._names = [*parked, *self._roaming]

        ground = np.where(cells == WALL, WALL, FLOOR)
        ground[tuple(self._spots.T)] = SPOT
        self.grid = Grid(ground)
        self._sight = Sight(self.grid, sight)
        look = self._sight.share if glimpses else self._sight.sees
        self._noticing = look(np.moveaxis(np.indices(cells.shape), 0, -1)[:, :, None], self._spots)
        walks = self.grid.distances(self._starts[0])
        self._region = np.isfinite(walks)
        for row, col in np.argwhere((cells != FLOOR) & self.grid.open | (ground == SPOT)).tolist():
            if not self._region[row, col]:
                raise ValueError(f"row {row}, column {col} is walled off from the start")
        self._truck_at = np.full(self.grid.shape, -1)
        for truck in self._parked:
            self._truck_at[truck.row, truck.col] = parked.index(truck.label)

        n, none = len(self._spots), len(self._roaming)
        fillings = [
            filling
            for filling in product(range(none + 1), repeat=n)
            if all(filling.count(truck) < 2 for truck in range(none))
        ]
        self._fillings = np.array(fillings)
        self._world_of = np.zeros((none + 1,) * n, int)
        self._world_of[tuple(self._fillings.T)] = range(len(fillings))
        self.worlds = ["+".join([*self._roaming, EMPTY][t] for t in each) for each in fillings]
        even = np.full(len(fillings), 1 / len(fillings))
        self._odds = even if odds is None else over_worlds(odds, self.worlds, "odds")

        self.actions = [[*MOVES, "eat"]]
        self.features = ["step", "wait", *(f"eat {name}" for name in self._names)]
        self.payoff = dict.fromkeys(self.features, APPETITES[1]) | {"step": -1, "wait": -1}
        self.sizes = (*self.grid.shape, 2, *[none + 1] * n, *[2] * n)
        self._held, self._seen = slice(3, 3 + n), slice(3 + n, None)
        self._glances = np.indices((2,) * n).reshape(n, -1).T
        self.discount = number(discount, "discount", 0, 1)
        self.max_steps = 50 + 10 * int(walks[self._region].max())

    def _looked(self, states: Ints) -> tuple[Ints, Floats]:
        """Return each way (N, ways, columns) that a look round may turn out, and its chance."""
        chances = np.maximum(self._noticing[states[:, 0], states[:, 1]], states[:, self._seen])
        after = np.repeat(states[:, None], len(self._glances), 1)
        after[..., self._seen] = self._glances
        each = np.where(self._glances, chances[:, None], 1.0 - chances[:, None])
        return after, each.prod(2)

    def _rows(self, places: Ints, eaten: int, glances: Ints) -> Ints:
        """Return the states at these places, in each world and after each of the glances."""
        sizes = len(places), len(self._fillings), len(glances)
        place, world, glance = np.indices(sizes).reshape(3, -1)
        done = np.full(len(place), eaten)
        return np.column_stack([places[place], done, self._fillings[world], glances[glance]])

    def start(self) -> tuple[Ints, Floats]:
        unseen = self._rows(self._starts, 0, self._glances[:1])
        states, chances = self._looked(unseen)
        chances *= self._odds[self.world(unseen), None] / len(self._starts)
        return states.reshape(-1, len(self.sizes)), chances.ravel()

    def states(self) -> Ints:
        served = np.argwhere((self._truck_at >= 0) | (self.grid.cells == SPOT))
        parts = (np.argwhere(self._region), 0), (served, 1)
        return np.concatenate([self._rows(places, done, self._glances) for places, done in parts])

    def _meal(self, states: Ints) -> Ints:
        """Return the number of the truck where the player stands, or -1."""
        here = (states[:, None, :2] == self._spots).all(2) & (states[:, self._seen] == 1)
        held = states[:, self._held]
        offset = len(self._names) - len(self._roaming)
        roaming = np.where(here & (held < len(self._roaming)), offset + held, -1).max(1)
        return np.asarray(np.maximum(roaming, self._truck_at[states[:, 0], states[:, 1]]))

    def legal(self, states: Ints, player: int) -> Bools:
        return np.column_stack([self.grid.ways(states), self._meal(states) >= 0]) | self._bumps

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(states[:, 2] == 1)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        eats, moved = actions[:, 0] == EAT, states.copy()
        moved[:, :2] = self.grid.move(states[:, :2], np.where(eats, STAY, actions[:, 0]))
        moved[:, 2] = eats & (self._meal(states) >= 0)
        return self._looked(moved)

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        waits = actions[:, 0] == STAY
        meals = (self._meal(states)[:, None] == np.arange(len(self._names))) * after[:, [2]]
        return np.column_stack([~waits, waits, meals]).astype(np.float64)

    def percepts(self, states: Ints, player: int | None) -> Ints:
        shown = states.copy()
        if player is not None:
            shown[:, self._held] = np.where(states[:, self._seen], states[:, self._held], ta.HIDDEN)
            return shown
        if self._secret:
            shown[:, self._held] = ta.HIDDEN
        if self._glimpses:
            shown[:, self._seen] = ta.HIDDEN
        return shown

    def world(self, states: Ints) -> Ints:
        return np.asarray(self._world_of[tuple(states[:, self._held].T)])

    def prior(self, player: int) -> ta.Prior:
        even = np.full(len(self.worlds), 1 / len(self.worlds))
        hunches = CONVICTION * np.eye(len(even)) + (1 - CONVICTION) * even
        return ta.Prior(
            policy="believer",
            desire={**self.payoff, **{name: ta.Choice(APPETITES) for name in self.features[2:]}},
            belief=ta.Choice([even.tolist(), *hunches.tolist()]),
            rationality=2,
        )

    def scene(self, state: State) -> ta.Scene:
        trucks, known = list(self._parked), []
        for spot, truck, seen in zip(
            self._spots, state[self._held], state[self._seen], strict=True
        ):
            name = self._roaming[truck] if truck < len(self._roaming) else None
            trucks += [ta.Sprite("truck", int(spot[0]), int(spot[1]), name)] if name else []
            known.append((f"has seen {name}" if name else "has seen no truck") if seen else "")
        if len(known) == 1:
            news = f"{known[0]} in the far spot" if known[0] else "has not seen the far spot"
        else:
            news = f"has seen {sum(state[self._seen])} of the {len(known)} spots"
        if state[2]:
            news = f"eats at {self._names[self._meal(np.array([state]))[0]]}"
        return ta.Scene(
            self.grid.tiles,
            {WALL: "wall", FLOOR: "floor", SPOT: "road"},
            (*trucks, ta.Sprite("agent", state[0], state[1], player=0)),
            self.grid.moves,
            caption=f"The walker {news}.",
            fog={0: self._sight.fog(state[:2])},
        )


def _spots(cells: Cells, listed: Sequence[Sequence[int]]) -> Ints:
    spots = np.argwhere(cells == SPOT).tolist()
    for given in listed if isinstance(listed, list | tuple) else [None]:
        if not isinstance(given, list | tuple) or len(given) != 2:
            raise ValueError(f"spots must be a list of (row, column), not {listed!r}")
        row = whole(given[0], "a spot's row", 0, cells.shape[0] - 1)
        col = whole(given[1], "a spot's column", 0, cells.shape[1] - 1)
        if cells[row, col] != FLOOR or [row, col] in spots:
            raise ValueError(f"the spot at row {row}, column {col} must be on free floor")
        spots.append([row, col])
    if not 1 <= len(spots) <= MAX_SPOTS:
        raise ValueError(f"the map needs 1 to {MAX_SPOTS} spots, marked ?, and has {len(spots)}")
    return np.array(spots)


def _names(trucks: Sequence[str], parked: list[str]) -> list[str]:
    named = isinstance(trucks, list | tuple) and all(isinstance(t, str) and t for t in trucks)
    if not named or not 1 <= len(trucks) <= MAX_TRUCKS:
        raise ValueError(f'trucks must list 1 to {MAX_TRUCKS} names, as ["L", "M"], not {trucks!r}')
    for name in trucks:
        if name in parked:
            raise ValueError(f"truck {name} is on the map, so it cannot also be among `trucks`")
        if name == EMPTY or "+" in name or trucks.count(name) > 1:
            raise ValueError(f"a truck's name must be unique, not {EMPTY!r}, and without +: {name}")
    return list(trucks)
