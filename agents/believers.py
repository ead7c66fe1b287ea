"""An actor that plans over its beliefs, and observers of such actors."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats, Ints, probabilities, softmax
from tomarena.model.checks import whole
from tomarena.planning.beliefs import POINTS, POMDP, BeliefPlanner, Beliefs


class Outlooks(NamedTuple):
    """What K minds bring to a match. Minds that agree share a plan, or a belief."""

    planner: BeliefPlanner
    opinions: list[Any]
    opinion_of: Ints  # (K,)
    desire_of: Ints  # (K,)


class Memory(NamedTuple):
    outlooks: Outlooks
    beliefs: Beliefs | None = None


class Believer(ta.Policy):
    """Keeps a belief by Bayes' rule, plans optimally over beliefs, and picks moves by softmax.

    It values what a look would tell it, and expects any other player to move at random. After a
    percept that it thought impossible, it believes the states nearest to those that it expected.
    `BeliefPlanner` describes the options.
    """

    needs = ("tables",)

    def __init__(
        self, horizon: int | None = None, grid: int | None = None, points: int = POINTS
    ) -> None:
        self.horizon = None if horizon is None else whole(horizon, "horizon", 1, 10_000)
        self.grid = None if grid is None else whole(grid, "grid", 1, 10_000)
        self.points = whole(points, "points", 1, 100_000)

    def begin(self, minds: ta.Minds) -> Memory:
        opinions, opinion_of = _opinions(minds)
        wants = np.column_stack([minds.desire, minds.discount])
        wants, desire_of = np.unique(wants, axis=0, return_inverse=True)
        planner = BeliefPlanner(
            POMDP(minds.game, minds.player),
            wants[:, :-1],
            wants[:, -1],
            opinions,
            horizon=self.horizon,
            grid=self.grid,
            points=self.points,
        )
        return Memory(Outlooks(planner, opinions, opinion_of, desire_of))

    def update(self, minds: ta.Minds, memory: Memory, percept: ta.Percept) -> Memory:
        outlooks, beliefs = memory
        problem = outlooks.planner.problem
        if percept.step is None or beliefs is None:
            return Memory(outlooks, problem.opening(problem.sight(percept.view), outlooks.opinions))
        return Memory(outlooks, problem.update(beliefs, percept.step))

    def probs(self, minds: ta.Minds, memory: Memory) -> Floats:
        outlooks, beliefs = memory
        assert beliefs is not None
        q = outlooks.planner.q(beliefs)
        legal = np.isfinite(q[0, 0])
        probs = np.zeros((len(minds), len(legal)))
        if not legal.any():  # by its own rules the game is over
            return probs + 1 / len(legal)
        values = q[outlooks.opinion_of, outlooks.desire_of][:, legal]
        probs[:, legal] = softmax(minds.rationality[:, None] * values)
        return probs

    def reveal(self, minds: ta.Minds, memory: Memory) -> dict[str, Floats]:
        outlooks, beliefs = memory
        if beliefs is None or not minds.game.worlds:
            return {}
        return {"belief": outlooks.planner.problem.over_worlds(beliefs)[outlooks.opinion_of]}

    def key(self, memory: Memory) -> Hashable:
        beliefs = memory.beliefs
        return None if beliefs is None else (beliefs.sight, super().key(beliefs.probs))


def _opinions(minds: ta.Minds) -> tuple[list[Any], Ints]:
    """Return the distinct opening beliefs, and which is each mind's."""
    given = {id(mind.belief): mind.belief for mind in minds}
    numbers: dict[tuple[float, ...] | None, int] = {}
    number_of = {}
    for identity, belief in given.items():
        key = None if belief is None else tuple(probabilities(belief, "belief").ravel().tolist())
        number_of[identity] = numbers.setdefault(key, len(numbers))
    return list(numbers), np.array([number_of[id(mind.belief)] for mind in minds])
