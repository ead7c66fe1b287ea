"""An actor that plans over its beliefs, and observers of such actors."""

import copy
from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import tomarena as ta
from tomarena.inference.beliefs.space import BeliefSpace
from tomarena.inference.entropy.online import OnlineMaxCausal
from tomarena.model.arrays import Floats, Ints, probabilities, softmax
from tomarena.model.checks import number, whole
from tomarena.model.prior import MAX_SUPPORT
from tomarena.planning.beliefs import POINTS, POMDP, BeliefPlanner, Beliefs

from .bayesian import Bayesian, Exact, SequentialMonteCarlo

DRAWS = 512


class Outlooks(NamedTuple):
    """What K minds bring to a match. Minds that agree share a plan, or a belief."""

    planner: BeliefPlanner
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
        return Memory(Outlooks(planner, opinion_of, desire_of))

    def update(self, minds: ta.Minds, memory: Memory, percept: ta.Percept) -> Memory:
        outlooks, beliefs = memory
        problem = outlooks.planner.problem
        if percept.step is None or beliefs is None:
            return Memory(outlooks, outlooks.planner.opening(problem.sight(percept.view)))
        return Memory(outlooks, problem.update(beliefs, percept.step))

    def probs(self, minds: ta.Minds, memory: Memory) -> Floats:
        outlooks, beliefs = memory
        assert beliefs is not None
        q = outlooks.planner.q(beliefs)
        legal = np.isfinite(q[0, 0])
        probs = np.zeros((len(legal), len(minds)))  # minds innermost, which is several times faster
        if not legal.any():  # by its own rules the game is over
            return probs.T + 1 / len(legal)
        rows = outlooks.opinion_of * q.shape[1] + outlooks.desire_of
        values = q.reshape(-1, len(legal)).T[legal].take(rows, 1)
        probs[legal] = softmax((minds.rationality * values).T).T
        return probs.T

    def reveal(self, minds: ta.Minds, memory: Memory) -> dict[str, Floats]:
        outlooks, beliefs = memory
        if beliefs is None or not minds.game.worlds:
            return {}
        held = outlooks.planner.problem.over_worlds(beliefs)
        return {"belief": held.T.take(outlooks.opinion_of, 1).T}  # minds innermost, as in `probs`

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


class TrueBelief(Bayesian):
    """A shortcut: Bayes' rule over minds that are taken to know the truth, and the true rules.

    Args:
        hindsight: whether to keep each episode, so that past moments can be judged again.
    """

    def __init__(self, hindsight: bool = False) -> None:
        self.remembers = hindsight

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if briefing.game.fully_observed:
            return "something hidden from the actor, and this game hides nothing"
        return super().lacks(briefing)

    def start(self, briefing: ta.Briefing) -> None:
        real = briefing.game
        seat = None if briefing.seat is None else real.seat(briefing.seat)
        game = copy.copy(real)
        vars(game)["percepts"] = partial(_all_seeing, real, seat)
        prior = _undeceived(briefing.prior)
        self.inner = Exact(self.remembers) if prior.size <= MAX_SUPPORT else SequentialMonteCarlo()
        self.inner.start(replace(briefing, game=game, prior=prior))
        self.filter = self.inner.filter

    def hindsight(self) -> Sequence[ta.Estimate] | None:
        return self.inner.hindsight()


def _undeceived(given: Any) -> Any:
    """Return a prior, or a choice of them, without beliefs or games of its own at any depth."""
    if isinstance(given, ta.Choice):
        return ta.Choice(map(_undeceived, given.options), given.probs)
    if not isinstance(given, ta.Prior):
        return given
    kinds = (
        kind | {"belief": None, "game": None, "others": _undeceived(kind.get("others"))}
        for kind in given.kinds.options
    )
    return ta.Prior.mixture((ta.Prior(**kind) for kind in kinds), given.kinds.probs)


def _all_seeing(game: ta.Game, seat: int | None, states: Ints, player: int | None) -> Ints:
    """Show the players everything, and the observer no more than before."""
    return game.percepts(states, player) if player in (None, seat) else states


class PomdpIRL(ta.Observer):
    """Follows the actor's belief, and runs online maximum causal entropy IRL over beliefs.

    The actor is taken to open with the published prior's mean belief. As in `maxcausal`, the
    desire reported is its product with rationality.

    Args:
        spread: the standard deviation of a prior around 0. By default the prior is a Gaussian
            with the published one's mean and spread.
        points: how many beliefs to sample, if too many can be reached.
    """

    needs = ("tables", "actions")

    def __init__(self, spread: float | None = None, points: int = POINTS) -> None:
        self.spread = None if spread is None else number(spread, "spread", 1e-9)
        self.points = whole(points, "points", 1, 100_000)

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if briefing.game.fully_observed:
            return "something hidden from the actor, and this game hides nothing; use maxcausal"
        if lack := briefing.lacks(self.needs):
            return lack
        if briefing.lens.lossy or _sights(briefing, POMDP(briefing.game, briefing.player)) is None:
            return "the actor's percepts, which this viewpoint does not show"
        return None

    def start(self, briefing: ta.Briefing) -> None:
        game, player = briefing.game, briefing.player
        problem = POMDP(game, player)
        minds, shares = _typical(briefing)
        self.sights = _sights(briefing, problem) or {}
        self.space = BeliefSpace(problem, _mean_belief(minds, shares), self.points)
        desires = minds.desire * minds.rationality[:, None]
        mean = shares @ desires
        variances = np.maximum(shares @ (desires - mean) ** 2, (mean / 4) ** 2)
        prior = ta.Gaussian(mean, np.diag(np.where(variances > 0, variances, 1)))
        self.fit = OnlineMaxCausal(self.space.mdp, self.spread or prior)
        self.surprises = 0

    def begin(self, game: ta.Game) -> None:
        self.beliefs: Beliefs | None = None

    def _hold(self, beliefs: Beliefs) -> None:
        self.beliefs, self.state = beliefs, self.space.state(beliefs)
        self.surprises += int(beliefs.surprised[0])

    def predict(self, view: ta.View) -> Floats:
        if self.beliefs is None:
            self._hold(self.space.opening(self.sights[view.percept]))
        return view.legal / view.legal.sum() if self.state is None else self.fit.predict(self.state)

    def observe(self, step: ta.Step) -> None:
        assert self.beliefs is not None
        if self.state is not None and not step.before.forced:
            self.fit.observe(self.state, step.action)
        sight = self.sights[step.after.percept]
        self._hold(self.space.problem.after(self.beliefs, step.seen, sight))

    def estimate(self) -> ta.Estimate:
        fitted, problem = self.fit.estimate(), self.space.problem
        held = self.beliefs if problem.game.worlds else None
        return ta.Estimate(
            desire=fitted.desire,
            belief=problem.over_worlds(held)[0] if held else None,
            notes=[*fitted.notes, *self.space.notes(self.surprises)],
        )


def _sights(briefing: ta.Briefing, problem: POMDP) -> dict[tuple[int, ...], int] | None:
    """Return the actor's sight for each of the observer's percepts, if those decide it."""
    game = briefing.game
    seat = None if briefing.seat is None else game.seat(briefing.seat)
    percepts = map(tuple, game.percepts(game.tables.states, seat).tolist())
    pairs = set(zip(percepts, problem.sights.tolist(), strict=True))
    return sights if len(sights := dict(pairs)) == len(pairs) else None


def _typical(briefing: ta.Briefing) -> tuple[ta.Minds, Floats]:
    """Return minds that stand for the prior, and their shares."""
    prior = briefing.prior
    if prior.size <= MAX_SUPPORT:
        minds, shares = prior.support()
    else:
        minds, shares = prior.sample(briefing.rng, DRAWS), np.full(DRAWS, 1 / DRAWS)
    return ta.Minds(briefing.game, briefing.player, minds), shares


def _mean_belief(minds: ta.Minds, shares: Floats) -> Floats | None:
    opinions, opinion_of = _opinions(minds)
    if opinions == [None]:
        return None
    game = minds.game
    odds = np.bincount(game.world(game.tables.states), game.tables.start, len(game.worlds))
    beliefs = np.array([odds if each is None else each for each in opinions])
    return np.asarray(np.bincount(opinion_of, shares) @ beliefs)
