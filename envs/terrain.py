"""A slippery world of terrains that an actor may like or dislike."""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy import ndimage

import tomarena as ta
from tomarena.model.arrays import Floats, Ints
from tomarena.model.checks import number, whole
from tomarena.model.game import State

from .grid import Grid
from .maps import FLOOR, WALL, Cells, MapSource, read_map, shape

TERRAINS = {"*": "flowers", "^": "forest", "~": "water", ":": "mud"}
PAYOFF = {"flowers": 1, "water": -1, "mud": -0.5}
START = "@"


class Terrain(ta.Game):
    """One player roams slippery ground, paid by the terrain that it stands on.

    A state is (row, column). There is a feature for each terrain; plain floor has none, which
    makes it the zero that desires are measured from. Walking into a wall goes nowhere.

    Args:
        map: `#` is a wall, `.` floor and `@` a start (by default, any open cell). By default,
            patches of terrain on a map of the given `size`, drawn from `seed`.
        terrains: the feature name of each other character.
        slip: the chance that a move is replaced by a random one.
        payoff: the weights that environments pay, by terrain.
    """

    def __init__(
        self,
        map: MapSource | None = None,
        terrains: Mapping[str, str] = TERRAINS,
        slip: float = 0.1,
        size: int | Sequence[int] = (14, 20),
        payoff: Mapping[str, float] | None = None,
        discount: float = 0.9,
        seed: int = 0,
    ) -> None:
        reserved = WALL + FLOOR + START
        if not isinstance(terrains, Mapping) or not terrains:
            raise ValueError('terrains must name characters, as in {"~": "water"}')
        for character in terrains:
            if not isinstance(character, str) or len(character) != 1 or character in reserved:
                raise ValueError(f"a terrain needs one character but {reserved}, not {character!r}")
        if map is None:
            cells = _patches(shape(size, 2), list(terrains), whole(seed, "seed"))
        else:
            cells = read_map(map, reserved + "".join(terrains))
        self.grid = Grid(np.where(cells == START, FLOOR, cells))
        self._starts = cells == START if START in cells else self.grid.open
        self._legend = {WALL: "wall", FLOOR: "floor", **terrains}

        self.actions = [list(self.grid.moves)]
        self.features = list(dict.fromkeys(terrains.values()))
        self._kind = np.full(cells.shape, -1, np.int16)
        for character, name in terrains.items():
            self._kind[cells == character] = self.features.index(name)
        usual = {name: PAYOFF.get(name, 0) for name in self.features}
        self.payoff = usual if payoff is None else payoff
        self.sizes = self.grid.shape
        self.discount = number(discount, "discount", 0, 1)
        slip, n_moves = number(slip, "slip", 0, 1), len(self.grid.moves)
        self._chances = (1 - slip) * np.eye(n_moves) + slip / n_moves

    def start(self) -> tuple[Ints, Floats]:
        places = np.argwhere(self._starts)
        return places, np.full(len(places), 1 / len(places))

    def states(self) -> Ints:
        return np.argwhere(self.grid.open)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        after = states[:, None] + self.grid.ways(states)[..., None] * self.grid.shifts
        return after, self._chances[actions[:, 0]]

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        one_hot = np.eye(len(self.features) + 1, len(self.features))  # the last row is floor's
        return one_hot.take(self._kind[states[:, 0], states[:, 1]], 0)

    def prior(self, player: int) -> ta.Prior:
        return ta.Prior(policy="soft", desire=ta.Normal(0, 1))

    def scene(self, state: State) -> ta.Scene:
        agent = ta.Sprite("agent", state[0], state[1], player=0)
        return ta.Scene(self.grid.tiles, self._legend, (agent,), self.grid.moves)


def _patches(size: tuple[int, int], characters: list[str], seed: int) -> Cells:
    """Give each terrain the peaks of its own smooth random field; floor keeps the rest."""
    noise = np.random.default_rng(seed).standard_normal((len(characters), *size), np.float32)
    fields = ndimage.gaussian_filter(noise, (0, 1.4, 1.4), mode="wrap")
    fields -= np.quantile(fields, 1 - 0.5 / max(len(characters), 2), (1, 2), keepdims=True)
    return np.where(fields.max(0) >= 0, np.array(characters)[fields.argmax(0)], FLOOR)
