"""Two teammates, of whom one knows where the prize is and can say so only by moving."""

from collections.abc import Sequence
from string import ascii_uppercase

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints, probabilities
from tomarena.model.checks import number
from tomarena.model.game import State

from .grid import MOVES, Grid
from .maps import FLOOR, WALL, MapSource
from .scripts import reachable, read_marked_map

YARD = """
A#B#C
.....
.#.#.
..&..
##@##
"""
STARTS = "@&"
PLACES, PRIZE, STAY = (slice(0, 2), slice(2, 4)), 4, 0


class Signalling(ta.Game):
    """Each player walks to a box and stays there. The team earns for each that picks the prize's.

    Only the scout, player_0, sees the prize; all moves are public. A state is (each one's row and
    column, the prize's box), and a world is that box. Both players have the same features: how
    many of them take a `step` or wait outside a box, and how many have just `found` the prize.

    Args:
        map: `#` is a wall, `.` floor, `@` the scout, `&` its partner, and a capital a box.
        odds: each box's chance of holding the prize, in alphabetical order; by default even.
        prize: what each arrival at the right box earns, where a step costs 1.
    """

    actions = (tuple(MOVES),) * 2
    features = ("step", "found")

    def __init__(
        self,
        map: MapSource = YARD,
        odds: Sequence[float] | None = None,
        prize: float = 20,
        discount: float = 0.99,
    ) -> None:
        ground, marks = read_marked_map(map, STARTS, ascii_uppercase)
        self._starts = [*marks.pop(STARTS[0]), *marks.pop(STARTS[1])]
        if (n := len(marks)) < 2:
            raise ValueError("the map needs at least two boxes, marked by capital letters")
        self.grid, self.worlds, self._boxes = Grid(ground), list(marks), list(marks.values())
        self._box_at = np.full(self.grid.shape, -1)
        self._box_at[*np.transpose(self._boxes)] = range(n)
        self._odds = np.full(n, 1 / n) if odds is None else probabilities(odds, "odds")
        if self._odds.shape != (n,):
            raise ValueError(f"odds needs one probability for each of: {', '.join(self.worlds)}")
        self.sizes = (*self.grid.shape * 2, n)
        self.payoff = {"step": -1, "found": number(prize, "prize")}
        self.discount = number(discount, "discount", 0, 1)
        self.max_steps = 20 + 2 * int(self.grid.open.sum())

    def start(self) -> tuple[Ints, Floats]:
        return np.array([[*self._starts, box] for box in range(len(self.worlds))]), self._odds

    def states(self) -> Ints:
        return reachable(self, self.start()[0])

    def _picked(self, states: Ints) -> Ints:
        """Return the box (N, players) that each has picked, or -1."""
        return np.column_stack([self._box_at[*states[:, place].T] for place in PLACES])

    def legal(self, states: Ints, player: int) -> Bools:
        walking = self._picked(states)[:, [player]] < 0
        ways = self.grid.ways(states[:, PLACES[player]])
        return np.asarray(ways & walking | (np.arange(len(MOVES)) == STAY))

    def terminal(self, states: Ints) -> Bools:
        return np.asarray((self._picked(states) >= 0).all(1))

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        after = states.copy()
        for place, moves in zip(PLACES, actions.T, strict=True):
            after[:, place] = self.grid.move(states[:, place], moves)
        return after[:, None], np.ones((len(states), 1))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        walking = self._picked(states) < 0
        found = walking & (self._picked(after) == states[:, [PRIZE]])
        return np.column_stack([walking.sum(1), found.sum(1)]).astype(np.float64)

    def percepts(self, states: Ints, player: int | None) -> Ints:
        if player == 0:
            return states
        return np.where(np.arange(len(self.sizes)) == PRIZE, ta.HIDDEN, states)

    def world(self, states: Ints) -> Ints:
        return states[:, PRIZE]

    def prior(self, player: int) -> ta.Prior:
        if player == 0:
            return ta.Prior(policy="believer", rationality=2)
        return ta.Prior(policy="mentaliser(horizon=1)", rationality=2, others=self.prior(0))

    def scene(self, state: State) -> ta.Scene:
        boxes = zip(self.worlds, self._boxes, strict=True)
        sprites = (
            *(ta.Sprite("box", row, col, name) for name, (row, col) in boxes),
            ta.Sprite("prize", *self._boxes[state[PRIZE]]),
            *(ta.Sprite("agent", state[2 * p], state[2 * p + 1], player=p) for p in (0, 1)),
        )
        picked = self._picked(np.array([state]))[0, 1]
        news = f" Its partner picks {self.worlds[picked]}." if picked >= 0 else ""
        return ta.Scene(
            self.grid.tiles,
            {WALL: "wall", FLOOR: "floor"},
            sprites,
            self.grid.moves,
            caption=f"Only the scout sees that the prize is in {self.worlds[state[PRIZE]]}.{news}",
        )
