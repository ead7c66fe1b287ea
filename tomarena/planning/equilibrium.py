"""The logit Markov equilibrium: each player plans softly against the others' policies.

McKelvey and Palfrey (1995, 1998), with each player's own entropy counted in its value, as in
maximum causal entropy. Path following is after Turocy (2005).
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats, finite
from ..model.mdp import checked_discount
from ..model.tables import Tables
from .joint import ahead, average, logit
from .linearised import Linearised

TOLERANCE = 1e-10  # relative to the largest value
SWEEPS, SPELLS, SETTLED = 100, 40, 1e-3
NEWTON_STEPS, SETBACKS, CORRECTIONS = 20, 3, 6
PATH_STEPS = 400
MAX_TRACED = 50_000  # transitions; past this, following a path would take many minutes


class NoEquilibrium(ValueError):
    """The search ended without an equilibrium."""


class Profile:
    """Every player's action values, with the play that they imply.

    Attributes:
        rewards: (S, J) for each player, which count `scale` times.
        q: each player's (S, A), flat and laid end to end.
        policies: (S, A) for each player.
        values: (S,) for each player.
        gap: F(Q) - Q, which is 0 in equilibrium.
    """

    def __init__(
        self,
        tables: Tables,
        rewards: Sequence[Floats],
        discounts: Floats,
        q: Floats,
        scale: float = 1.0,
    ) -> None:
        self.tables, self.rewards, self.discounts = tables, rewards, discounts
        self.q, self.scale = q, scale
        self.policies, self.values = zip(*map(logit, self.split(q), tables.legal), strict=True)
        self._worths = [
            scale * reward + discount * ahead(tables, values)
            for reward, discount, values in zip(rewards, discounts, self.values, strict=True)
        ]
        self.gap = self.expected(self._worths) - q

    def split(self, flat: Floats) -> list[Floats]:
        """Cut an array that is laid out like `q` into each player's (S, A, ...)."""
        parts = np.split(flat, np.cumsum([legal.size for legal in self.tables.legal])[:-1])
        return [part.reshape(self.tables.n_states, -1, *flat.shape[1:]) for part in parts]

    def expected(self, joint: Sequence[Floats]) -> Floats:
        """Average each player's (S, J) over the others' moves, and lay them out like `q`."""
        return np.concatenate([average(self.policies, x, i).ravel() for i, x in enumerate(joint)])

    def moved(self, change: Floats, rescale: float = 0.0) -> "Profile":
        q, scale = self.q + change, self.scale + rescale
        return Profile(self.tables, self.rewards, self.discounts, q, scale)

    @cached_property
    def residual(self) -> float:
        return float(abs(self.gap).max())

    def shift_in_odds(self) -> Floats:
        """Return `gap` less its mean in each state, which is the part that changes play."""
        parts = zip(self.split(self.gap), self.policies, self.tables.legal, strict=True)
        return np.concatenate([(g - np.vecdot(g, p)[:, None]) * ok for g, p, ok in parts], None)

    def within(self, tol: float) -> bool:
        # Values that run away are no equilibrium, however small the gap is beside them.
        return self.residual <= tol * min(1 + abs(self.q).max(), 1e4)

    @cached_property
    def linearised(self) -> Linearised:
        return Linearised(self.tables, self.discounts, self.policies, self._worths)

    def slopes(self) -> list[Floats]:
        """Return how each player's equilibrium Q moves with all desires, (S, A, players * d)."""
        columns = []
        for player, features in enumerate(self.tables.features):
            direct = np.zeros((len(self.q), features.shape[2]))
            self.split(direct)[player][:] = average(self.policies, features, player)
            columns += [self.linearised.solve(column) for column in direct.T]
        return self.split(np.column_stack(columns))


def equilibrium(
    tables: Tables,
    desires: ArrayLike,
    discount: ArrayLike | None = None,
    near: Sequence[Floats] | None = None,
) -> Profile:
    """Return an equilibrium, or raise `NoEquilibrium`. The same input always gives the same one.

    Args:
        desires: (players, d), with rationality multiplied in.
        discount: one, or one for each player; by default the game's.
        near: each player's action values (S, A). Where there are several equilibria, this asks for
            the one that Newton's method finds from there, and for no other.
    """
    rewards, discounts = stakes(tables, desires, discount)
    if near is not None:
        found = _newton(Profile(tables, rewards, discounts, np.concatenate(near, None)))
    else:
        zero = np.zeros(sum(legal.size for legal in tables.legal))
        traceable = tables.transitions.nnz <= MAX_TRACED
        found = _adjust(Profile(tables, rewards, discounts, zero), 3 if traceable else SPELLS)
        if found is None and traceable:
            found = _trace(Profile(tables, rewards, discounts, zero, scale=0))
    if found is None:
        raise NoEquilibrium(
            "no logit equilibrium was reached; smaller desires or a lower discount make one "
            "easier to find, and at discount 1 play that never ends has none"
        )
    return found


def stakes(
    tables: Tables, desires: ArrayLike, discount: ArrayLike | None
) -> tuple[list[Floats], Floats]:
    """Check desires and discounts, and return each player's rewards (S, J) and discount."""
    weights, shape = finite(desires, "desires"), (len(tables.legal), tables.features[0].shape[2])
    if weights.shape != shape:
        raise ValueError(f"desires must have shape {shape}, (players, d), not {weights.shape}")
    given = finite(tables.discount if discount is None else discount, "discount")
    if given.shape not in ((), shape[:1]):
        raise ValueError(f"give one discount, or one for each of {shape[0]} players")
    discounts = np.array([checked_discount(g) for g in np.broadcast_to(given, shape[0]).tolist()])
    return [features @ w for features, w in zip(tables.features, weights, strict=True)], discounts


def _adjust(profile: Profile, spells: int) -> Profile | None:
    """Move part way to everyone's soft best reply, and try Newton's method as the odds settle."""
    rate, settled, last = 0.5, SETTLED, np.inf
    for _ in range(spells):
        net, distance = np.zeros(len(profile.q)), 0.0
        for _ in range(SWEEPS):
            odds = profile.shift_in_odds()
            if (size := abs(odds).max()) < settled:
                if found := _newton(profile):
                    return found
                settled = size / 30  # a bottleneck, which only more sweeps get through
            net, distance = net + odds, distance + float(np.linalg.norm(odds))
            profile = profile.moved(rate * profile.gap)
        if np.linalg.norm(net) < distance / 2 and distance > last / 2:
            rate /= 2  # the players are chasing each other, which shorter steps calm
        last = distance
    return _newton(profile)


def _newton(profile: Profile) -> Profile | None:
    residuals = []
    with suppress(np.linalg.LinAlgError):
        for step in range(NEWTON_STEPS):
            if profile.within(TOLERANCE):
                return profile
            residuals.append(profile.residual)
            if not profile.residual < 1e12 or step - np.argmin(residuals) > SETBACKS:
                break
            profile = profile.moved(profile.linearised.solve(profile.gap, 1e-6))
    return None


def _trace(indifferent: Profile) -> Profile | None:
    """Follow the equilibria from no stakes to full ones, by arc length so as to pass folds."""
    profile = _newton(indifferent)
    if profile is None:
        return None
    heading = np.append(np.zeros(len(profile.q)), 1)
    with suppress(np.linalg.LinAlgError):
        tangent = _tangent(profile, heading)
        length = 0.1 / tangent[-1]
        for _ in range(PATH_STEPS):
            if tangent[-1] > 0 and length * tangent[-1] >= 1 - profile.scale:
                length = (1 - profile.scale) / tangent[-1]
                if end := _newton(profile.moved(length * tangent[:-1], 1 - profile.scale)):
                    return end
            elif later := _correct(profile, tangent, length):
                profile, tangent, length = later, _tangent(later, tangent), 1.5 * length
                continue
            length /= 2
    return None


def _tangent(profile: Profile, heading: Floats) -> Floats:
    """Return the path's unit direction in (q, scale), on the side of `heading`."""
    direction = np.append(profile.linearised.solve(profile.expected(profile.rewards)), 1)
    return np.asarray(direction / np.copysign(np.linalg.norm(direction), direction @ heading))


def _correct(start: Profile, tangent: Floats, length: float) -> Profile | None:
    """Step along the tangent, and return to the path at right angles to it."""
    profile = start.moved(length * tangent[:-1], length * tangent[-1])
    reach = length / 4  # a longer correction may have jumped to another branch
    for _ in range(CORRECTIONS):
        if profile.within(1e-7):
            return profile if 0 < profile.scale < 1 else None
        fix, along = np.append(profile.linearised.solve(profile.gap), 0), _tangent(profile, tangent)
        fix -= along * (fix @ tangent) / (along @ tangent)
        if not np.linalg.norm(fix) <= reach:
            break
        profile, reach = profile.moved(fix[:-1], fix[-1]), reach / 2
    return None
