"""The point-based backup."""

from typing import NamedTuple

import numpy as np

from ..model.arrays import Bools, Floats, Ints
from ..model.compiled import kernel


class Blocks(NamedTuple):
    """The transitions, in a block for each kind of sight, action, cue and next sight."""

    blocks: Ints  # the first block of each kind * A + action
    next_kinds: Ints  # of each block
    entries: Ints  # the first of each block
    slots: Ints  # (entries, 2), from and to
    chances: Floats


class Choices(NamedTuple):
    """Each point's plan: an action, and for each of its blocks the vector to follow."""

    actions: Ints
    onward: Ints


@kernel(fastmath={"reassoc", "contract"})
def search(
    points: Floats,
    kinds: Ints,
    firsts: Ints,
    widths: Ints,
    legal: Bools,
    rewards: Floats,
    discount: float,
    vectors: Floats,
    rules: Blocks,
    choices: Choices,
) -> Floats:
    """Return Q (P, A), and note each point's best action and the vector to follow each percept."""
    blocks, next_kinds, entries, slots, chances = rules
    actions, onward = choices
    n_actions = legal.shape[1]
    q = np.full((len(points), n_actions), -np.inf)
    child, picks = np.empty(points.shape[1]), np.zeros(onward.shape[1], np.int64)
    for p in range(len(points)):
        top = -np.inf
        for action in range(n_actions):
            if not legal[kinds[p], action]:
                continue
            move, value = kinds[p] * n_actions + action, 0.0
            for w in range(widths[kinds[p]]):
                value += points[p, w] * rewards[kinds[p], action, w]
            for block in range(blocks[move], blocks[move + 1]):
                width, mass = widths[next_kinds[block]], 0.0
                for w in range(width):
                    child[w] = 0
                for e in range(entries[block], entries[block + 1]):
                    flow = points[p, slots[e, 0]] * chances[e]
                    child[slots[e, 1]] += flow
                    mass += flow
                first, best = firsts[next_kinds[block]], -np.inf
                for v in range(first, firsts[next_kinds[block] + 1] if mass else first + 1):
                    worth = 0.0
                    for w in range(width):
                        worth += child[w] * vectors[v, w]
                    if worth > best:
                        best, picks[block - blocks[move]] = worth, v
                value += discount * best
            q[p, action] = value
            if value > top:
                top, actions[p] = value, action
                for k in range(len(picks)):
                    onward[p, k] = picks[k]
    return q


@kernel()
def follow(
    kinds: Ints,
    choices: Choices,
    rewards: Floats,
    discount: float,
    vectors: Floats,
    rules: Blocks,
) -> Floats:
    """Return the vectors of taking each point's action and then following its chosen vectors."""
    blocks, _, entries, slots, chances = rules
    actions, onward = choices
    result = np.zeros_like(vectors)
    for p in range(len(kinds)):
        move = kinds[p] * rewards.shape[1] + actions[p]
        if blocks[move] < blocks[move + 1]:
            for w in range(vectors.shape[1]):
                result[p, w] = rewards[kinds[p], actions[p], w]
        for block in range(blocks[move], blocks[move + 1]):
            v = onward[p, block - blocks[move]]
            for e in range(entries[block], entries[block + 1]):
                result[p, slots[e, 0]] += discount * chances[e] * vectors[v, slots[e, 1]]
    return result
