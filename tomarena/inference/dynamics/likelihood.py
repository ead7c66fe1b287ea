"""A soft actor's likelihood, as a function of its desire, rationality and believed dynamics."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats
from ...model.mdp import MDP
from ...planning.evaluation import Endless, evaluate
from ...planning.plan import Plan, plan
from ..climbing import Point
from ..entropy.posterior import Coordinates
from ..entropy.tangent import score
from ..evidence import Episode
from .families import Family


class Task(NamedTuple):
    """Counted moves (S, A), and the desire behind them; a known one has no spread."""

    space: Coordinates
    counts: Floats


@dataclass(frozen=True)
class Account(Point):
    """A point with each task's plan, and the slopes (S, A, n) of the last one's Q."""

    plans: Sequence[Plan]
    slopes: Floats


class Likelihood:
    """The coordinates are the desire's, then log-rationality, then the family's.

    Args:
        rationality: a number, or None for an unknown one whose logarithm is standard normal.
        family: of believed dynamics; None for an actor who knows the real ones.
        witnessed: episodes whose transitions were themselves drawn from the believed dynamics.
    """

    def __init__(
        self,
        mdp: MDP,
        tasks: Sequence[Task],
        rationality: float | None,
        family: Family | None = None,
        discount: float | None = None,
        witnessed: Sequence[Episode] = (),
    ) -> None:
        self.mdp, self.tasks, self.rationality, self.family = mdp, tasks, rationality, family
        self.discount = mdp.discount if discount is None else discount
        self.size = mdp.n_features + 1 + (family.centre.size if family else 0)
        self._witnessed = _tallied(mdp, family, witnessed) if family and witnessed else None

    def at(self, z: Floats, near: Account | None = None) -> Account | None:
        """Return the likelihood near z; None if values are unbounded there."""
        d, mdp, family = self.mdp.n_features, self.mdp, self.family
        if family:
            shares = family.shares(z[d + 1 :])
            mdp = family.believed(shares)
        scale = np.exp(z[d]) if self.rationality is None else self.rationality
        total, gradient, information = 0.0, np.zeros(len(z)), np.zeros((len(z), len(z)))
        plans = []
        for number, (space, counts) in enumerate(self.tasks):
            weights = scale * (space.centre + space.axes @ z[:d])
            start = near.plans[number].values if near else None
            # Each coordinate's direct effect on Q is like one more feature.
            direct = np.empty((*mdp.legal.shape, len(z)))
            direct[..., :d] = mdp.move_features @ (scale * space.axes)
            direct[..., d] = mdp.move_features @ weights * (self.rationality is None)
            try:
                planned = plan(mdp, weights, tol=1e-10, discount=self.discount, start=start)
                if family:
                    later = np.column_stack([part @ planned.values for part in family.candidates])
                    moved = self.discount * family.slopes(shares, later)
                    direct[..., d + 1 :] = moved.reshape(*mdp.legal.shape, -1)
                paid = np.einsum("sa,san->sn", planned.policy, direct)
                values = evaluate(mdp, planned.policy, paid, self.discount, tol=1e-9)
            except Endless:
                return None
            slopes, seen = direct + self.discount * mdp.ahead(values), counts.any(1)
            pull, hold = score(counts[seen], planned.policy[seen], slopes[seen])
            total += float(planned.log_likelihood(counts))
            gradient, information = gradient + pull, information + hold
            plans.append(planned)
        if family and self._witnessed:
            rows, chances, repeats = self._witnessed
            mixed = (shares[family.groups[rows]] * chances).sum(1)
            scores = family.slopes(shares, chances, rows) / mixed[:, None]
            total += repeats @ np.log(mixed)
            gradient[d + 1 :] += repeats @ scores
            information[d + 1 :, d + 1 :] += scores.T * repeats @ scores
        flat = self.tasks[0].space.flat
        return Account(z, total, gradient, information, flat, plans, slopes)


def _tallied(
    mdp: MDP, family: Family, episodes: Sequence[Episode]
) -> tuple[np.ndarray, Floats, Floats] | None:
    """Return each distinct transition's move, its chance under each candidate, and its count."""
    steps = [
        np.column_stack([states[:-1] * mdp.n_actions + actions[: len(states) - 1], states[1:]])
        for states, actions in episodes
        if len(states) > 1
    ]
    if not steps:
        return None
    distinct, repeats = np.unique(np.concatenate(steps), axis=0, return_counts=True)
    rows, after = distinct.T
    chances = np.column_stack([part[rows, after] for part in family.candidates])
    if not (possible := chances.any(1)).all():
        state, action = divmod(int(rows[~possible][0]), mdp.n_actions)
        raise ValueError(
            f"no dynamics of this family lead from state {state} by action {action} to state "
            f"{after[~possible][0]}, so they cannot be tied to the real ones"
        )
    return rows, chances, repeats.astype(np.float64)
