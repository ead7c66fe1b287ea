"""A* that stops when a random budget runs out (after Zhi-Xuan et al. 2020).

The plan leads to the last state expanded, so one long search holds the plan for every budget.
"""

import heapq
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from ..model.arrays import Floats, Ints
from ..model.compiled import kernel
from ..model.mdp import MDP

GRAIN = 2.0**-20  # costs are multiples of it, so that sums are exact and ties are true ties
LONGEST = 10  # in mean budgets; fewer than one search in ten million is longer


class Graph:
    """A desire as a shortest-path problem, in which each move has its likeliest outcome.

    A move that finishes the episode is an ending, and so is one that stays put, since it can be
    repeated for ever. Endings lead to an extra node, numbered S.

    Attributes:
        leads, costs: (S, A); a move that is never planned costs infinity.
    """

    def __init__(self, mdp: MDP, likeliest: Ints, desire: Floats, discount: float) -> None:
        rewards = np.broadcast_to(mdp.move_features @ desire, mdp.legal.shape)
        stays = mdp.legal & (likeliest == np.arange(mdp.n_states)[:, None])
        finishes = mdp.legal & mdp.terminal[likeliest]
        onward = mdp.legal & ~finishes
        forever = 1 / max(1 - discount, GRAIN)
        worth = np.where(stays, rewards * forever, rewards)
        # An ending is shunned if the worst way of going on for ever is better, unless all are.
        endings = stays | finishes
        best = worth[endings].max(initial=-np.inf)
        endings &= worth >= min(best, rewards[onward].min(initial=0) * forever)
        costs = np.where(onward & ~stays, rewards[onward].max(initial=0) - rewards, np.inf)
        costs[endings] = best - worth[endings]
        self.costs: Floats = np.maximum(np.round(costs / GRAIN), 1) * GRAIN
        self.leads: Ints = np.where(endings, mdp.n_states, likeliest)

    def crow_flies(self, states: Ints) -> Floats:
        """Return how far each state's numbers are from those of a state with the best ending."""
        best = ((self.leads == len(states)) & (self.costs == GRAIN)).any(1)
        if not best.any():
            return np.zeros(len(states))
        return np.asarray(KDTree(states[best]).query(states, p=1)[0])

    def heuristic(self, distances: Floats) -> Floats:
        """Price distances (S,) at the lowest rate that any move pays, so that A* stays correct."""
        ahead = np.append(distances, 0)
        gains = distances[:, None] - ahead[self.leads]
        useful = (gains > 0) & (self.leads < len(distances))
        rate = (self.costs[useful] / gains[useful]).min(initial=np.inf)
        return np.asarray(ahead * (rate // GRAIN * GRAIN if rate < np.inf else 0))


def likeliest_outcomes(mdp: MDP) -> Ints:
    """Return the state (S, A) that each move most often leads to."""
    rows, outcomes = mdp.transitions.tocoo(), np.zeros(mdp.legal.size, np.int64)
    order = np.lexsort((-rows.data, rows.row))
    moves, firsts = np.unique(rows.row[order], return_index=True)
    outcomes[moves] = rows.col[order[firsts]]
    return outcomes.reshape(mdp.legal.shape)


class Plans(NamedTuple):
    """All the plans that one search may make, with their chances for each of K mean budgets.

    Attributes:
        ranks: the order in which states are expanded, from 0 for the root.
        children: (N, A), the rank that each move leads to on a cheapest path, or -1.
        shares: (N,), one over the number of moves that lead to each node in that way.
        through: (N, K), the chance that the plan reaches each node.
    """

    ranks: dict[int, int]
    children: Ints
    shares: Floats
    through: Floats

    def onward(self, state: int) -> Floats:
        """Return each move's chance (K, A) of coming next, in a plan that has reached the state.

        What they leave of 1 is the chance that it ends here or, at the root, that there is none.
        """
        chances = np.zeros((self.through.shape[1], self.children.shape[1]))
        if (rank := self.ranks.get(state)) is not None:
            (moves,) = (self.children[rank] >= 0).nonzero()
            ahead, here = self.children[rank, moves], self.through[rank] if rank else 1
            chances[:, moves] = (self.through[ahead] * self.shares[ahead, None] / (here + 1e-300)).T
        return chances


def search(graph: Graph, heuristic: Floats, root: int, budgets: Floats) -> Plans:
    """Search from a state, on budgets that are negative binomial (r = 2) with these means.

    A budget counts the states expanded after the root, and is at least 1. States are expanded by
    cost so far plus heuristic, then by cost so far; any other tie is broken at random, as is the
    choice among equally cheap ways into a state.
    """
    means = np.maximum(budgets, 1)
    limit = int(2 + LONGEST * means.max())
    order, children, tiers = _expand(graph.leads, graph.costs, heuristic, root, limit)
    shares = 1 / np.bincount(children[children >= 0], minlength=len(order)).clip(1)
    solved = order[-1] == len(graph.leads)
    through = _flow(children, shares, tiers, solved, (means - 1) / (means + 1))
    return Plans(
        {node: rank for rank, node in enumerate(order.tolist())}, children, shares, through
    )


@kernel()
def _expand(
    leads: Ints, costs: Floats, heuristic: Floats, root: int, limit: int
) -> tuple[Ints, Ints, Ints]:
    """Return the nodes in order, their `children`, and the ranks at which runs of ties open."""
    goal, n_actions = leads.shape
    spent, ranks = np.full(goal + 1, np.inf), np.full(goal + 1, -1)
    order, tiers = np.empty(goal + 1, np.int64), np.empty(goal + 2, np.int64)
    count = n_tiers = 0
    spent[root], latest = 0.0, (-1.0, -1.0)
    frontier = [(heuristic[root], 0.0, root)]
    while frontier and ranks[goal] < 0:
        promise, cost, node = heapq.heappop(frontier)
        if ranks[node] >= 0:
            continue
        if (promise, cost) != latest or node == goal:
            if count >= limit:  # a run of ties is never cut, since its nodes share their chances
                break
            tiers[n_tiers], latest = count, (promise, cost)
            n_tiers += 1
        order[count], ranks[node] = node, count
        count += 1
        for action in range(n_actions if node < goal else 0):
            after, total = leads[node, action], cost + costs[node, action]
            if total < spent[after] and ranks[after] < 0:
                spent[after] = total
                heapq.heappush(frontier, (total + heuristic[after], total, after))
    tiers[n_tiers] = count

    children = np.full((count, n_actions), -1)
    for rank in range(count):
        node = order[rank]
        for action in range(n_actions if node < goal else 0):
            after = leads[node, action]
            if ranks[after] > rank and spent[node] + costs[node, action] == spent[after]:
                children[rank, action] = ranks[after]
    return order[:count], children, tiers[: n_tiers + 1]


@kernel()
def _flow(children: Ints, shares: Floats, tiers: Ints, solved: bool, persistence: Floats) -> Floats:
    """Return the chance (N, K) that the plan ends at each node or goes on from it."""
    count = len(children)
    through = np.zeros((count, len(persistence)))
    for tier in range(1, len(tiers) - 1):
        first, stop = tiers[tier], tiers[tier + 1]
        for k, q in enumerate(persistence):
            chance = q ** (first - 1) * (1 + (first - 1) * (1 - q))  # of a budget this large
            if not (solved and stop == count):
                chance -= q ** (stop - 1) * (1 + (stop - 1) * (1 - q))
            for rank in range(first, stop):
                through[rank, k] = chance / (stop - first)
    for rank in range(count - 1, -1, -1):
        for child in children[rank]:
            for k in range(len(persistence) if child >= 0 else 0):
                through[rank, k] += through[child, k] * shares[child]
    return through
