"""Repeated matrix games."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number
from tomarena.model.game import State
from tomarena.planning.hierarchy import payoff_table

from . import social

HABITS = ("repeat", "stay on a win", "copy", "best reply", "outguess")


class Matrix(ta.Game):
    """Any payoff table, for any number of players, repeated without end.

    The state is the last round's actions; before the first, each is its player's action count.
    Besides the payoff, the features are a taste for each action but the first, and these habits:

    - repeat: play one's own last move.
    - stay on a win: do so after a payoff above the table's mean.
    - copy: play the last move of the others (the share of them who made it).
    - best reply: answer the others' last moves.
    - outguess: answer the others' best replies to the last round.

    Args:
        payoffs: `payoffs[a0][a1]...` lists each player's payoff. For a symmetric game of two,
            the row player's square table is enough.
        actions: names, shared or for each player.
        preferences: replace the habits and tastes with envy and compassion, felt round by round,
            and for two players reciprocity, with the last round standing for everyone's beliefs.
    """

    def __init__(
        self,
        payoffs: ArrayLike = ((4, 0), (3, 3)),
        actions: Sequence[str] | Sequence[Sequence[str]] | None = None,
        discount: float = 0.9,
        preferences: bool = False,
    ) -> None:
        table = payoff_table(payoffs)
        self.table, self._counts = table, np.array(table.shape[:-1])
        self.actions = _named(actions, table.shape[:-1])
        self._tastes = list(dict.fromkeys(name for names in self.actions for name in names[1:]))
        self.features = ["payoff", *HABITS, *(f"play {name}" for name in self._tastes)]
        if preferences:
            self.features = ["payoff", *social.INEQUITY, *["reciprocity"] * (table.ndim == 3)]
            self.numeraire = "payoff"
        self.payoff = {"payoff": 1}
        self.sizes = (self._counts + 1).tolist()
        self.discount = number(discount, "discount", 0, 1)

    def start(self) -> tuple[Ints, Floats]:
        return self._counts[None], np.ones(1)

    def states(self) -> Ints:
        rounds = np.indices(self.table.shape[:-1]).reshape(len(self.players), -1).T
        return np.vstack([rounds, self._counts])

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        return actions[:, None], np.ones((len(states), 1))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        if self.numeraire:
            return self._preferences(states, actions, player)
        own, rows = actions[:, player], np.arange(len(states))
        names = [np.array(names) for names in self.actions]
        last = states % self._counts  # the opening state is masked out below
        others = [other for other in range(len(self.players)) if other != player]
        paid = self.table[..., player]
        replies = np.column_stack([self._best(last, p).argmax(1) for p in range(len(names))])
        repeat = own == last[:, player]
        habits = [
            repeat,
            repeat & (paid[tuple(last.T)] > paid.mean() + 1e-9 * np.ptp(paid)),
            np.mean([names[player][own] == names[o][last[:, o]] for o in others], 0),
            self._best(last, player)[rows, own],
            self._best(replies, player)[rows, own],
        ]
        begun = states[:, :1] < self._counts[0]
        tastes = names[player][own][:, None] == np.array(self._tastes, str)
        return np.column_stack([paid[tuple(actions.T)], np.column_stack(habits) * begun, tastes])

    def _preferences(self, states: Ints, actions: Ints, player: int) -> Floats:
        money = self.table[tuple(actions.T)]
        features = [money[:, player], social.inequity(money, player)]
        if len(self.players) == 2:
            other, last = 1 - player, states % self._counts
            received = self._kindness(other)[last[:, player], last[:, other]]
            given = self._kindness(player)[last[:, other], actions[:, player]]
            features.append(social.reciprocity(received, given) * (states[:, 0] < self._counts[0]))
        return np.column_stack(features)

    def _kindness(self, player: int) -> Floats:
        """Return how kind each of the player's actions (columns) is to each of the other's."""
        options = np.moveaxis(self.table, player, 1)
        return social.kindness(options[..., player], options[..., 1 - player])

    def _best(self, joints: Ints, player: int) -> Bools:
        """Return which of the player's actions best answer the others' part of each joint."""
        by_others = np.moveaxis(self.table[..., player], player, -1)
        options = by_others[tuple(np.delete(joints, player, 1).T)]
        return np.asarray(options == options.max(1, keepdims=True))

    def prior(self, player: int) -> ta.Prior:
        # The unit of payoff is arbitrary, so its weight scales with the table.
        spread = float(self.table[..., player].std()) or 1.0
        desire = dict.fromkeys(self.features, ta.Normal(0, 1))
        amounts = [name for name in ("payoff", *social.INEQUITY) if name in desire]
        desire |= dict.fromkeys(amounts, ta.Normal(0, 1 / spread))
        return ta.Prior(policy="soft", desire=desire)

    def scene(self, state: State) -> ta.Scene:
        begun = state[0] < self._counts[0]
        if len(self.players) == 2:
            rows, cols = self.actions
            cells = [[f"{a:g}, {b:g}" for a, b in row] for row in self.table.tolist()]
            table = (("", *cols), *((name, *row) for name, row in zip(rows, cells, strict=True)))
            marked = (state[0] + 1, state[1] + 1) if begun else None
            return ta.Scene(table=table, marked=marked, caption="rows: player_0, columns: player_1")
        lines = [
            (player, self.actions[p][state[p]], f"{self.table[state][p]:g}")
            if begun
            else (player, "", "")
            for p, player in enumerate(self.players)
        ]
        return ta.Scene(table=(("", "last move", "payoff"), *lines))


def _named(
    given: Sequence[str] | Sequence[Sequence[str]] | None, counts: Sequence[int]
) -> list[list[str]]:
    if given is None:
        return [[f"action_{a}" for a in range(count)] for count in counts]
    if isinstance(given, list | tuple):
        each = [given] * len(counts) if all(isinstance(name, str) for name in given) else given
        if [len(n) if isinstance(n, list | tuple) else None for n in each] == list(counts):
            return [list(names) for names in each]
    raise ValueError(f"actions must name {' by '.join(map(str, counts))} actions, not {given!r}")


class RockPaperScissors(Matrix):
    """Rock, paper, scissors: 1 for a win and -1 for a loss."""

    def __init__(self, discount: float = 0.9) -> None:
        super().__init__(
            [[0, -1, 1], [1, 0, -1], [-1, 1, 0]], ["rock", "paper", "scissors"], discount
        )


class Pennies(Matrix):
    """Matching pennies: player_0 wins 1 on a match, and otherwise loses 1."""

    def __init__(self, discount: float = 0.9) -> None:
        super().__init__([[(1, -1), (-1, 1)], [(-1, 1), (1, -1)]], ["heads", "tails"], discount)


class PrisonersDilemma(Matrix):
    """The prisoner's dilemma: 3 each for cooperating, 1 each for defecting, or 5 against 0."""

    def __init__(self, discount: float = 0.9, preferences: bool = False) -> None:
        super().__init__([[3, 0], [5, 1]], ["cooperate", "defect"], discount, preferences)
