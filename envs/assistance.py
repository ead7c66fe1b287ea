"""One player knows the goal; the other must work it out in time to help or to hinder."""

from string import ascii_uppercase

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number, whole
from tomarena.model.game import State
from tomarena.model.tables import MAX_STATES, too_large

from .grid import MOVES, Grid
from .maps import FLOOR, WALL, Cells, MapSource, read_map, shape

DOOR, STARTS = "+", "01"
WALKER, KEEPER, GRIP = slice(0, 2), slice(2, 4), 4
LOOSE, OPEN, BARRED = range(3)
STAY = 0
CAPTIONS = ("", " and holds one open", " and bars one")


class Assistance(ta.Game):
    """A walker heads for one of the goals behind stiff doors, which a keeper can open or bar.

    The walker is player_0 and the keeper player_1. The keeper works a door by standing in it, so
    it must commit to one before the walker gets there. A state is the walker's row and column,
    the keeper's, and the keeper's grip: none, open or barred. The episode ends at any goal. Both
    players have the walker's features, so a keeper with the default payoff shares its interest.

    Args:
        map: `#` is a wall, `.` floor, `+` a door, `0` and `1` the starts, and a capital a goal.
            By default, a hall of the given `size` with doors to `goals` goals along one side.
        stiff, barred: the chance that a push gets the walker into a doorway.
        seed: draws the hall's doors and the walker's start.
    """

    def __init__(
        self,
        map: MapSource | None = None,
        goals: int = 4,
        size: int | tuple[int, int] = (9, 17),
        stiff: float = 0.2,
        barred: float = 0.05,
        discount: float = 0.999,
        seed: int = 0,
    ) -> None:
        if map is None:
            rng = np.random.default_rng(whole(seed, "seed"))
            cells = _hall(*shape(size, 6), whole(goals, "goals", 1, len(ascii_uppercase)), rng)
        else:
            cells = read_map(map, WALL + FLOOR + DOOR + STARTS + ascii_uppercase)
        grid = self.grid = Grid(np.where(cells == WALL, WALL, FLOOR))
        self._doors = cells == DOOR
        self._entry = np.array([number(stiff, "stiff", 0, 1), 1, number(barred, "barred", 0, 1)])

        self.goals = [name for name in ascii_uppercase if name in cells]
        self._goal_at = np.full(grid.shape, -1)
        for goal, name in enumerate(self.goals):
            self._goal_at[cells == name] = goal
        starts = [np.argwhere(cells == mark) for mark in STARTS]
        if not self.goals or any(len(found) != 1 for found in starts):
            raise ValueError("the map needs one 0, one 1 and at least one goal, a capital letter")
        self._start = np.append(starts, LOOSE)
        walks = grid.distances(self._start[WALKER])
        if cut_off := set(cells[(self._goal_at >= 0) & np.isinf(walks)].tolist()):
            raise ValueError(f"goal {min(cut_off)} is walled off from the walker's start")

        self.actions = [list(MOVES), [*MOVES, "open", "bar"]]
        self.features = ["step", *(f"take {name}" for name in self.goals)]
        self.payoff = {"step": -1}
        self.sizes = (*grid.shape, *grid.shape, 3)
        self.discount = number(discount, "discount", 0, 1)
        self.max_steps = 50 + 5 * int(walks[np.isfinite(walks)].max())

    def start(self) -> tuple[Ints, Floats]:
        return self._start[None], np.ones(1)

    def states(self) -> Ints:
        walker = np.argwhere(self.grid.region(self._start[WALKER]))
        roamed = self.grid.region(self._start[KEEPER])
        keeper = np.argwhere(np.stack([roamed, *[roamed & self._doors] * 2], -1))
        if (count := len(walker) * len(keeper)) > MAX_STATES:
            raise too_large(self, f"{count:,} states (the limit is {MAX_STATES:,})")
        return np.column_stack([walker.repeat(len(keeper), 0), np.tile(keeper, (len(walker), 1))])

    def legal(self, states: Ints, player: int) -> Bools:
        if player == 0:
            return self.grid.ways(states[:, WALKER])
        in_doorway = self._doors[*states[:, KEEPER].T]
        return np.column_stack([self.grid.ways(states[:, KEEPER]), in_doorway, in_doorway])

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(self._goal_at[*states[:, WALKER].T] >= 0)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        walk, work = actions.T
        grips = work >= len(MOVES)
        grip = np.select([grips, work == STAY], [work - len(MOVES) + OPEN, states[:, GRIP]], LOOSE)
        keeper = self.grid.move(states[:, KEEPER], np.where(grips, STAY, work))
        target = self.grid.move(states[:, WALKER], walk)
        pushes = self._doors[*target.T] & (walk != STAY)
        chance = np.where(pushes, self._entry[grip * (target == keeper).all(1)], 1)
        after = [np.column_stack([walker, keeper, grip]) for walker in (target, states[:, WALKER])]
        return np.stack(after, 1), np.column_stack([chance, 1 - chance])

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        taken = self._goal_at[*after[:, WALKER].T][:, None] == np.arange(len(self.goals))
        return np.column_stack([np.ones(len(states)), taken])

    def goal_desire(self, goal: int, player: int) -> Floats:
        wrong = np.arange(len(self.goals)) != goal  # worse than any wait at a door
        return np.append(-1.0, -100.0 * self.max_steps * wrong)

    def prior(self, player: int) -> ta.Prior:
        if player:
            return ta.Prior(policy="random")
        return ta.Prior(policy="boltzmann", goal="any", rationality=ta.Choice([1, 2, 4]))

    def scene(self, state: State) -> ta.Scene:
        sprites = [
            ta.Sprite("goal", row, col, self.goals[self._goal_at[row, col]])
            for row, col in np.argwhere(self._goal_at >= 0).tolist()
        ]
        sprites += [
            ta.Sprite("door", row, col)
            for row, col in np.argwhere(self._doors).tolist()
            if (row, col, OPEN) != state[2:]
        ]
        for player, (row, col) in (1, state[KEEPER]), (0, state[WALKER]):
            sprites.append(ta.Sprite("agent", row, col, player=player))
        caption = f"player_0 seeks a goal; player_1 keeps the stiff doors{CAPTIONS[state[GRIP]]}"
        legend = {WALL: "wall", FLOOR: "floor"}
        return ta.Scene(self.grid.tiles, legend, tuple(sprites), self.grid.moves, caption=caption)


def _hall(rows: int, cols: int, goals: int, rng: np.random.Generator) -> Cells:
    """Draw a hall with a door in each stretch of its top wall, and the walker at the far side."""
    if cols < 2 * goals + 1:
        raise ValueError(f"{goals} goals need a size of at least {2 * goals + 1} columns")
    cells = np.full((rows, cols), WALL)
    cells[3:-1, 1:-1] = FLOOR
    edges = np.linspace(1, cols, goals + 1).astype(int)
    doors = rng.integers(edges[:-1], edges[1:] - 1)
    cells[1, doors], cells[2, doors] = list(ascii_uppercase[:goals]), DOOR
    cells[-2, cols // 2 + rng.integers(-1, 2)], cells[3, cols // 2] = list(STARTS)
    return cells
