"""Methods for play that no one desire explains. Each leaves its clusters in `estimate.checkpoint`.

They take `warm`, an earlier estimate to carry on from, and `seed`, for their random numbers.
"""

import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from ...model.checks import number, whole
from ...model.estimate import Estimate, Gaussian
from ...model.mdp import MDP
from ...model.mixture import Mixture
from ..discounting import usable_discount
from ..entropy.posterior import WEAK
from ..entropy.tangent import Tangent
from ..evidence import Evidence
from . import restaurant, waypoints
from .clustering import FULL_CLIMB, Clusters, Problem
from .waypoints import Routes, Waypoints

MAX_CLUSTERS = 64
MAX_ITERATIONS = 1_000_000
NEWCOMERS = 16


def subgoals(
    mdp: MDP,
    evidence: Evidence,
    concentration: float = 1.0,
    rationality: float = 2.0,
    landmarks: int = 0,
    iterations: int = 400,
    seed: int = 0,
    warm: Estimate | None = None,
) -> Estimate:
    """Split moves among subgoals, by a Chinese restaurant process (Michini & How 2012).

    Any state in the episodes may be a subgoal, and features play no part. The estimate's policy
    has a member for each such state, in order, weighted by the chance that a new move heads there.

    Args:
        concentration: how readily a new cluster opens.
        rationality: the log-odds that the actor gives up for each move of delay.
        landmarks: how many other states, drawn from the seed, may be subgoals too.
    """
    concentration = restaurant.checked_concentration(concentration)
    rationality, rng = number(rationality, "rationality", 0, 1000), _rng(evidence, seed)
    states = np.concatenate([visited[: len(moves)] for visited, moves in evidence.episodes])
    actions = np.concatenate([moves for _, moves in evidence.episodes])
    others = np.random.default_rng(seed).permutation(mdp.n_states)[: whole(landmarks, "landmarks")]
    candidates = np.unique(np.concatenate([others, *(seen for seen, _ in evidence.episodes)]))
    waypoints.check_size(mdp, len(actions), len(candidates))
    earlier = warm.checkpoint if warm and isinstance(warm.checkpoint, Waypoints) else None
    routes = Routes(mdp, rationality)
    if earlier and earlier.routes.mdp is mdp and earlier.routes.rationality == rationality:
        routes = earlier.routes
    logs = routes.towards(candidates)
    fits = np.ascontiguousarray(logs[:, states, actions].T)

    # The window has slid since a warm start, so its moves are seated anew among its subgoals.
    sizes = np.bincount(earlier.latest, minlength=mdp.n_states)[candidates] if earlier else None
    if sizes is None or not sizes.any():
        heading = np.full(len(fits), fits.sum(0).argmax())
    else:
        (used,) = sizes.nonzero()
        heading = used[restaurant.draw(fits[:, used] + np.log(sizes[used]), rng)]
    samples = waypoints.sample(fits, heading, concentration, _budget(iterations), rng)

    headings = [chosen[labels] for chosen, labels in samples]
    explain = partial(waypoints.explain, fits)
    starts = [labels for _, labels in samples[::-4]]
    best, labels = restaurant.most_probable(starts, explain, concentration)
    heading = candidates[best][labels]
    found, uses = np.unique(heading, return_counts=True)
    weights = np.bincount(np.concatenate(headings), minlength=len(candidates)) / len(samples)
    weights += concentration / len(candidates)
    return Estimate(
        policy=Mixture(np.exp(logs) * mdp.legal, weights / weights.sum()),
        diagnostics={"subgoals": len(found)},
        checkpoint=Waypoints(
            found[np.argsort(-uses, kind="stable")],
            heading,
            candidates,
            candidates[headings[-1]],
            routes,
        ),
    )


def em_intentions(
    mdp: MDP,
    evidence: Evidence,
    clusters: int = 2,
    prior: Gaussian | float | None = WEAK,
    restarts: int = 5,
    iterations: int = 100,
    seed: int = 0,
    warm: Estimate | None = None,
) -> Estimate:
    """Sort episodes among a given number of soft actors, by EM (Babes-Vroman et al. 2011).

    Args:
        prior: over each desire: a Gaussian, a standard deviation around 0, or None.
        restarts: how many starts to try. After `warm` there are two: the earlier estimate, and
            the same with one desire replaced.
    """
    count, rng = whole(clusters, "clusters", 1, MAX_CLUSTERS), _rng(evidence, seed)
    problem, restarts = Problem(mdp, evidence.episodes, prior), whole(restarts, "restarts", 1, 1000)
    earlier = warm.checkpoint if warm else None
    if isinstance(earlier, Clusters) and len(earlier.shares) == count:
        tangents = problem.renewed(earlier.tangents)
        others = [tangents[k] for k in rng.permutation(count)[1:]]
        starts = [problem.clusters(tangents, earlier.shares), problem.seeded(others, count, rng)]
    else:
        starts = [problem.seeded([], count, rng) for _ in range(restarts)]
    ends = [problem.maximise(start, _budget(iterations)) for start in starts]
    best = max(ends, key=lambda found: found.log_posterior)
    return _estimate(problem.with_error_bars(best))


def dp_intentions(
    mdp: MDP,
    evidence: Evidence,
    concentration: float = 1.0,
    prior: Gaussian | float = WEAK,
    iterations: int = 200,
    seed: int = 0,
    warm: Estimate | None = None,
) -> Estimate:
    """Sort episodes among any number of soft actors, by a Dirichlet process (Choi & Kim 2012).

    The clusters are the most probable that it finds, each with its most probable desire. The
    estimate's policy has a member for each, and then some for the kinds of actor not yet seen.

    Args:
        concentration: how readily a new cluster opens.
        prior: over each desire: a Gaussian, or a standard deviation around 0.
    """
    if prior is None:
        raise ValueError("dp_intentions draws new desires from the prior, which cannot be None")
    if usable_discount(mdp) != mdp.discount:
        raise ValueError(
            "at discount 1, some desires of the prior have unbounded values; lower the discount"
        )
    concentration, rng = restaurant.checked_concentration(concentration), _rng(evidence, seed)
    problem, n_episodes = Problem(mdp, evidence.episodes, prior), len(evidence.episodes)
    earlier = warm.checkpoint if warm else None
    if isinstance(earlier, Clusters) and earlier.chain:
        start = problem.clusters(problem.renewed(earlier.chain[0]), earlier.chain[1])
    else:
        start = problem.clusters([problem.climb(np.ones(n_episodes), None, FULL_CLIMB)], np.ones(1))
    samples = problem.sample(start, concentration, _budget(iterations), rng)

    (tangents, latest), starts = samples[-1], [labels for _, labels in samples[::-16]]
    explain = partial(problem.explain, tangents)
    tops, labels = restaurant.most_probable(starts, explain, concentration)
    found = problem.with_error_bars(problem.clusters(tops, np.bincount(labels) / n_episodes))
    return _estimate(
        replace(found, chain=(tangents, np.bincount(latest) / n_episodes)),
        problem.planned(rng.standard_normal((NEWCOMERS, mdp.n_features))),
        concentration / (n_episodes + concentration),
    )


def _rng(evidence: Evidence, seed: int) -> np.random.Generator:
    """Return random numbers that differ from one online refit to the next."""
    if not any(len(actions) for _, actions in evidence.episodes):
        raise ValueError("this method needs episodes, with at least one move among them")
    return np.random.default_rng([whole(seed, "seed"), zlib.crc32(evidence.counts.tobytes())])


def _budget(iterations: int) -> int:
    return whole(iterations, "iterations", 1, MAX_ITERATIONS)


def _estimate(found: Clusters, newcomers: Sequence[Tangent] = (), novelty: float = 0) -> Estimate:
    """`newcomers` stand for the desires not yet seen, which have the chance `novelty`."""
    plans = [at.plan for at in (*found.tangents, *newcomers)]
    weights = np.append((1 - novelty) * found.shares, [novelty / NEWCOMERS] * len(newcomers))
    desires = np.array([planned.weights for planned in plans])
    assert found.covariances is not None
    offsets = found.desires - (mean := found.shares @ found.desires)
    within = np.tensordot(found.shares, found.covariances, 1)
    return Estimate(
        desire=Gaussian(mean, within + offsets.T * found.shares @ offsets),
        diagnostics={"clusters": len(np.unique(found.memberships.argmax(1)))},
        policy=Mixture(np.array([planned.policy for planned in plans]), weights, desires),
        checkpoint=found,
    )
