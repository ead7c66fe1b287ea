"""Planning at discount 1, where values may be unbounded and fixed points need not be unique.

If every cycle costs something, the fixed point is unique and the kernel finds it. Other minds
climb from a policy that surely ends, through exact evaluations, and so stop at the least fixed
point or expose a cycle that pays.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..model.arrays import Bools, Floats, first
from ..model.compiled import kernel
from ..model.mdp import MDP
from .bellman import Bellman
from .evaluation import Endless, evaluate
from .kernels import ROUNDING
from .layout import Layout, layout_of, once_per_mdp

ADVICE = "use a discount below 1, a horizon, or rewards that make every cycle cost"


def solve_undiscounted(bellman: Bellman) -> tuple[Floats, Floats]:
    """Return values (K, 1, S) and policies (K, 1, S, A), or raise `Endless`."""
    mdp, weights = bellman.mdp, bellman.minds[:, :-2]
    features, recurring = _survey(mdp)
    values = np.empty((len(weights), 1, mdp.n_states))
    policy, solved = np.empty((*values.shape, mdp.n_actions)), np.zeros(len(weights), bool)
    if features is not None:
        easy = np.array([_cycles_cost(bellman.only([k]), recurring) for k in range(len(weights))])
        found = bellman.only(easy).solve(start=weights[easy] @ features.T)
        if easy.all():
            values, policy, solved = found
        else:
            values[easy], policy[easy], solved[easy] = found
    for k in np.flatnonzero(~solved):
        values[k], policy[k] = _climb(bellman.only([int(k)]))
    return values, policy


@once_per_mdp
def _survey(mdp: MDP) -> tuple[Floats | None, Bools]:
    """Return the expected features (S, d) of heading for a terminal state, if every state can.

    Also return the moves that could be repeated for ever: those that cannot leave their strongly
    connected component.
    """
    graph = _graph(mdp, mdp.legal)
    _, component = csgraph.connected_components(graph, connection="strong")
    owners = np.repeat(component, np.diff(mdp.transitions.indptr[:: mdp.n_actions]))
    recurring = mdp.legal & (_chance(mdp, component[mdp.transitions.indices] != owners) == 0)
    distance = _distance(graph, mdp.terminal)
    if np.isinf(distance).any():
        return None, recurring
    policy = _towards(mdp, distance)
    return evaluate(mdp, policy, mdp.paid(policy), 1.0, tol=1e-9), recurring


def _cycles_cost(bellman: Bellman, recurring: Bools) -> bool:
    rewards = np.where(recurring, bellman.rewards(), -np.inf)
    if rewards.max() >= -1e-9:
        return False
    return not bellman.soft or bool((np.exp(rewards) @ np.ones(rewards.shape[1])).max() < 1 - 1e-9)


def _climb(bellman: Bellman) -> tuple[Floats, Floats]:
    mdp, rewards, layout = bellman.mdp, bellman.rewards(), layout_of(bellman.mdp)
    # Where moves that pay can be repeated for ever, no solve is needed to know the answer.
    gaining = np.exp(rewards.clip(max=1)) / (1 + 1e-9) if bellman.soft else rewards > 0
    if (endless := _sustainable(layout, gaining.astype(float))).any():
        raise _unbounded(bellman, endless)

    # Resting for ever at no cost is worth 0. A soft actor with a choice would gain entropy.
    free = (rewards == 0) & ((mdp.legal.sum(1, keepdims=True) == 1) | (not bellman.soft))
    resting = _sustainable(layout, free.astype(float))
    distance = _distance(_graph(mdp, mdp.legal), mdp.terminal | resting)
    if np.isinf(distance).any():
        raise Endless(
            f"values are unbounded at discount 1: state {first(np.isinf(distance))[0]} cannot "
            "reach a terminal state, so its rewards never stop; add one, or use a discount below 1 "
            "or a horizon"
        )
    policy = _towards(mdp, distance)
    if not bellman.soft:
        return bellman.finish(_iterate_policy(bellman, policy))
    try:
        return bellman.newton(evaluate(mdp, policy, mdp.paid(policy) @ bellman.minds[0, :-2], 1.0))
    except Endless:
        raise _unbounded(bellman, None) from None


def _iterate_policy(bellman: Bellman, policy: Floats) -> Floats:
    """Switch a move only for a strictly better one, so that only a cycle that pays can close."""
    mdp, rewards, one_hot = bellman.mdp, bellman.rewards(), np.eye(bellman.mdp.n_actions)
    paid, values = np.where(mdp.legal, rewards, 0), None
    while True:
        values = evaluate(mdp, policy, (policy * paid).sum(1), 1.0, tol=0, start=values)
        q = rewards + mdp.ahead(values)
        gain = q.max(1) - np.maximum(values, (policy * np.where(mdp.legal, q, 0)).sum(1))
        noise = 256 * ROUNDING * abs(values).max()
        better = np.where(gain[:, None] > noise, one_hot[q.argmax(1)], policy)
        stuck = np.isinf(_distance(_graph(mdp, better > 0), better.sum(1) == 0))
        if (endless := stuck & (gain > 1000 * noise)).any():
            raise _unbounded(bellman, endless)
        better[stuck] = policy[stuck]  # Rounding broke a tie in favour of a free cycle.
        if (better == policy).all():
            return values
        policy = better


def _unbounded(bellman: Bellman, states: Bools | None) -> Endless:
    where = "" if states is None else f" from state {first(states)[0]}"
    gain = "reward, or entropy from its choices," if bellman.soft else "reward"
    return Endless(
        f"values are unbounded at discount 1: the actor can gain {gain} for ever{where} without "
        f"reaching a terminal state; {ADVICE}"
    )


def _graph(mdp: MDP, moves: Bools) -> sparse.csr_array:
    """Return the (S, S) pattern of where the given moves can lead."""
    rows = np.flatnonzero(moves)
    chosen = np.ones(len(rows)), (rows // mdp.n_actions, rows)
    return sparse.csr_array(sparse.csr_array(chosen, (mdp.n_states, moves.size)) @ mdp.transitions)


def _distance(graph: sparse.csr_array, exits: Bools) -> Floats:
    if not exits.any():
        return np.full(len(exits), np.inf)
    return csgraph.dijkstra(graph.T, indices=np.flatnonzero(exits), unweighted=True, min_only=True)


def _chance(mdp: MDP, entries: Bools) -> Floats:
    """Return each move's (S, A) chance of one of the marked entries of the transitions."""
    matrix = mdp.transitions
    marked = sparse.csr_array((matrix.data * entries, matrix.indices, matrix.indptr), matrix.shape)
    return np.reshape(marked @ np.ones(mdp.n_states), mdp.legal.shape)


def _towards(mdp: MDP, distance: Floats) -> Floats:
    """Return a policy that surely reaches distance 0, and stops there."""
    steps = distance.astype(np.int32)
    here = np.repeat(steps, np.diff(mdp.transitions.indptr[:: mdp.n_actions]))
    nears = _chance(mdp, steps[mdp.transitions.indices] < here) > 0
    best = np.where(nears, mdp.ahead(distance), np.inf).argmin(1)
    return np.where(distance[:, None] > 0, np.eye(mdp.n_actions)[best], 0)


@kernel(no_cfunc_wrapper=True)
def _sustainable(layout: Layout, score: Floats) -> Bools:
    """Return the largest set of states whose moves that stay within it score 1 or more."""
    n, n_actions = score.shape
    inside, found = np.ones(n, np.bool_), np.empty(n, np.bool_)
    shrinking, backward = True, False
    while shrinking:
        shrinking, backward = False, not backward
        for i in range(n):
            s = n - 1 - i if backward else i
            if inside[s]:
                total = 0.0
                for a in range(n_actions):
                    stays, row = True, s * n_actions + a
                    for entry in range(layout.starts[row], layout.starts[row + 1]):
                        stays &= inside[layout.successors[entry]]
                    total += stays * score[layout.order[s], a]
                inside[s] = found[layout.order[s]] = total >= 1
                shrinking |= total < 1
    return found
