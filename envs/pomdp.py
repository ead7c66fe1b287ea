"""Problems in Cassandra's .POMDP format, and Tiger (Kaelbling, Littman and Cassandra 1998)."""

from pathlib import Path

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats, Ints
from tomarena.model.checks import number
from tomarena.model.game import State

from .pomdp_file import read_pomdp

MACHINE = """
discount: 0.9
states: sound worn
actions: run inspect repair
observations: good faulty
start: 0.8 0.2
T: run
0.9 0.1
0   1
T: inspect identity
T: repair : * : sound 1
O: run
0.9 0.1
0.6 0.4
O: inspect identity
O: repair : * : good 1
R: run : * : * : good 2
R: run : * : * : faulty -4
R: inspect : * : * : * -0.5
R: repair : * : * : * -3
"""

TIGER = """
discount: {discount}
states: left right
actions: listen open-left open-right
observations: left right nothing
T: * uniform
T: listen identity
O: * : * : nothing 1
O: listen
{right} {wrong} 0
{wrong} {right} 0
"""


class Pomdp(ta.Game):
    """Any problem in the .POMDP format; by default, a machine that wears out unseen.

    A state is (hidden state, last observation). The player and spectators see only the second,
    which opens as one past the last observation's number. The worlds are the hidden states.

    Args:
        file: its name, or its text.
        discount: overrides the file's.
    """

    def __init__(self, file: str | Path = MACHINE, discount: float | None = None) -> None:
        problem = self.problem = read_pomdp(file)
        self.actions, self.worlds = [problem.actions], problem.states
        self.features, self.payoff = ["reward"], {"reward": 1}
        self.sizes = len(problem.states), len(problem.observations) + 1
        self.discount = problem.discount if discount is None else number(discount, "discount", 0, 1)
        self._shape = self.sizes[0], len(problem.actions), *self.sizes
        self._codes = np.ravel_multi_index(tuple(problem.outcomes.T), self._shape)
        moves = self._codes // np.prod(self.sizes)
        self._firsts = moves.searchsorted(np.arange(moves[-1] + 2))
        self._width = np.diff(self._firsts).max()

    def start(self) -> tuple[Ints, Floats]:
        hidden = np.arange(self.sizes[0])
        return np.column_stack(
            [hidden, np.full_like(hidden, self.sizes[1] - 1)]
        ), self.problem.start

    def states(self) -> Ints:
        shape = self._shape[2:]
        reached = np.unravel_index(np.unique(self._codes % np.prod(shape)), shape)
        return np.concatenate([self.start()[0], np.column_stack(reached)])

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        moves = states[:, :1] * len(self.actions[0]) + actions
        rows, ends = self._firsts[moves] + np.arange(self._width), self._firsts[moves + 1]
        real, rows = rows < ends, np.minimum(rows, ends - 1)
        return self.problem.outcomes[rows, 2:], self.problem.chances[rows] * real

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        codes = np.ravel_multi_index((states[:, 0], actions[:, 0], *after.T), self._shape)
        rows = self._codes.searchsorted(codes)
        return np.reshape(self.problem.rewards.take(rows, mode="clip"), (-1, 1))

    def percepts(self, states: Ints, player: int | None) -> Ints:
        return np.where([True, False], ta.HIDDEN, states)

    def world(self, states: Ints) -> Ints:
        return states[:, 0]

    def prior(self, player: int) -> ta.Prior:
        """Rationality runs from careless to nearly optimal, whatever the rewards' scale."""
        scale = float(np.ptp(self.problem.rewards)) or 1.0
        return ta.Prior(policy="believer", rationality=ta.Choice([r / scale for r in (3, 30, 300)]))

    def scene(self, state: State) -> ta.Scene:
        seen = [*self.problem.observations, "nothing yet"][state[1]]
        rows = ("", "now"), ("hidden state", self.worlds[state[0]]), ("observation", seen)
        return ta.Scene(table=rows, caption="The player sees only the observation.")


class Tiger(Pomdp):
    """A tiger is behind one door and treasure behind the other, and listening is unreliable.

    Opening a door pays, and the two are then hidden afresh. The worlds are where the tiger is.

    Args:
        accuracy: the chance of hearing the tiger on its true side.
    """

    def __init__(self, accuracy: float = 0.85, discount: float = 0.75) -> None:
        right = number(accuracy, "accuracy", 0, 1)
        discount = number(discount, "discount", 0, 1)
        super().__init__(TIGER.format(discount=discount, right=right, wrong=1 - right))
        self.sizes = 2, 3  # it opens, as it goes on after a door, with nothing heard
        self.worlds = ["tiger left", "tiger right"]
        self.payoff = {"listen": -1, "tiger": -100, "treasure": 10}
        self.features = list(self.payoff)

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        door = actions[:, 0] - 1
        return np.column_stack([door < 0, door == states[:, 0], door == 1 - states[:, 0]]) * 1.0

    def prior(self, player: int) -> ta.Prior:
        fears = ta.Choice([-10, -30, -100, -300, -1000])
        desire = {"listen": ta.Choice([-1, 11]), "tiger": fears, "treasure": 10}
        return ta.Prior(policy="believer", desire=desire)

    def scene(self, state: State) -> ta.Scene:
        side, heard = state
        sprites = (
            ta.Sprite("tiger", 1, 1 + 4 * side),
            ta.Sprite("prize", 1, 5 - 4 * side),
            ta.Sprite("door", 2, 1),
            ta.Sprite("door", 2, 5),
            ta.Sprite("agent", 3, 3, player=0),
        )
        sound = f"A growl seems to come from the {['left', 'right'][heard]}." if heard < 2 else ""
        return ta.Scene(
            ("#######", "#.###.#", "#.###.#", "#.....#", "#######"),
            {"#": "wall", ".": "floor"},
            sprites,
            caption=sound or "The tiger has just been hidden; nothing has been heard.",
            fog={0: ((1, 1), (1, 5))},
        )
