"""What one player's moves are worth against given play by the others."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from ..model import rules
from ..model.arrays import Bools, Floats, Ints, softmax
from ..model.estimate import Estimate
from ..model.game import Game, State
from ..model.mdp import MDP
from ..model.tables import Tables, joint_product
from .plan import plan

# Others' play may never end an episode, and values would then be unbounded at discount 1.
MAX_DISCOUNT = 0.9999
CLEAR = 3.0  # standard deviations


def credited_desire(estimate: Estimate, payoff: Floats) -> Floats:
    """Return what to take an actor to want: the payoff, but for weights that clearly differ.

    Weights that are all 0 are no evidence. Nor are those that come with a learned policy, since
    they only reproduce the play.
    """
    assert estimate.desire
    mean, std = estimate.desire.mean, estimate.desire.std
    if not payoff.any():
        return mean
    if estimate.policy is not None or not mean.any():
        return payoff
    along = payoff / (payoff @ payoff)
    scale, doubt = max(float(mean @ along), 0.0), float(np.linalg.norm(std * along))
    return np.where(abs(mean - scale * payoff) > CLEAR * std, mean, max(scale, doubt) * payoff)


def own_values(joint: Floats, policies: Sequence[Floats], seat: int) -> Floats:
    """Average values of joint actions (N, J) over the others' policies (N, A), giving (N, A)."""
    parts = [np.ones(p.shape) if player == seat else p for player, p in enumerate(policies)]
    weighted = (joint_product(parts) * joint).reshape(-1, *(p.shape[1] for p in parts))
    return np.asarray(weighted.sum(tuple(1 + p for p in range(len(parts)) if p != seat)))


def joint_values(
    tables: Tables, seat: int, policies: Sequence[Floats], reward: Floats, discount: float
) -> Floats:
    """Return the worth (S, J) of each joint action, if the seat best-responds from then on.

    Args:
        policies: each player's (S, A); the seat's own is ignored.
        reward: (S, J).
    """
    discount = min(discount, MAX_DISCOUNT)
    faced = tables.mdp(seat, {p: policy for p, policy in enumerate(policies) if p != seat})
    paid = own_values(reward, policies, seat)[..., None]
    mdp = MDP(faced.transitions, paid, discount, legal=faced.legal)
    values = plan(mdp, [1.0], soft=False, tol=1e-9 * (float(abs(reward).max()) or 1)).values
    return np.asarray(reward + discount * (tables.transitions @ values).reshape(reward.shape))


def earnings(
    tables: Tables, policies: Sequence[Floats], reward: Floats, steps: int, discount: float = 1.0
) -> float:
    """Return the expected reward (S, J) summed over an episode's first steps, under `policies`."""
    joint = joint_product(policies)
    (made,) = joint.ravel().nonzero()
    picks = joint.ravel()[made], (made // tables.n_joint, made)
    chain = sparse.csr_array(picks, (tables.n_states, joint.size)) @ tables.transitions
    paid, values = (joint * reward).sum(1), np.zeros(tables.n_states)
    for _ in range(steps):
        values = paid + discount * (chain @ values)
    return float(tables.start @ values)


def rollout_values(
    game: Game,
    state: State,
    seat: int,
    moves: Sequence[Floats],
    desires: Floats,
    discount: float,
    rng: np.random.Generator,
    samples: int = 64,
    depth: int = 6,
) -> Floats:
    """Estimate the worth (A,) of the seat's moves without tables, by random play after this one.

    Every move meets the same random numbers, so luck cancels between them.

    Args:
        moves: each player's probabilities now; the seat's own are above 0 for the moves to try.
        desires: (players, d), the seat's weights on every player's features.
    """
    (tried,) = moves[seat].nonzero()
    rows = np.arange(len(tried) * samples)
    states, totals = np.tile(state, (len(rows), 1)), np.zeros(len(rows))
    odds: Sequence[Floats | Bools] = moves
    for step in range(depth):
        strata = rng.permuted(np.tile(np.arange(samples), (len(moves) + 1, 1)), axis=1)
        *dice, luck = ((strata + rng.random(strata.shape)) / samples)[:, rows % samples]
        joints = np.column_stack(list(map(_pick, odds, dice)))
        if step == 0:
            joints[:, seat] = tried.repeat(samples)
        successors, chances = game.successors(states, joints)
        after = np.asarray(successors)[np.arange(len(rows)), _pick(np.asarray(chances), luck)]
        for player in np.flatnonzero(desires.any(1)).tolist():
            gained = np.asarray(game.measure(states, joints, after, player)) @ desires[player]
            totals[rows] += discount**step * gained
        legal, ended = rules.options(game, after)
        if ended.all():
            break
        rows, states, odds = rows[~ended], after[~ended], [mask[~ended] for mask in legal]
    values = np.zeros(len(moves[seat]))
    values[tried] = totals.reshape(-1, samples).mean(1)
    return values


def _pick(odds: Floats | Bools, dice: Floats) -> Ints:
    running = odds.cumsum(-1)
    return np.asarray((running <= dice[:, None] * running[..., -1:]).sum(-1))


def greedy(values: Floats, legal: Bools) -> Floats:
    """Share the probability among the best legal moves."""
    allowed = values[legal]
    best = legal & (values >= allowed.max() - 1e-8 * abs(allowed).max())
    return np.asarray(best / np.count_nonzero(best))


def regularised(values: Floats, anchor: Floats, penalty: float) -> Floats:
    """Maximise E[values] - penalty * KL(policy || anchor): piKL (Jacob et al. 2022)."""
    logs = np.log(anchor, out=np.full(anchor.shape, -np.inf), where=anchor > 0)
    return softmax(logs + values / penalty)
