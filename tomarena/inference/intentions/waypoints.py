"""Moves clustered by the state that they head for (Michini and How 2012)."""

from dataclasses import dataclass

import numpy as np
from scipy.special import log_softmax

from ...model.arrays import Bools, Floats, Ints
from ...model.checks import TooLarge
from ...model.mdp import MDP
from ...planning.plan import plan
from . import restaurant

PATIENCE, FAINTEST = 0.99, 1e-9  # a subgoal is felt from about 2,000 moves away
BATCH = 16
MAX_ENTRIES = 2e8


class Routes:
    """The log-policy (S, A) of an actor who heads for each of some states, planned on demand.

    Each move of delay costs a factor exp(rationality) in odds, however far away the subgoal is.
    """

    def __init__(self, mdp: MDP, rationality: float) -> None:
        self.mdp, self.rationality = mdp, rationality
        self._known: dict[int, Floats] = {}

    def towards(self, states: Ints) -> Floats:
        """Return the log-policies (C, S, A), and forget any others."""
        known, wanted = self._known, states.tolist()
        new = [state for state in wanted if state not in known]
        for first in range(0, len(new), BATCH):
            batch = new[first : first + BATCH]
            known |= zip(batch, self._plan(batch), strict=True)
        self._known = {state: known[state] for state in wanted}
        return np.array(list(self._known.values()))

    def _plan(self, states: list[int]) -> list[Floats]:
        mdp = self.mdp
        arrivals = mdp.transitions[:, states].toarray().reshape(*mdp.legal.shape, -1)
        paid = MDP(mdp.transitions, arrivals, PATIENCE, mdp.terminal, mdp.legal)
        q = plan(paid, np.eye(len(states)), soft=False, tol=FAINTEST / 100).q
        delays = np.log(np.maximum(q, FAINTEST)) / np.log(PATIENCE)
        return [log_softmax(np.where(mdp.legal, -self.rationality * d, -1e300), 1) for d in delays]


@dataclass(frozen=True, eq=False)
class Waypoints:
    """What `subgoals` found.

    Attributes:
        subgoals: states, the most used first.
        heading: for each move of the episodes in turn, the state that it was heading for.
        candidates: the state that each member of the estimate's policy heads for.
        latest: like `heading`, in the sampler's last sweep.
    """

    subgoals: Ints
    heading: Ints
    candidates: Ints
    latest: Ints
    routes: Routes


def check_size(mdp: MDP, n_moves: int, n_candidates: int) -> None:
    if (entries := n_candidates * (n_moves + mdp.legal.size)) > MAX_ENTRIES:
        raise TooLarge(
            f"{n_candidates:,} candidate subgoals, for {n_moves:,} moves in {mdp.n_states:,} "
            f"states, need {entries:,} numbers; the limit is {MAX_ENTRIES:,.0f}"
        )


def explain(fits: Floats, moves: Bools) -> restaurant.Account:
    totals = moves @ fits
    best = totals.argmax()
    evidence = totals[best] + np.log(np.exp(totals - totals[best]).mean())
    return restaurant.Account(evidence, fits[:, best], best)


def sample(
    fits: Floats, heading: Ints, concentration: float, sweeps: int, rng: np.random.Generator
) -> list[tuple[Ints, Ints]]:
    """Run a Gibbs sampler, and return each kept sweep's subgoals and each move's cluster.

    Args:
        fits: (moves, candidates) log-likelihoods.
        heading: each move's candidate, to start from.
    """
    subgoals, labels = np.unique(heading, return_inverse=True)
    kept, samples = restaurant.kept_sweeps(sweeps), []
    for sweep in range(sweeps):
        shares = restaurant.draw_shares(np.bincount(labels), concentration, rng)
        offered = np.append(subgoals, rng.integers(fits.shape[1], size=len(shares) - len(subgoals)))
        _, labels = restaurant.seat(fits[:, offered], shares, rng)
        subgoals = restaurant.draw(restaurant.members(labels) @ fits, rng)
        if sweep in kept:
            samples.append((subgoals, labels))
    return samples
