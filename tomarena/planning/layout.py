"""An MDP's transitions, rearranged once for the kernels."""

import math
from collections.abc import Callable
from functools import wraps
from typing import NamedTuple, TypeVar
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Bools, Floats, frozen
from ..model.compiled import kernel
from ..model.mdp import MDP

# Unsigned, so that Numba skips its test for negative indices.
Indices = NDArray[np.uint32]
Derived = TypeVar("Derived")


class Rows(NamedTuple):
    """The MDP's own sparse transitions."""

    starts: Indices
    successors: Indices
    chances: Floats


class Layout(NamedTuple):
    """Transitions with the states renumbered breadth first.

    In that order a path through a maze climbs once and descends once, so a sweep in each direction
    carries a value all the way; and on a grid, neighbours in memory do not wait for each other.

    Illegal moves have empty rows. A terminal state gets one move, with one entry of chance 0.

    A link joins two distinct states, whatever the action. Links to earlier states come first, by
    rising source, then links to later states, by falling source. So one pass over either half
    solves a triangular system.
    """

    order: Indices  # (S,) the MDP's number for each state
    rank: Indices  # (S,) the reverse
    legal: Bools  # (S * A,)
    stay: Floats  # (S * A,) the chance of not moving
    starts: Indices  # (S * A + 1,) where each row's entries start
    successors: Indices  # for each entry
    chances: Floats  # for each entry
    links: Indices  # for each entry; one past the last link if it does not move
    sources: Indices  # for each link
    targets: Indices  # for each link
    split: int  # the number of links to earlier states
    patience: int  # the iterations of a linear solve that cost about as much as factorising


def once_per_mdp(derive: Callable[[MDP], Derived]) -> Callable[[MDP], Derived]:
    """Remember a result for as long as its MDP lives."""
    known: WeakKeyDictionary[MDP, Derived] = WeakKeyDictionary()

    @wraps(derive)
    def remembered(mdp: MDP) -> Derived:
        if mdp not in known:
            known[mdp] = derive(mdp)
        return known[mdp]

    return remembered


@once_per_mdp
def rows_of(mdp: MDP) -> Rows:
    matrix = mdp.transitions
    parts = (part.astype(np.int32, copy=False) for part in (matrix.indptr, matrix.indices))
    starts, successors = (frozen(part.view(np.uint32)) for part in parts)
    return Rows(starts, successors, matrix.data)


@once_per_mdp
def layout_of(mdp: MDP) -> Layout:
    starts, successors, chances = rows_of(mdp)
    order, _ = _breadth_first(starts, successors, mdp.n_actions, mdp.n_states)
    rank, stay, starts, successors, chances = _renumber(order, starts, successors, chances)
    legal, links = mdp.legal.take(order, 0).ravel(), _links(starts, successors, mdp.n_actions)
    return Layout(order, rank, legal, stay, starts, successors, chances, *links)


@once_per_mdp
def depth_of(mdp: MDP) -> float:
    """Return how many moves it takes to reach m states, over the root of m, for a sample.

    That is under 2 on an open grid, much more in a maze, and near 0 where moves lead anywhere.
    """
    starts, successors, _ = rows_of(mdp)
    sample = min(mdp.n_states, 1000)
    return _breadth_first(starts, successors, mdp.n_actions, sample)[1] / math.sqrt(sample)


@kernel(no_cfunc_wrapper=True)
def _breadth_first(
    starts: Indices, successors: Indices, n_actions: int, enough: int
) -> tuple[Indices, int]:
    """Order at least `enough` states, and count the levels that they fill."""
    n = (len(starts) - 1) // n_actions
    order, seen = np.empty(n, np.uint32), np.zeros(n, np.bool_)
    root = queued = depth = next_level = 0
    for done in range(n):
        if queued >= enough:
            break
        if done == queued:
            while seen[root]:
                root += 1
            order[queued], seen[root] = root, True
            queued += 1
        if done == next_level:
            depth, next_level = depth + 1, queued
        row = order[done] * n_actions
        for entry in range(starts[row], starts[row + n_actions]):
            if not seen[successors[entry]]:
                order[queued], seen[successors[entry]] = successors[entry], True
                queued += 1
    return order, depth


@kernel(no_cfunc_wrapper=True)
def _renumber(
    order: Indices, starts: Indices, successors: Indices, chances: Floats
) -> tuple[Indices, Floats, Indices, Indices, Floats]:
    rank, n_actions = np.empty(len(order), np.uint32), (len(starts) - 1) // len(order)
    for s in range(len(order)):
        rank[order[s]] = s
    stay, new_starts = np.zeros(len(starts) - 1), np.zeros(len(starts), np.uint32)
    room = len(chances) + len(order)
    new_successors, new_chances = np.empty(room, np.uint32), np.empty(room)
    filled = 0
    for s in range(len(order)):
        if starts[order[s] * n_actions] == starts[(order[s] + 1) * n_actions]:
            new_successors[filled], new_chances[filled] = s, 0
            filled += 1
        for a in range(n_actions):
            row = order[s] * n_actions + a
            for entry in range(starts[row], starts[row + 1]):
                new_successors[filled] = rank[successors[entry]]
                new_chances[filled] = chances[entry]
                if successors[entry] == order[s]:
                    stay[s * n_actions + a] = chances[entry]
                filled += 1
            new_starts[s * n_actions + a + 1] = filled
    return rank, stay, new_starts, new_successors[:filled], new_chances[:filled]


@kernel(no_cfunc_wrapper=True)
def _links(
    starts: Indices, successors: Indices, n_actions: int
) -> tuple[Indices, Indices, Indices, int, int]:
    n, room = (len(starts) - 1) // n_actions, len(successors)
    links = np.empty(room, np.uint32)
    sources, targets = np.empty(room, np.uint32), np.empty(room, np.uint32)
    link_to, linked_from = np.empty(n, np.uint32), np.zeros(n, np.uint32)
    front, back, reach = 0, room, 0
    for s in range(n):
        link_to[s], linked_from[s] = room, s + 1
        for entry in range(starts[s * n_actions], starts[(s + 1) * n_actions]):
            target = successors[entry]
            if linked_from[target] != s + 1:
                front, back = front + (target < s), back - (target > s)
                link = front - 1 if target < s else back
                sources[link], targets[link] = s, target
                link_to[target], linked_from[target] = link, s + 1
                reach += abs(target - s)
            links[entry] = link_to[target]

    gap = back - front
    for entry in range(room):
        links[entry] -= gap * (links[entry] >= back)
    for link in range(front, room - gap):
        sources[link], targets[link] = sources[link + gap], targets[link + gap]
    # A link's mean reach is the width of the graph, which decides how far factors fill in.
    patience = 30 + min(2 * reach // (room - gap + 1), 4 * int(n**0.5))
    return links, sources[: room - gap], targets[: room - gap], front, patience
