"""Games made from other things: rules for one state at a time, and an MDP's arrays."""

from abc import abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

from . import rules
from .arrays import Bools, Floats, Ints, frozen
from .checks import position
from .game import Game, State
from .mdp import MDP
from .tables import Tables, too_large

MAX_SCALAR_TRANSITIONS = 2_000_000


class ScalarGame(Game):
    """A game written for one state at a time. States and joint actions are tuples of integers.

    Only the states that play can reach are tabulated.
    """

    @abstractmethod
    def initial(self) -> Mapping[State, float]:
        """Return the chance of each opening state."""

    @abstractmethod
    def transition(self, state: State, actions: State) -> Mapping[State, float]:
        """Return the chance of each next state."""

    @abstractmethod
    def gains(self, state: State, actions: State, after: State, player: int) -> Sequence[float]:
        """Return the player's features for one step."""

    def moves(self, state: State, player: int) -> Iterable[int | str]:
        """Return the player's legal actions, by number or name."""
        return range(len(self.actions[player]))

    def over(self, state: State) -> bool:
        return False

    def start(self) -> tuple[Ints, Floats]:
        chances = self._checked(self.initial(), "initial()")
        return np.array([*chances]), np.array([*chances.values()])

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        found = list(map(self._lottery, _tuples(states), _tuples(actions)))
        width = max(map(len, found))
        after, chances = [], []
        for state, lottery in zip(_tuples(states), found, strict=True):
            spare = width - len(lottery)
            after.append([*lottery, *[state] * spare])
            chances.append([*lottery.values(), *[0.0] * spare])
        return np.array(after), np.array(chances)

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        steps = zip(_tuples(states), _tuples(actions), _tuples(after), strict=True)
        rows = [self.gains(*step, player) for step in steps]
        for state, row in zip(_tuples(states), rows, strict=True):
            if not isinstance(row, Sequence | np.ndarray) or len(row) != len(self.features):
                raise ValueError(
                    f"{self.name}.gains must list a number for each of {list(self.features)}; in "
                    f"state {state} it gave {row!r}"
                )
        return np.array(rows)

    def _lottery(self, state: State, actions: State) -> Mapping[State, float]:
        return self._checked(self.transition(state, actions), "transition", state, actions)

    def _checked(self, given: Any, rule: str, *arguments: State) -> Mapping[State, float]:
        if isinstance(given, Mapping) and given and all(map(self._holds, given)):
            return given
        raise ValueError(
            f"{self.name}.{rule}{arguments or ''} gave {given!r}; it must map states to chances, "
            f"as in {{{(0,) * len(self.sizes)}: 1}}, each a tuple within sizes {tuple(self.sizes)}"
        )

    def _holds(self, state: Any) -> bool:
        fits = isinstance(state, tuple) and len(state) == len(self.sizes)
        return fits and all(0 <= value < n for value, n in zip(state, self.sizes, strict=True))

    def legal(self, states: Ints, player: int) -> Bools:
        mask = np.zeros((len(states), len(self.actions[player])), bool)
        for row, state in zip(mask, _tuples(states), strict=True):
            if not self.over(state):
                row[self._numbered_moves(state, player)] = True
        return mask

    def _numbered_moves(self, state: State, player: int) -> list[int]:
        return [position(a, self.actions[player], "action") for a in self.moves(state, player)]

    def terminal(self, states: Ints) -> Bools:
        return np.array([bool(self.over(state)) for state in _tuples(states)])

    def states(self) -> Ints:
        return self._reachable

    @cached_property
    def _reachable(self) -> Ints:
        queue = list(_tuples(rules.openings(self)[0]))
        seen, transitions, seats = set(queue), 0, range(len(self.actions))
        for state in queue:
            if self.over(state):
                continue
            for actions in product(*(self._numbered_moves(state, p) for p in seats)):
                lottery = self._lottery(state, actions)
                fresh = [after for after in lottery if after not in seen and lottery[after]]
                seen.update(fresh)
                queue += fresh
                transitions += len(lottery)
                if transitions > MAX_SCALAR_TRANSITIONS:
                    raise too_large(
                        self,
                        f"at least {len(seen):,} states, past a ScalarGame's limit of "
                        f"{MAX_SCALAR_TRANSITIONS:,} transitions (a batched Game goes further)",
                    )
        return frozen(np.array(queue, np.int64))


def _tuples(rows: Ints) -> Iterable[State]:
    return map(tuple, rows.tolist())


class MDPGame(Game):
    """An MDP as a game of one player, with integer states."""

    def __init__(self, mdp: MDP) -> None:
        self.mdp = mdp
        self.actions = [[str(action) for action in range(mdp.n_actions)]]
        self.features = [f"feature_{j}" for j in range(mdp.n_features)]
        self.sizes = [mdp.n_states]
        self.discount = mdp.discount

    @property
    def name(self) -> str:
        return "the MDP"

    def start(self) -> tuple[Ints, Floats]:
        return np.arange(self.mdp.n_states)[:, None], self.mdp.start

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        matrix = self.mdp.transitions
        rows = states * self.mdp.n_actions + actions
        begin, end = matrix.indptr[rows], matrix.indptr[rows + 1]
        entries = begin + np.arange((end - begin).max())
        chances = matrix.data.take(entries, mode="clip") * (entries < end)
        return matrix.indices.take(entries, mode="clip")[..., None].astype(np.int64), chances

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        features = self.mdp.features
        rows = states[:, 0] if features.ndim == 2 else (states[:, 0], actions[:, 0])
        return features[rows]

    def legal(self, states: Ints, player: int) -> Bools:
        return self.mdp.legal[states[:, 0]]

    def discounted(self, discount: float) -> Game:
        mdp = self.mdp
        return MDPGame(MDP(mdp.transitions, mdp.features, discount, None, mdp.legal, mdp.start))

    def present(self, state: State) -> int:
        return state[0]

    @cached_property
    def tables(self) -> Tables:
        return Tables(self, self.mdp)
