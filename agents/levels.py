"""Actors that reason about the others to the depth of their mind's `level`."""

from collections.abc import Collection
from dataclasses import replace
from typing import ClassVar, NamedTuple

import numpy as np

import tomarena as ta
from tomarena.inference.bayesian.trackers import log_chance
from tomarena.inference.levels.planners import FORGETTING
from tomarena.model.arrays import Floats, Ints, softmax
from tomarena.model.checks import number
from tomarena.planning.levels import Ladder, Premises
from tomarena.planning.repeated import Stage

WATCHING = ("tables", "state", "actions")
SHARPNESS = 3.0


class LevelK(ta.Stationary):
    """Level 0 moves at random, and level k plans against others at level k - 1.

    After Yoshida, Dolan and Friston (2008). It takes the others to want the game's payoff, unless
    its mind knows its `peers`.
    """

    def table(self, minds: ta.Minds) -> Floats:
        return np.array([rung.policy for rung in Ladder(minds.game).rungs(minds.player, minds)])


class Lessons(NamedTuple):
    stage: Stage
    rationality: Floats
    counts: Floats
    state: int = 0


class Learner(ta.Policy):
    """Level 0 answers the others' recent frequencies, and level k answers learners of level k - 1.

    It looks no further than the present round, which suits repeated games. A mind that sets no
    rationality gets 3, divided by the standard deviation of its payoffs.

    Args:
        memory: what each round multiplies the weight of earlier ones by.
    """

    needs: ClassVar[Collection[str]] = WATCHING

    def __init__(self, memory: float = 0.8) -> None:
        self.memory = number(memory, "memory", 0, 1)

    def begin(self, minds: ta.Minds) -> Lessons:
        stage = Stage(minds.game)
        unset = [mind.rationality is None for mind in minds]
        rationality = np.where(unset, SHARPNESS * stage.unit(minds.player), minds.rationality)
        return Lessons(stage, rationality, stage.opening(1))

    def probs(self, minds: ta.Minds, memory: Lessons) -> Floats:
        stage, rationality, counts, state = memory
        shared, depth = counts.repeat(len(minds), 0), int(minds.level.max())
        prospects = stage.prospects(shared, rationality, depth, state, minds.player)
        expected = prospects[np.arange(len(minds)), minds.level, : minds.n_actions]
        gains = np.einsum("kad,kd,k->ka", expected, minds.desire, rationality)
        legal = stage.legal[state, minds.player, : minds.n_actions]
        return softmax(np.where(legal, gains, -np.inf))

    def update(self, minds: ta.Minds, memory: Lessons, percept: ta.Percept) -> Lessons:
        stage, rationality, counts, _ = memory
        if step := percept.step:
            kept = np.array([self.memory])
            counts = stage.tally(counts, kept, step.before.index, step.joint)
        return Lessons(stage, rationality, counts, percept.view.index)


class Reading(NamedTuple):
    theirs: dict[int, list[list[Floats]]]  # by other player, mind and level from 1
    own: list[list[Floats]]  # by mind and level from 1
    scores: Floats  # (K, highest level)
    levels: Ints
    state: int = 0


class Adaptive(ta.Policy):
    """The paper's inferring agent: it plays one level above the likeliest level of the others.

    Its mind's `level` is its type, the highest level that it credits them with. It opens at level
    1. Put it in a prior beside `level_k` to tell players who adapt from players who do not.

    Args:
        forgetting: what each move multiplies the evidence of earlier ones by.
    """

    needs: ClassVar[Collection[str]] = WATCHING

    def __init__(self, forgetting: float = FORGETTING) -> None:
        self.forgetting = number(forgetting, "forgetting", 0, 1)

    def begin(self, minds: ta.Minds) -> Reading:
        ladder, top = Ladder(minds.game), max(int(minds.level.max()), 1)
        own = [
            [rung.policy for rung in ladder.rungs(minds.player, _climbing(mind, top + 1))]
            for mind in minds
        ]
        theirs = {
            seat: [
                [ladder.imagined(seat, level, given).policy for level in range(1, top + 1)]
                for given in Premises.of(minds)
            ]
            for seat in range(len(minds.game.players))
            if seat != minds.player
        }
        return Reading(theirs, own, np.zeros((len(minds), top)), np.ones(len(minds), np.int64))

    def probs(self, minds: ta.Minds, memory: Reading) -> Floats:
        pairs = zip(memory.own, memory.levels, strict=True)
        return np.array([policies[level - 1][memory.state] for policies, level in pairs])

    def update(self, minds: ta.Minds, memory: Reading, percept: ta.Percept) -> Reading:
        scores, levels, step = memory.scores, memory.levels, percept.step
        for seat, tables in memory.theirs.items():
            if step and minds.game.tables.legal[seat][step.before.index].sum() > 1:
                move = step.before.index, step.joint[seat]
                chances = np.array([[policy[move] for policy in row] for row in tables])
                scores = self.forgetting * scores + log_chance(chances)
                credited = np.arange(scores.shape[1]) < minds.level[:, None]
                levels = np.where(credited, scores, -np.inf).argmax(1) + 1 + (minds.level > 0)
        return memory._replace(scores=scores, levels=levels, state=percept.view.index)


def _climbing(mind: ta.Mind, top: int) -> list[ta.Mind]:
    return [replace(mind, level=level) for level in range(1, top + 1)]
