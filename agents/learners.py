"""Actors that learn as they play, and carry what they learn from one episode to the next."""

from collections.abc import Collection, Mapping
from typing import ClassVar, NamedTuple

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, restrict, softmax
from tomarena.model.checks import number
from tomarena.model.game import State
from tomarena.planning.response import own_values


def _logit(minds: ta.Minds, values: Floats, legal: Bools) -> Floats:
    return softmax(np.where(legal, minds.rationality[:, None] * values, -np.inf))


class Experience(NamedTuple):
    values: Mapping[State, Floats]  # (K, A) in each state that it has acted in
    view: ta.View | None = None


class QLearner(ta.Policy):
    """Learns action values from its rewards alone (Watkins 1989), and picks by their logit.

    Args:
        rate: how far each step moves a value towards its target.
        exploration: the chance of a move at random.
        optimism: the value of a move that it has not tried.
    """

    needs: ClassVar[Collection[str]] = ("state", "actions")

    def __init__(self, rate: float = 0.2, exploration: float = 0.05, optimism: float = 0.0) -> None:
        self.rate = number(rate, "rate", 0, 1)
        self.exploration = number(exploration, "exploration", 0, 1)
        self.optimism = number(optimism, "optimism")

    def begin(self, minds: ta.Minds) -> Experience:
        return Experience({})

    def _values(self, minds: ta.Minds, memory: Experience, view: ta.View) -> Floats:
        known = memory.values.get(view.percept)
        return np.full((len(minds), minds.n_actions), self.optimism) if known is None else known

    def probs(self, minds: ta.Minds, memory: Experience) -> Floats:
        view = memory.view
        assert view is not None
        chosen = _logit(minds, self._values(minds, memory, view), view.legal)
        even = restrict(np.ones(minds.n_actions), view.legal)
        return (1 - self.exploration) * chosen + self.exploration * even

    def update(self, minds: ta.Minds, memory: Experience, percept: ta.Percept) -> Experience:
        view, step = percept
        if step is None:
            return Experience(memory.values, view)
        target = minds.desire @ step.features()
        if not step.terminated:
            target += minds.discount * self._values(minds, memory, view)[:, view.legal].max(1)
        values = self._values(minds, memory, step.before).copy()
        values[:, step.action] += self.rate * (target - values[:, step.action])
        return Experience({**memory.values, step.before.percept: values}, view)


class Tally(NamedTuple):
    future: Floats  # (K, S), the discounted value of reaching each state
    counts: tuple[Floats, ...]  # (A,) for each player
    state: int = 0


class FictitiousPlay(ta.Policy):
    """Answers, by a logit, how often each other player has made each move (Brown 1951).

    Where moves have lasting effects, it values the future as if the others then played at random.

    Args:
        forgetting: what each round multiplies the earlier counts by.
    """

    needs: ClassVar[Collection[str]] = ("tables", "state", "actions")

    def __init__(self, forgetting: float = 1.0) -> None:
        self.forgetting = number(forgetting, "forgetting", 0, 1)

    def begin(self, minds: ta.Minds) -> Tally:
        tables = minds.game.tables
        mdp, future = tables.mdp(minds.player), np.empty((len(minds), tables.n_states))
        for discount in np.unique(minds.discount):
            rows = minds.discount == discount
            plans = ta.plan(mdp, minds.desire[rows], soft=False, discount=discount)
            future[rows] = discount * plans.values
        return Tally(future, tuple(map(np.ones, tables.n_actions)))

    def probs(self, minds: ta.Minds, memory: Tally) -> Floats:
        tables, (future, counts, state) = minds.game.tables, memory
        leads = tables.transitions[state * tables.n_joint : (state + 1) * tables.n_joint]
        worth = minds.desire @ tables.features[minds.player][state].T + future @ leads.T
        legal = [mask[state] for mask in tables.legal]
        habits = [restrict(count[None], mask) for count, mask in zip(counts, legal, strict=True)]
        return _logit(minds, own_values(worth, habits, minds.player), legal[minds.player])

    def update(self, minds: ta.Minds, memory: Tally, percept: ta.Percept) -> Tally:
        counts = list(memory.counts)
        if step := percept.step:
            for player, legal in enumerate(minds.game.tables.legal):
                if np.count_nonzero(legal[step.before.index]) > 1:
                    counts[player] = self.forgetting * counts[player]
                    counts[player][step.joint[player]] += 1
        return Tally(memory.future, tuple(counts), percept.view.index)
