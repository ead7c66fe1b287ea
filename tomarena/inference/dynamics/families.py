"""The dynamics that an actor might believe in: for each move, a mixture of candidate outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ...model.arrays import Floats, Ints, softmax
from ...model.checks import TooLarge, unknown
from ...model.game import Game
from ...model.mdp import MDP

NAMED = ("controls", "slip")
SPREAD = 2.0  # of the prior on each candidate's log-odds
LEAST_SHARE = 0.02  # the prior's centre gives the unlikely candidates this much between them
MAX_SLOPES = 3e7
MAX_ODDS = 400


@dataclass(frozen=True)
class Family:
    """Moves fall in G groups, each of which mixes M candidates in shares of its own.

    Attributes:
        candidates: sparse (S * A, S) each.
        groups: (S * A,).
        centre: (G, M), the prior's mean log-odds.
        names: what each share (G, M) is called; None for those not worth reporting.
    """

    mdp: MDP
    candidates: Sequence[sparse.csr_array]
    groups: Ints
    centre: Floats
    names: Sequence[str | None]

    def shares(self, z: Floats) -> Floats:
        """Return the shares (..., G, M) at standard coordinates (..., G * M)."""
        return softmax(self.centre + SPREAD * z.reshape(*z.shape[:-1], *self.centre.shape))

    def believed(self, shares: Floats) -> MDP:
        parts = zip(shares[self.groups].T, self.candidates, strict=True)
        matrix, mdp = sum(sparse.diags_array(share) @ part for share, part in parts), self.mdp
        return MDP(matrix, mdp.features, mdp.discount, None, mdp.legal, mdp.start)

    def slopes(self, shares: Floats, outcomes: Floats, rows: Any = slice(None)) -> Floats:
        """Return the slopes (n, G * M) in z of moves' mixtures of the candidates' (n, M) values."""
        groups = self.groups[rows]
        mixed = shares[groups]
        slopes = np.zeros((len(groups), *shares.shape))
        centred = outcomes - (mixed * outcomes).sum(1, keepdims=True)
        slopes[np.arange(len(groups)), groups] = SPREAD * mixed * centred
        return slopes.reshape(len(groups), shares.size)


def too_large(mdp: MDP, n_odds: int) -> str | None:
    if n_odds > MAX_ODDS or mdp.legal.size * n_odds > MAX_SLOPES:
        return (
            f"at most {MAX_ODDS} odds to fit, and {MAX_SLOPES:,.0f} times the number of moves; "
            f"this has {n_odds:,} and {mdp.legal.size:,} moves"
        )
    return None


def n_odds(mdp: MDP, given: str | Mapping[str, Any]) -> int:
    if isinstance(given, Mapping) and len(given) > 1:
        return len(given)
    if not isinstance(given, str):
        raise ValueError("family must be a name, or a dict of two or more candidate dynamics")
    if given not in NAMED:
        raise unknown("family", given, NAMED)
    return 2 if given == "slip" else mdp.n_actions**2


def family_of(mdp: MDP, given: str | Mapping[str, Any], actions: Sequence[str] = ()) -> Family:
    """Return a named family, or the mixtures of some named MDPs, games or transition matrices."""
    if refusal := too_large(mdp, n_odds(mdp, given)):
        raise TooLarge(f"believed dynamics need {refusal}")
    one_group = np.zeros(mdp.legal.size, np.int64)
    if isinstance(given, Mapping):
        matrices = [_transitions(mdp, name, part) for name, part in given.items()]
        names = [f"believes in {name}" for name in given]
        return Family(mdp, matrices, one_group, np.zeros((1, len(given))), names)

    effects, slip = _effects(mdp)
    n = mdp.n_actions
    if given == "slip":
        centre = _centre(np.array([[1 - slip, slip]]))
        return Family(mdp, [effects, _random(mdp, effects)], one_group, centre, [None, "slip"])
    rows = np.arange(mdp.legal.size)
    # Where action b is not legal, a move that was to act like it acts like itself.
    picks = [np.where(mdp.legal[:, b].repeat(n), rows // n * n + b, rows) for b in range(n)]
    candidates = [sparse.diags_array(1.0 * mdp.legal.ravel()) @ effects[pick] for pick in picks]
    labels = list(actions) or list(map(str, range(n)))
    names = [f"{a} acts as {b}" for a in labels for b in labels]
    return Family(mdp, candidates, rows % n, _centre((1 - slip) * np.eye(n) + slip / n), names)


def _centre(shares: Floats) -> Floats:
    return np.log(np.maximum(shares, LEAST_SHARE / max(shares.shape[1] - 1, 1)))


def _transitions(mdp: MDP, name: str, given: Any) -> sparse.csr_array:
    given = given.tables.mdp() if isinstance(given, Game) else given
    matrix = given.transitions if isinstance(given, MDP) else given
    try:
        return MDP(matrix, mdp.features, legal=mdp.legal).transitions
    except ValueError as error:
        raise ValueError(f"the candidate {name!r} does not fit the {mdp}: {error}") from None


def _random(mdp: MDP, matrix: sparse.csr_array) -> sparse.csr_array:
    """Return the transitions when every move is replaced by a random legal one."""
    legal, diagonal = mdp.legal, np.arange(mdp.n_states + 1)
    blocks = legal[:, :, None] * (legal / legal.sum(1, keepdims=True).clip(1))[:, None]
    return sparse.csr_array(sparse.bsr_array((blocks, diagonal[:-1], diagonal)) @ matrix)


def _effects(mdp: MDP) -> tuple[sparse.csr_array, float]:
    """Return what moves would do if they never slipped, and the chance that they do slip.

    That chance is the largest with which every move can be said to be replaced by a random one.
    """
    real, random = mdp.transitions, _random(mdp, mdp.transitions)
    random.eliminate_zeros()
    entries = random.tocoo()
    slip = float((real[entries.row, entries.col] / entries.data).min(initial=1))
    if not 1e-9 < slip < 1 - 1e-6:
        return real, 0.0
    effects = sparse.csr_array((real - slip * random) / (1 - slip))
    effects.data[effects.data < 1e-9] = 0
    effects.eliminate_zeros()
    return effects, slip
