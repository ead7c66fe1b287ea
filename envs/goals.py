"""A maze with candidate goals (after Baker, Saxe and Tenenbaum 2009)."""

from collections.abc import Mapping, Sequence
from string import ascii_letters, digits

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number, whole
from tomarena.model.game import State

from .grid import DIAGONALS, MOVES, Grid
from .maps import FLOOR, WALL, MapSource, maze, read_map, shape

STARTS = "@S"
NAMES = (ascii_letters.swapcase() + digits).replace("S", "")
STAY = 0


class Goals(ta.Game):
    """One player walks through a maze to a goal of its choice.

    A state is (row, column, done). Walls make moves illegal, and staying on a goal takes it and
    ends the episode. An actor with a goal pays for each step and never takes another goal.

    Args:
        map: `#` is a wall, `.` floor, `S` or `@` a start, and any other letter or digit a goal;
            or a Moving AI `.map` file. By default, a maze of the given `size`.
        goals: how many to place where the map has none, or their (row, column) by name.
        start: (row, column); by default the map's, or else a random cell.
        diagonal: whether to allow eight directions, a diagonal step being sqrt(2) long.
        seed: draws whatever was not given.
    """

    def __init__(
        self,
        map: MapSource | None = None,
        goals: int | Mapping[str, Sequence[int]] | None = None,
        start: Sequence[int] | None = None,
        size: int | Sequence[int] = (15, 21),
        diagonal: bool = False,
        discount: float = 0.999,
        seed: int = 0,
    ) -> None:
        rng = np.random.default_rng(whole(seed, "seed"))
        drawn = map is None
        cells = maze(*shape(size, 5), rng) if drawn else read_map(map or "", "#." + STARTS + NAMES)
        grid = self.grid = Grid(
            np.where(cells == WALL, WALL, FLOOR), MOVES | DIAGONALS if diagonal else MOVES
        )

        marked = np.argwhere(np.isin(cells, list(STARTS)))
        if start is not None:
            self._starts = np.array([self._place(start, "start")])
        else:
            self._starts = marked if len(marked) else rng.choice(np.argwhere(grid.region()), 1)
        walks = grid.distances(self._starts[0])
        self._region = np.isfinite(walks)

        lettered = {str(c): np.argwhere(cells == c) for c in np.unique(cells) if c in NAMES}
        if isinstance(goals, Mapping):
            spots = {str(name): [self._place(at, f"goal {name}")] for name, at in goals.items()}
        elif goals is None and lettered:
            spots = {name: list(places) for name, places in lettered.items()}
        else:
            count = whole(4 if goals is None else goals, "goals", 1, len(NAMES))
            spots = {
                name: [at] for name, at in zip(NAMES, _scatter(walks, count, rng), strict=False)
            }
        self._mark(spots)

        self.actions = [list(grid.moves)]
        self.features = ["step", *(f"take {name}" for name in self.goals)]
        self.payoff = {"step": -1}
        self.sizes = (*grid.shape, 2)
        self.discount = number(discount, "discount", 0, 1)
        self.max_steps = 50 + 10 * int(walks[self._region].max())

    def _place(self, given: Sequence[int], name: str) -> Ints:
        if not isinstance(given, Sequence | np.ndarray) or len(given) != 2:
            raise ValueError(f"{name} must be (row, column), not {given!r}")
        row = whole(given[0], f"the row of {name}", 0, self.grid.shape[0] - 1)
        col = whole(given[1], f"the column of {name}", 0, self.grid.shape[1] - 1)
        if not self.grid.open[row, col]:
            raise ValueError(f"{name} is in a wall, at row {row}, column {col}")
        return np.array([row, col])

    def _mark(self, spots: Mapping[str, Sequence[Ints]]) -> None:
        if not spots:
            raise ValueError("goals must name at least one goal")
        self.goals = list(spots)
        self._goal_at = np.full(self.grid.shape, -1, np.int16)
        sprites = []
        for goal, (name, places) in enumerate(spots.items()):
            for row, col in np.array(places).tolist():
                if self._goal_at[row, col] >= 0:
                    raise ValueError(f"goal {name} shares row {row}, column {col} with another")
                self._goal_at[row, col] = goal
                sprites.append(ta.Sprite("goal", row, col, name))
        self._sprites = tuple(sprites)
        ends = [(f"goal {s.label}", s.row, s.col) for s in sprites]
        for name, row, col in ends + [("a start", int(i), int(j)) for i, j in self._starts]:
            if not self._region[row, col]:
                raise ValueError(
                    f"{name}, at row {row}, column {col}, is walled off from the start"
                )

    def start(self) -> tuple[Ints, Floats]:
        return _with_done(self._starts, 0), np.full(len(self._starts), 1 / len(self._starts))

    def states(self) -> Ints:
        walking, done = np.argwhere(self._region), np.argwhere(self._goal_at >= 0)
        return np.concatenate([_with_done(walking, 0), _with_done(done, 1)])

    def legal(self, states: Ints, player: int) -> Bools:
        return self.grid.ways(states)

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(states[:, 2] == 1)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        done = (actions[:, 0] == STAY) & (self._goal_at[states[:, 0], states[:, 1]] >= 0)
        after = np.column_stack([self.grid.move(states[:, :2], actions[:, 0]), done])
        return after[:, None], np.ones((len(states), 1))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        features = np.zeros((len(states), len(self.features)))
        features[:, 0] = np.maximum(np.hypot(*self.grid.shifts.T), 1)[actions[:, 0]]
        (done,) = after[:, 2].nonzero()
        features[done, 1 + self._goal_at[after[done, 0], after[done, 1]]] = 1
        return features

    def goal_desire(self, goal: int, player: int) -> Floats:
        # Taking another goal is worse than any walk on this map.
        weights = np.full(len(self.features), -10.0 * self.max_steps)
        weights[[0, 1 + goal]] = -1, 0
        return weights

    def prior(self, player: int) -> ta.Prior:
        return ta.Prior(policy="boltzmann", goal="any", rationality=ta.Choice([0.5, 1, 2, 4]))

    def scene(self, state: State) -> ta.Scene:
        agent = ta.Sprite("agent", state[0], state[1], player=0)
        legend = {WALL: "wall", FLOOR: "floor"}
        return ta.Scene(self.grid.tiles, legend, (*self._sprites, agent), self.grid.moves)


def _with_done(places: Ints, done: int) -> Ints:
    return np.column_stack([places, np.full(len(places), done)])


def _scatter(walks: Floats, count: int, rng: np.random.Generator) -> list[Ints]:
    """Place goals far from the start and apart from each other, so that each is worth telling."""
    places = np.argwhere(np.isfinite(walks) & (walks > 0))
    if len(places) < count:
        raise ValueError(f"the map has room for {len(places)} goals, not {count}")
    room = walks[tuple(places.T)]
    chosen = []
    for _ in range(count):
        chosen.append(np.asarray(rng.choice(places[room >= 0.8 * room.max()])))
        room = np.minimum(room, 1.5 * abs(places - chosen[-1]).sum(1))
    return sorted(chosen, key=lambda place: place[::-1].tolist())
