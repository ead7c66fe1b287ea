"""The stag hunts of Yoshida, Dolan and Friston (2008): a sure rabbit alone, or a stag together."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints, frozen
from tomarena.model.checks import number, whole
from tomarena.model.game import State
from tomarena.planning.board import BLOCKED, Board, BoardGame

from .grid import MOVES, Grid
from .maps import FLOOR, WALL, MapSource, read_map

MAZE = ("#.....#", "#.#.#.#", "R.....R", "#.#.#.#", "#.....#")
RABBIT = "R"
LINE_MOVES = {"left": (0, -1), "stay": (0, 0), "right": (0, 1)}
MAX_LINE_CELLS = 100
MAX_MAZE_CELLS = 64
OVER = 2  # the turn of a state in which something has been caught


class Hunt(BoardGame):
    """Two hunters, who are paid as each round ends.

    A state is the number of each piece's cell, and then whose turn it is. The hunter who waits can
    only stay. With simultaneous moves, the turn is always 0.
    """

    features = ("stag", "rabbit")
    levels: range
    rationality: float | None = None

    def __init__(
        self, grid: Grid, pieces: int, simultaneous: bool, rounds: int, discount: float
    ) -> None:
        if not isinstance(simultaneous, bool):
            raise ValueError(f"simultaneous must be true or false, not {simultaneous!r}")
        self.grid, self.places = grid, frozen(np.argwhere(grid.open))
        numbers = np.cumsum(grid.open).reshape(grid.shape) - 1
        passable = grid.ways(self.places)
        lands = self.places[:, None] + passable[..., None] * grid.shifts
        self._leads: Ints = numbers[lands[..., 0], lands[..., 1]]
        self._passable = passable
        self.board = Board(np.where(passable, self._leads, BLOCKED), pieces, simultaneous)
        self._n_turns = 1 if simultaneous else 2
        self._stay = np.array(list(grid.moves)) == "stay"

        self.actions = [list(grid.moves)] * 2
        self.sizes = (*self.board.shape, self._n_turns)
        self.max_steps = whole(rounds, "rounds", 1) * self._n_turns
        self.discount = number(discount, "discount", 0, 1)

    def turns(self, player: int) -> Ints:
        return _at_turn(self.board.cells, player % self._n_turns)

    def legal(self, states: Ints, player: int) -> Bools:
        moving = states[:, -1:] == player % self._n_turns
        return np.where(moving, self._passable[states[:, player - 3]], self._stay)

    def _walk(self, states: Ints, actions: Ints) -> Ints:
        after = states.copy()
        after[:, -3:-1] = self._leads[states[:, -3:-1], actions]
        after[:, -1] = (states[:, -1] + 1) % self._n_turns
        return after

    def prior(self, player: int) -> ta.Prior:
        level = ta.Choice(self.levels)
        return ta.Prior(policy="level_k", level=level, rationality=self.rationality)

    def _scene(self, state: State, prey: list[tuple[str, int]], caption: str) -> ta.Scene:
        rows, cols = self.places.T.tolist()
        sprites = [ta.Sprite(kind, rows[cell], cols[cell]) for kind, cell in prey]
        for player, cell in enumerate(state[-3:-1]):
            sprites.append(ta.Sprite("agent", rows[cell], cols[cell], player=player))
        legend = {WALL: "forest", FLOOR: "grass"}
        return ta.Scene(self.grid.tiles, legend, tuple(sprites), self.grid.moves, caption=caption)

    def _stakes(self, state: State) -> str:
        stag, rabbit = self.weights(self.payoff)
        mover = "both" if self._n_turns == 1 else self.players[state[-1]]
        return f"The stag pays {stag:g} but takes two; a rabbit pays {rabbit:g}. To move: {mover}."


def _at_turn(cells: Ints, turn: int) -> Ints:
    return np.column_stack([cells, np.full(len(cells), turn)])


class LineHunt(Hunt):
    """Endless play on a line. The nearer a hunter is to the rabbit, or both to the stag, the more.

    Args:
        rabbit, stag: their cells, counted from 0.
        start: the cell that both hunters start on; by default each starts anywhere.
        payoff: the weights that environments pay.
    """

    levels = range(1, 5)

    def __init__(
        self,
        cells: int = 16,
        rabbit: int = 3,
        stag: int = 11,
        start: int | None = None,
        simultaneous: bool = False,
        payoff: Mapping[str, float] | None = None,
        rounds: int = 128,
        discount: float = 0.95,
    ) -> None:
        if whole(cells, "cells", 2) > MAX_LINE_CELLS:
            raise ta.TooLarge(
                f"a line of {cells:,} cells is too long; the limit is {MAX_LINE_CELLS}"
            )
        line = Grid(np.full((1, cells), FLOOR), LINE_MOVES)
        super().__init__(line, 2, simultaneous, rounds, discount)
        self._rabbit = whole(rabbit, "rabbit", 0, cells - 1)
        self._stag = whole(stag, "stag", 0, cells - 1)
        self._start = None if start is None else whole(start, "start", 0, cells - 1)
        self.payoff = {"stag": 1, "rabbit": 0.5} if payoff is None else payoff

    def start(self) -> tuple[Ints, Floats]:
        cells = self.board.cells if self._start is None else np.full((1, 2), self._start)
        return _at_turn(cells, 0), np.full(len(cells), 1 / len(cells))

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        return self._walk(states, actions)[:, None], np.ones((len(states), 1))

    def _nearness(self, cells: Ints, player: int) -> Floats:
        squares = [((cells - self._stag) ** 2).sum(1), (cells[:, player] - self._rabbit) ** 2]
        return np.exp(-np.column_stack(squares) / 4)

    def worth(self, player: int) -> Floats:
        return self._nearness(self.board.cells, player)

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        return np.asarray(self._nearness(after[:, :2], player) * (after[:, 2:] == 0))

    def scene(self, state: State) -> ta.Scene:
        prey = [("rabbit", self._rabbit), ("stag", self._stag)]
        return self._scene(state, prey, self._stakes(state))


class MazeHunt(Hunt):
    """A stag flees through a maze, and is caught when both hunters end a round within a step of it.

    The stag is the first piece. It moves by chance as each round opens, as a level-1 planner that
    dreads sharing a cell with both hunters. A catch ends the episode; the stag counts first.

    Args:
        map: `#` is a wall, `.` floor and `R` a rabbit.
        head_start: the hunters start more than this many steps from the stag.
        payoff: the weights that environments pay.
    """

    levels = range(1, 6)
    rationality = 1.6

    def __init__(
        self,
        map: MapSource = MAZE,
        simultaneous: bool = False,
        head_start: int = 4,
        payoff: Mapping[str, float] | None = None,
        rounds: int = 15,
        discount: float = 0.95,
    ) -> None:
        cells = read_map(map, WALL + FLOOR + RABBIT)
        if (count := int((cells != WALL).sum())) > MAX_MAZE_CELLS:
            raise ta.TooLarge(
                f"a maze of {count:,} open cells has {count**3:,} joint states; the limit is "
                f"{MAX_MAZE_CELLS} cells"
            )
        grid = Grid(np.where(cells == RABBIT, FLOOR, cells), MOVES)
        if (grid.region() != grid.open).any():
            raise ValueError("every open cell of the maze must be reachable from every other")
        super().__init__(grid, 3, simultaneous, rounds, discount)
        self.sizes = (*self.board.shape, OVER + 1)
        self.payoff = {"stag": 1, "rabbit": 0.4} if payoff is None else payoff

        self._rabbits = cells[grid.open] == RABBIT
        steps = np.array([grid.distances(place)[grid.open] for place in self.places])
        pieces = self.board.cells
        gaps = steps[pieces[:, :1], pieces[:, 1:]]
        self._cornered = gaps.max(1) <= 1
        self._on_rabbit = self._rabbits[pieces[:, 1:]]
        self._catches = self._cornered | self._on_rabbit.any(1)
        far = gaps.min(1) > whole(head_start, "head_start")
        self._openings = np.flatnonzero(far & ~self._rabbits[pieces].any(1))
        if not len(self._openings):
            raise ValueError(f"the maze is too small for a head_start of {head_start}; lower it")

    @cached_property
    def _flight(self) -> Floats:
        board = self.board
        dread = -1.0 * (board.cells == board.cells[:, :1]).all(1)
        return frozen(board.respond(0, dread, board.uncontrolled).policy)

    def scenery(self) -> Floats:
        return np.concatenate([self._flight[None], self.board.uncontrolled[1:]])

    def _flee(self, states: Ints, fleeing: Bools) -> tuple[Ints, Floats]:
        after = np.repeat(states[:, None], len(self._stay), 1)
        after[..., 0] = self._leads[states[:, 0]]
        flight = self._flight[self.board.position(states[:, :3])]
        return after, np.where(fleeing[:, None], flight, self._stay)

    def start(self) -> tuple[Ints, Floats]:
        count = len(self._openings)
        after, chances = self._flee(self.turns(0)[self._openings], np.ones(count, bool))
        states, which = np.unique(after.reshape(-1, 4), axis=0, return_inverse=True)
        return states, np.bincount(which, chances.ravel()) / count

    def states(self) -> Ints:
        ended = _at_turn(self.board.cells[self._catches], OVER)
        return np.vstack([*(self.turns(turn) for turn in range(self._n_turns)), ended])

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(states[:, 3] == OVER)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        after = self._walk(states, actions)
        after[(after[:, 3] == 0) & self._catches[self.board.position(after[:, :3])], 3] = OVER
        return self._flee(after, after[:, 3] == 0)

    def worth(self, player: int) -> Floats:
        return np.column_stack([self._cornered, self._on_rabbit[:, player]]).astype(np.float64)

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        position, over = self.board.position(after[:, :3]), self.terminal(after)
        stag = over & self._cornered[position]
        rabbit = over & ~stag & self._on_rabbit[position, player]
        return np.column_stack([stag, rabbit]).astype(np.float64)

    def scene(self, state: State) -> ta.Scene:
        prey = [("rabbit", cell) for cell in np.flatnonzero(self._rabbits).tolist()]
        return self._scene(state, [*prey, ("stag", state[0])], self._caption(state))

    def _caption(self, state: State) -> str:
        if state[3] != OVER:
            return self._stakes(state)
        position = self.board.position(np.array(state[:3]))
        if self._cornered[position]:
            return "Together they caught the stag."
        catchers = [self.players[seat] for seat in np.flatnonzero(self._on_rabbit[position])]
        return f"{' and '.join(catchers)} took a rabbit."
