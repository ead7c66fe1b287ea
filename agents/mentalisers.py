"""An actor with a theory of mind: it holds a prior over another's mind, which may hold one too."""

import copy
import math
from collections import defaultdict
from collections.abc import Hashable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import tomarena as ta
from tomarena.inference.beliefs.nested import Impression
from tomarena.model.arrays import Floats, Ints, probabilities, restrict, softmax
from tomarena.model.checks import whole
from tomarena.model.crowd import Crowd
from tomarena.planning.beliefs import POMDP
from tomarena.planning.interactive import MAX_KEPT, Lookahead

from .believers import Believer
from .planners import Boltzmann

MAX_DEPTH = 8
MAX_MINDS = 10_000  # at all depths together
EFFORT = 4000
COST_OF_DEPTH = 8  # how many times dearer a move is to foresee in a mind one level deeper


class Theory(NamedTuple):
    """The minds that share a prior over the other and an opening belief, and their plans so far."""

    rows: Ints
    lookahead: Lookahead
    plans: dict[Hashable, Floats]


class Memory(NamedTuple):
    theories: list[Theory]
    impressions: list[Impression]
    view: ta.View | None = None


class Mentaliser(Believer):
    """Infers another player's mind and beliefs, plans against them, and picks moves by softmax.

    The other is player_0, or for player_0 itself player_1. Its mind is drawn from `Mind.others`,
    which may hold mentalisers in turn, and shares this one's game unless it has its own. By
    default it is a planner that wants the game's payoff. Alone in a game, this is a `believer`.

    Args:
        horizon: how many of the other's moves to foresee from its memory, at most. Later moves
            are those of a planner with its desire that knows the state.
        effort: how many joint moves to try in doing so. Each level of minds below the first
            divides it by 8.
    """

    def __init__(self, horizon: int | None = None, effort: int = EFFORT) -> None:
        super().__init__(horizon)
        self.effort = whole(effort, "effort", 0, 1_000_000)

    def begin(self, minds: ta.Minds) -> Any:
        if len(minds.game.players) == 1:
            return super().begin(minds)
        alike = defaultdict(list)
        for row, mind in enumerate(minds):
            belief = None if mind.belief is None else probabilities(mind.belief, "belief").tobytes()
            alike[mind.others, belief].append(row)
        pairs = [self._theory(minds, rows) for rows in alike.values()]
        return Memory([theory for theory, _ in pairs], [impression for _, impression in pairs])

    def _theory(self, minds: ta.Minds, rows: list[int]) -> tuple[Theory, Impression]:
        mind, seat, other = minds[rows[0]], minds.player, int(minds.player == 0)
        game = _opening_as(minds.game, seat, mind.belief)
        prior = mind.others or ta.Prior(policy="boltzmann" if game.fully_observed else "believer")
        depth, _ = nesting(prior)
        possible, chances = prior.on(game, other).support()
        crowd = Crowd(game, other, possible, ta.make_policy)
        horizon = 1 if crowd.stationary else self.horizon or math.inf
        effort = self.effort / COST_OF_DEPTH ** (depth - 1)
        own = ta.Minds(game, seat, [minds[row] for row in rows])
        lookahead = Lookahead(own, other, partial(_knowing, crowd), horizon, effort)
        return Theory(np.array(rows), lookahead, {}), Impression(crowd, chances, seat)

    def update(self, minds: ta.Minds, memory: Any, percept: ta.Percept) -> Any:
        if not isinstance(memory, Memory):
            return super().update(minds, memory, percept)
        impressions = [impression.after(percept) for impression in memory.impressions]
        return Memory(memory.theories, impressions, percept.view)

    def probs(self, minds: ta.Minds, memory: Any) -> Floats:
        if not isinstance(memory, Memory):
            return super().probs(minds, memory)
        assert memory.view is not None
        legal, values = memory.view.legal, np.zeros((len(minds), minds.n_actions))
        if not memory.view.forced:
            for theory, impression in zip(memory.theories, memory.impressions, strict=True):
                values[theory.rows] = _values(theory, impression)
        return softmax(np.where(legal, minds.rationality[:, None] * values, -np.inf))

    def reveal(self, minds: ta.Minds, memory: Any) -> dict[str, Floats]:
        if not isinstance(memory, Memory):
            return super().reveal(minds, memory)
        if memory.view is None:
            return {}
        # A mind that ascribes no belief to the other takes it to believe what it does itself.
        thoughts = [impression.thoughts() for impression in memory.impressions]
        fields = {f: np.empty((len(minds), len(p))) for each in thoughts for f, p in each.items()}
        for theory, each in zip(memory.theories, thoughts, strict=True):
            for field, probs in fields.items():
                probs[theory.rows] = each[field if field in each else "belief"]
        return fields

    def key(self, memory: Any) -> Hashable:
        if not isinstance(memory, Memory):
            return super().key(memory)
        return memory.view and tuple(impression.key for impression in memory.impressions)


def _values(theory: Theory, impression: Impression) -> Floats:
    if impression.key not in theory.plans:
        if len(theory.plans) >= MAX_KEPT:
            theory.plans.clear()
        values = theory.lookahead.values(impression.branches, impression.chances)
        theory.plans[impression.key] = values
    return theory.plans[impression.key]


def nesting(prior: Any, depth: int = 1) -> tuple[int, int]:
    """Return how deep a prior over others goes, and how many minds it holds at all depths."""
    if not isinstance(prior, ta.Prior):
        raise ValueError(f"others must be a ta.Prior, not {prior!r}")
    if depth > MAX_DEPTH:
        raise ta.TooLarge(f"minds may be nested at most {MAX_DEPTH} deep")
    if not prior.finite:
        raise ValueError("a mentaliser's prior over others must be finite; use `choice` only")
    deepest, count = depth, int(prior.size)
    inner = {mind.others for mind in prior.support()[0]} if count <= MAX_MINDS else set()
    for others in inner - {None}:
        below, more = nesting(others, depth + 1)
        deepest, count = max(deepest, below), count + more
        if count > MAX_MINDS:
            break
    if count > MAX_MINDS:
        raise ta.TooLarge(f"a mentaliser can keep at most {MAX_MINDS:,} other minds in mind")
    return deepest, count


def _opening_as(game: ta.Game, seat: int, belief: Any) -> ta.Game:
    """Return the game as it opens for one who has a belief over its worlds."""
    if belief is None:
        return game
    chances = POMDP(game, seat).starts([belief])
    believed = copy.copy(game)
    vars(believed)["start"] = partial(tuple, (game.tables.states[chances.indices], chances.data))
    vars(believed)["states"] = partial(np.asarray, game.tables.states)
    return believed


def _knowing(crowd: Crowd) -> Floats:
    """Return how each mind would play (K, S, A) if it knew the state."""
    minds = crowd.minds
    tables = minds.game.tables
    table = crowd.table() if crowd.stationary else Boltzmann().table(minds)
    for group in crowd.groups:
        if isinstance(group.policy, ta.Stationary) and not crowd.stationary:
            table[group.rows] = group.memory[0]
    return restrict(table, tables.legal[minds.player] | tables.terminal[:, None])
