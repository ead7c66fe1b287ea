"""A guard and a runner, whose gains are each other's losses."""

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number
from tomarena.model.game import State

from .grid import DIAGONALS, MOVES, Grid
from .maps import FLOOR, WALL, MapSource, read_map

EXITS = "ABCD"
PURSUER, EVADER = "P", "E"
YARD = """
..A.B..
.#...#.
...P...
.......
...E...
"""


class Pursuit(ta.Game):
    """The evader (player_1) runs for an exit, and the pursuer (player_0) tries to catch it.

    A state is (pursuer's row, column, evader's row, column). Both move at once, and only the
    evader may move diagonally. It is caught if they meet on a cell, an exit included, or swap
    cells. The pursuer must guess, so the evader does best by sometimes heading for one exit and
    taking another.

    For the evader, the features are -1 for `capture`, 1 for leaving by each exit and -1 for each
    move of `delay`. The pursuer's are their negatives, so equal weights make the game zero-sum.

    Args:
        map: `#` is a wall and `.` floor; `P` and `E` are where the pursuer and the evader may
            start, and `A` to `D` are exits.
    """

    max_steps = 30

    def __init__(self, map: MapSource = YARD, discount: float = 0.95) -> None:
        cells = read_map(map, WALL + FLOOR + PURSUER + EVADER + EXITS)
        self._names = [name for name in EXITS if name in cells]
        if not self._names or PURSUER not in cells or EVADER not in cells:
            raise ValueError("the map needs a pursuer P, an evader E and an exit from A to D")
        self._exits = cells[..., None] == np.array(self._names)
        self._starts = np.argwhere(cells == PURSUER), np.argwhere(cells == EVADER)
        self.grid = Grid(np.where(cells == WALL, WALL, FLOOR), MOVES | DIAGONALS)
        self.actions = [list(MOVES), list(self.grid.moves)]
        self.features = ["capture", *(f"exit {name}" for name in self._names), "delay"]
        self.payoff = dict.fromkeys(self.features, 1.0) | {"delay": 0.05}
        self.sizes = self.grid.shape * 2
        self.discount = number(discount, "discount", 0, 1)

    def start(self) -> tuple[Ints, Floats]:
        pursuers, evaders = self._starts
        states = np.array([(*pursuer, *evader) for pursuer in pursuers for evader in evaders])
        return states, np.full(len(states), 1 / len(states))

    def states(self) -> Ints:
        states = super().states()
        return states.compress(self.grid.open[*states.T[:2]] & self.grid.open[*states.T[2:]], 0)

    def legal(self, states: Ints, player: int) -> Bools:
        return self.grid.ways(states[:, 2 * player : 2 * player + 2])[
            :, : len(self.actions[player])
        ]

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        pursuer = self.grid.move(states[:, :2], actions[:, 0])
        evader = self.grid.move(states[:, 2:], actions[:, 1])
        swapped = (pursuer == states[:, 2:]).all(1) & (evader == states[:, :2]).all(1)
        after = np.hstack([pursuer, np.where(swapped[:, None], pursuer, evader)])
        return after[:, None], np.ones((len(states), 1))

    def _endings(self, states: Ints) -> Bools:
        """Return whether the evader is caught, and whether it has left by each exit."""
        caught = (states[:, :2] == states[:, 2:]).all(1)[:, None]
        return np.hstack([caught, self._exits[*states.T[2:]] & ~caught])

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(self._endings(states).any(1))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        features = np.column_stack([self._endings(after), np.ones(len(after))])
        features[:, [0, -1]] *= -1
        return features if player else -features

    def prior(self, player: int) -> ta.Prior:
        exits = dict.fromkeys(self.features[1:-1], ta.Uniform(0.2, 2))
        return ta.Prior(policy="maximin(noise=0.1)", desire={**self.payoff, **exits})

    def scene(self, state: State) -> ta.Scene:
        places = np.argwhere(self._exits).tolist()
        exits = [ta.Sprite("goal", row, col, self._names[k]) for row, col, k in places]
        agents = [ta.Sprite("agent", state[2 * p], state[2 * p + 1], player=p) for p in (0, 1)]
        captions = ["Caught!", *(f"Escaped by exit {name}!" for name in self._names)]
        (endings,) = self._endings(np.array([state]))
        return ta.Scene(
            self.grid.tiles,
            {WALL: "wall", FLOOR: "floor"},
            (*exits, *agents),
            self.grid.moves,
            caption=captions[endings.argmax()] if endings.any() else "player_0 chases player_1",
        )
