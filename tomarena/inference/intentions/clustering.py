"""Episodes clustered by the desire of the soft actor behind each."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

from ...model.arrays import Bools, Floats, Ints, softmax
from ...model.estimate import Gaussian
from ...model.mdp import MDP
from ...planning.plan import plan
from ..entropy.posterior import Ascent, Coordinates, covariance_root
from ..entropy.tangent import Tangent, score
from ..evidence import Episode
from . import restaurant

CLOSE_ENOUGH = 1e-4  # a hundredth of a standard deviation, squared
CONVERGED = 1e-4  # nats
FULL_CLIMB = 30


@dataclass(frozen=True, eq=False)
class Clusters:
    """What `em_intentions` or `dp_intentions` found, the largest cluster first.

    Attributes:
        desires: (K, d).
        shares: (K,), of all episodes.
        memberships: (episodes, K), the chance that each episode belongs to each cluster.
        log_posterior: of the shares and desires, up to a constant.
        tangents: each desire's plan.
        covariances: (K, d, d) of the desires, by Laplace's approximation, given the memberships.
        chain: the plans and shares in the sampler's last sweep, if there was one.
    """

    desires: Floats
    shares: Floats
    memberships: Floats
    log_posterior: float
    tangents: Sequence[Tangent]
    covariances: Floats | None = None
    chain: tuple[Sequence[Tangent], Floats] | None = None


class Slope(NamedTuple):
    """A cluster's log-posterior at one desire, with its Newton step and `covariance_root`."""

    height: float
    step: Floats
    root: Floats


class Problem:
    """Episodes as rows of counts, and a prior over desires."""

    def __init__(
        self, mdp: MDP, episodes: Sequence[Episode], prior: Gaussian | float | None
    ) -> None:
        self.mdp, self.space = mdp, Coordinates(mdp, prior)
        moves = [states[: len(actions)] * mdp.n_actions + actions for states, actions in episodes]
        ends = np.cumsum([0, *map(len, moves)])
        parts = np.ones(ends[-1]), np.concatenate(moves), ends
        self.counts = sparse.csr_array(parts, (len(moves), mdp.legal.size))

    def fits(self, policies: Sequence[Floats] | Floats) -> Floats:
        """Return each episode's log-likelihood under each policy, (episodes, K)."""
        logs = np.log(np.reshape(policies, (len(policies), -1)) + 1e-300)
        return np.asarray(self.counts @ logs.T)

    def pooled(self, weights: Floats) -> Floats:
        return np.asarray(weights @ self.counts).reshape(self.mdp.legal.shape)

    def climb(self, weights: Floats, start: Tangent | None, steps: int) -> Tangent:
        """Improve a desire on weighted episodes, by Gauss-Newton steps."""
        ascent = Ascent(self.mdp, self.space, self.pooled(weights), start)
        ascent.climb(CLOSE_ENOUGH, steps)
        return ascent.tangent

    def planned(self, z: Floats) -> list[Tangent]:
        """Plan for rows of standard coordinates."""
        plans = plan(self.mdp, self.space.centre + z @ self.space.axes.T)
        return [Tangent(row, plans.mind(k), plans.tol / 10, None) for k, row in enumerate(z)]

    def renewed(self, tangents: Sequence[Tangent]) -> list[Tangent]:
        """Plan again if the MDP has changed, as it does while other players are learned."""
        if tangents[0].plan.mdp is self.mdp:
            return list(tangents)
        return self.planned(np.array([at.z for at in tangents]))

    def clusters(self, tangents: Sequence[Tangent], shares: Floats) -> Clusters:
        """The E step."""
        order = np.argsort(-shares, kind="stable")
        tangents, shares = [tangents[k] for k in order], shares[order]
        joint = self.fits([at.plan.policy for at in tangents]) + np.log(shares + 1e-300)
        height = logsumexp(joint, 1).sum() - sum(at.z @ at.z for at in tangents) / 2
        desires = np.array([at.plan.weights for at in tangents])
        return Clusters(desires, shares, softmax(joint), float(height), tangents)

    def maximise(self, found: Clusters, iterations: int) -> Clusters:
        """Run EM (Babes-Vroman et al. 2011) until it stalls."""
        for _ in range(iterations):
            pairs = zip(found.memberships.T, found.tangents, strict=True)
            tangents = [self.climb(weights, at, 1) for weights, at in pairs]
            before, found = found, self.clusters(tangents, found.memberships.mean(0))
            if found.log_posterior - before.log_posterior < CONVERGED:
                break
        return found

    def seeded(self, kept: Sequence[Tangent], count: int, rng: np.random.Generator) -> Clusters:
        """Add desires up to a count, each fitted to one episode that the rest explain badly."""
        tangents, n_episodes = list(kept), self.counts.shape[0]
        while len(tangents) < count:
            losses = np.ones(n_episodes)
            if tangents:
                losses = -self.fits([at.plan.policy for at in tangents]).max(1)
            chosen = restaurant.draw(2 * np.log(losses.clip(1e-12)), rng)
            tangents.append(self.climb(1.0 * (np.arange(n_episodes) == chosen), None, 4))
        return self.clusters(tangents, np.full(count, 1 / count))

    def slope(self, at: Tangent, counts: Floats) -> Slope:
        seen, axes = np.flatnonzero(counts.any(1)), self.space.axes
        gradient, information = score(counts[seen], at.plan.policy[seen], at.q_slopes(seen))
        root = covariance_root(axes.T @ information @ axes)
        height = float(at.plan.log_likelihood(counts) - at.z @ at.z / 2)
        return Slope(height, root @ ((gradient @ axes - at.z) @ root), root)

    def with_error_bars(self, found: Clusters) -> Clusters:
        pairs = zip(found.tangents, found.memberships.T, strict=True)
        roots = [self.space.axes @ self.slope(at, self.pooled(z)).root for at, z in pairs]
        return replace(found, covariances=np.array([root @ root.T for root in roots]))

    def explain(self, near: Sequence[Tangent], episodes: Bools) -> restaurant.Account:
        """Fit one desire, from the best of some plans; the evidence is Laplace's approximation."""
        weights = episodes.astype(np.float64)
        start = near[int((weights @ self.fits([at.plan.policy for at in near])).argmax())]
        top = self.climb(weights, start, FULL_CLIMB)
        height, _, root = self.slope(top, self.pooled(weights))
        evidence = height + np.linalg.slogdet(root)[1]
        return restaurant.Account(evidence, self.fits([top.plan.policy])[:, 0], top)

    def langevin(self, here: Tangent, weights: Floats, rng: np.random.Generator) -> Tangent:
        """Take a Metropolis-adjusted Langevin step, shaped by the Fisher information.

        The step is of random length, and of a form that a Gaussian posterior always accepts.
        """
        counts, pull = self.pooled(weights), rng.uniform(0.01, 1)
        spread = np.sqrt(pull * (2 - pull))

        def log_flow(source: Tangent, slope: Slope, target: Tangent) -> float:
            noise = np.linalg.solve(slope.root, target.z - source.z - pull * slope.step) / spread
            return float(slope.height - noise @ noise / 2 - np.linalg.slogdet(slope.root)[1])

        slope = self.slope(here, counts)
        shift = pull * slope.step + spread * slope.root @ rng.standard_normal(len(here.z))
        (there,) = self.planned((here.z + shift)[None])
        odds = log_flow(there, self.slope(there, counts), here) - log_flow(here, slope, there)
        return there if odds > -rng.exponential() else here

    def sample(
        self, found: Clusters, concentration: float, sweeps: int, rng: np.random.Generator
    ) -> list[tuple[list[Tangent], Ints]]:
        """Run the sampler of Choi and Kim (2012); return each kept sweep's desires and labels."""
        used, labels = restaurant.seat(np.log(found.memberships + 1e-300), np.ones(1), rng)
        tangents = [found.tangents[k] for k in used]
        kept, samples = restaurant.kept_sweeps(sweeps), []
        for sweep in range(sweeps):
            shares = restaurant.draw_shares(np.bincount(labels), concentration, rng)
            fresh = rng.standard_normal((len(shares) - len(tangents), self.mdp.n_features))
            offered = tangents + self.planned(fresh)
            fits = self.fits([at.plan.policy for at in offered])
            used, labels = restaurant.seat(fits, shares, rng)
            tangents = [
                self.langevin(offered[old], 1.0 * (labels == new), rng)
                for new, old in enumerate(used)
            ]
            if sweep in kept:
                samples.append((tangents, labels))
        return samples
