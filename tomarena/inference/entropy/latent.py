"""Maximum causal entropy IRL where moves are hidden (Bogert et al. 2016; Suresh and Doshi 2022).

It climbs the exact likelihood of the readings. A forward and a backward pass give the expected
counts, whose score is that likelihood's gradient. The information is theirs less the variance of
the score over the hidden moves (Louis 1982).
"""

from dataclasses import dataclass, replace

import numpy as np

from ...model.arrays import Floats
from ...model.estimate import Estimate, Gaussian
from ...planning.evaluation import Endless
from ...planning.plan import Plan, plan
from ..bayesian.chain import GUESSED
from ..bayesian.passes import Packed, smooth
from ..bayesian.trellis import Trellis
from ..climbing import Point, climb
from .posterior import WEAK, Ascent, Coordinates

FLOOR = 1e-100  # under each move's chance, so that every path can still be weighed
NEAR = 1.0  # the squared standard deviations within which Newton's method takes over from EM
OPENING_STEPS = 20


@dataclass(frozen=True)
class Guess(Point):
    """A point with its plan, the slopes (S, A, d) of its log-policy, and the information lost."""

    plan: Plan
    scores: Floats
    missing: Floats

    def complete(self) -> "Guess":
        """Return the point as EM sees it, which takes the expected counts to be real."""
        information = self.information + self.missing
        return replace(self, information=information, missing=0 * self.missing)


class Marginal:
    """The likelihood of a trellis, as a function of a soft actor's desire."""

    def __init__(self, trellis: Trellis, prior: Gaussian | float | None) -> None:
        self.trellis, self.mdp = trellis, trellis.chain.tables.mdp(trellis.chain.player)
        self.space = Coordinates(self.mdp, prior)

    def origin(self) -> Floats:
        """Return the prior's mean or, if values are unbounded there, a point where they are not."""
        return Ascent(self.mdp, self.space, np.zeros(self.mdp.legal.shape)).tangent.z

    def face_value(self, packed: Packed, counts: Floats) -> Floats:
        """Return the fit to the moves that the readings suggest, whatever the desire.

        A desire that all but forbids the moves puts them down to the sensor, and so feels no pull
        from them. A climb from here avoids that plateau.
        """
        legal = self.mdp.legal
        aimless, scores = legal / legal.sum(1, keepdims=True).clip(1), np.zeros((*legal.shape, 0))
        hidden = smooth(self.trellis.chain.links, packed, aimless, scores)[1]
        ascent = Ascent(self.mdp, self.space, (hidden + counts) * legal)
        ascent.climb(NEAR, OPENING_STEPS)
        return ascent.tangent.z

    def at(self, z: Floats, near: Guess | None, packed: Packed, counts: Floats) -> Guess | None:
        """Score the stretches and the counts of sure moves; None if values are unbounded."""
        space, start = self.space, near.plan.values if near else None
        try:
            planned = plan(self.mdp, space.centre + space.axes @ z, tol=1e-10, start=start)
            slopes = planned.q_gradient(planned.value_gradient(1e-9)) @ space.axes
        except Endless:
            return None
        policy = np.maximum(planned.policy, FLOOR)
        scores = slopes - policy[:, None] @ slopes
        total, hidden, spread = smooth(self.trellis.chain.links, packed, policy, scores)
        if total == -np.inf:
            return None
        moves = hidden + counts
        seen = np.flatnonzero(moves.any(1))
        rows = scores[seen].reshape(-1, len(z))
        expected = moves[seen].sum(1, keepdims=True) * policy[seen]
        missing = rows.T * hidden[seen].ravel() @ rows + (spread + spread.T) / 2
        information = rows.T * expected.ravel() @ rows - missing
        # A move that only the floor allowed is charged its true chance, as in the gradient.
        floored = np.where(planned.policy < FLOOR, hidden, 0)
        total += float(planned.log_likelihood(counts + floored) - floored.sum() * np.log(FLOOR))
        gradient = moves[seen].ravel() @ rows
        return Guess(z, total, gradient, information, space.flat, planned, scores, missing)

    def estimate(self, top: Guess, notes: list[str]) -> Estimate:
        if self.trellis.guessed:
            notes = [*notes, GUESSED]
        return self.space.estimate(top.z, top.root, notes)


def fit(trellis: Trellis, prior: Gaussian | float | None = WEAK) -> Estimate:
    """Return the most probable desire, with error bars that allow for what was not seen."""
    marginal, packed = Marginal(trellis, prior), trellis.packed()

    def at(z: Floats, near: Guess | None) -> Guess | None:
        return marginal.at(z, near, packed, trellis.counts)

    def em(z: Floats, near: Guess | None) -> Guess | None:
        return (found := at(z, near)) and found.complete()

    # EM's steps are short and sure (Lange 1995), but crawl near the top when much is hidden.
    starts = [em(z, None) for z in (marginal.face_value(packed, trellis.counts), marginal.origin())]
    nears = [climb(em, start, NEAR) for start in starts if start]
    if not nears:
        raise ValueError("the prior's mean desire all but rules the episodes out; weaken it")
    top = max((climb(at, at(near.z, near) or near) for near in nears), key=lambda end: end.height)
    return marginal.estimate(top, top.notes())
