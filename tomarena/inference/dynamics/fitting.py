"""From a likelihood to an estimate: the steps that the methods share."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ...model.arrays import Floats, finite, softmax
from ...model.checks import whole
from ...model.estimate import Estimate, Gaussian, Samples
from ...model.mdp import MDP
from ...model.mixture import Mixture
from ...planning.evaluation import Endless
from ..climbing import climb, even_draws
from ..entropy.posterior import Ascent, Coordinates
from .families import Family
from .likelihood import Account, Likelihood

CLOSE_ENOUGH = 1e-4
N_DRAWS = 512
N_POLICIES = 8


@dataclass(frozen=True)
class Belief:
    """The `checkpoint` of an estimate of dynamics.

    Attributes:
        mdp: the problem as the actor most probably sees it.
        shares: (G, M), as for `Family`.
        intervals: the 90% interval of each share that the diagnostics name.
    """

    mdp: MDP
    shares: Floats
    intervals: Mapping[str, tuple[float, float]]
    family: Family
    z: Floats
    lessons: Estimate | None = None


def desire_space(mdp: MDP, prior: Gaussian | float | None, desire: ArrayLike | None) -> Coordinates:
    if desire is None:
        return Coordinates(mdp, prior)
    weights, d = finite(desire, "desire"), mdp.n_features
    if weights.shape != (d,):
        raise ValueError(f"a known desire needs one weight for each of the {d} features")
    return Coordinates(mdp, Gaussian(weights, np.zeros((d, d))))


def summit(likelihood: Likelihood, z: Floats | None, iterations: int) -> Account:
    start = None if z is None else likelihood.at(z)
    if not start:
        z, mdp, task = np.zeros(likelihood.size), likelihood.mdp, likelihood.tasks[0]
        if likelihood.discount == mdp.discount == 1 and task.space.axes.any():
            z[: mdp.n_features] = Ascent(mdp, task.space, 0 * task.counts).tangent.z
        if not (start := likelihood.at(z)):
            raise Endless("at discount 1 this desire's values are unbounded; lower the discount")
    return climb(likelihood.at, start, CLOSE_ENOUGH, whole(iterations, "iterations", 1))


def desire_at(space: Coordinates, top: Account) -> Estimate:
    d = len(space.centre)
    return space.estimate(top.z[:d], top.root[:d], top.notes(1.0))


def rationality_at(likelihood: Likelihood, top: Account) -> Samples | None:
    if likelihood.rationality is not None:
        return None
    d = likelihood.mdp.n_features
    logs = (
        top.z[d] + even_draws(np.full((1, 1), np.linalg.norm(top.root[d]), np.float64), N_DRAWS)[0]
    )
    return Samples(np.exp(logs), np.full(N_DRAWS, 1 / N_DRAWS))


def predictive(top: Account, space: Coordinates) -> Mixture:
    """Return the policies of a few draws from the posterior, taking Q to be linear in them."""
    planned, draws, d = top.plans[-1], even_draws(top.root, N_POLICIES), len(space.centre)
    logits = np.where(planned.mdp.legal, planned.q, -1e300) + np.moveaxis(top.slopes @ draws, 2, 0)
    desires = space.centre + (top.z[:d] + draws[:d].T) @ space.axes.T
    return Mixture(softmax(logits) * planned.mdp.legal, np.ones(N_POLICIES) / N_POLICIES, desires)


def fit_belief(likelihood: Likelihood, warm: Estimate | None, iterations: int) -> Estimate:
    top = summit(likelihood, warm.checkpoint.z if warm else None, iterations)
    family, space, first = (
        likelihood.family,
        likelihood.tasks[-1].space,
        likelihood.mdp.n_features + 1,
    )
    assert family is not None
    shares = family.shares(top.z[first:])
    drawn = family.shares(top.z[first:] + even_draws(top.root, N_DRAWS)[first:].T)
    low, high = np.quantile(drawn.reshape(N_DRAWS, -1), [0.05, 0.95], 0).tolist()
    named = [(name, i) for i, name in enumerate(family.names) if name]
    intervals = {name: (low[i], high[i]) for name, i in named}
    found = desire_at(space, top)
    return Estimate(
        desire=found.desire,
        rationality=rationality_at(likelihood, top),
        diagnostics={name: shares.flat[i] for name, i in named},
        notes=found.notes,
        policy=predictive(top, space),
        checkpoint=Belief(top.plans[-1].mdp, shares, intervals, family, top.z),
    )
