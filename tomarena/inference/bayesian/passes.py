"""Compiled forward and backward passes over a hidden chain (Rabiner 1989)."""

from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.compiled import kernel

# The log-likelihood of a move that a mind rules out. It is finite, so that when every mind has
# been wrong the least wrong ones carry on, yet low enough to weigh exactly 0 until then.
RULED_OUT = -1e6


class Links(NamedTuple):
    """A game's transitions in rows s * J + j, and the players' parts in joint action j."""

    pointers: Any
    targets: Any
    chances: Any
    own: Ints  # (J,), the actor's action
    others: Floats  # (S, J), the chance of the other players' actions


class Packed(NamedTuple):
    """Stretches of layers, laid end to end."""

    stretches: Ints  # where each begins among the layers, and where the last ends
    weights: Floats  # how often each was seen
    layers: Ints  # likewise, among the states
    states: Ints
    fits: Floats
    evidence: Floats  # (layers, J)


@kernel()
def reach(links: Links, states: Ints, evidence: Floats) -> tuple[Ints, Ints, Floats]:
    """Return the joint action, target and chance of each way out of the states."""
    n_joint, size = len(evidence), 0
    for s in states:
        size += links.pointers[(s + 1) * n_joint] - links.pointers[s * n_joint]
    joints, targets, chances = np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size)
    n = 0
    for s in states:
        for j in range(n_joint):
            if evidence[j] > 0:
                for e in range(
                    links.pointers[s * n_joint + j], links.pointers[s * n_joint + j + 1]
                ):
                    joints[n], targets[n] = j, links.targets[e]
                    chances[n] = evidence[j] * links.others[s, j] * links.chances[e]
                    n += 1
    return joints[:n], targets[:n], chances[:n]


@kernel()
def forward(links: Links, packed: Packed, policies: Floats, start: Floats) -> tuple[Floats, Floats]:
    """Return K minds' log-likelihoods, and their chances (n, K) of the last layer's states.

    Args:
        policies: (K, S, A).
        start: the chances (n, K) of the first layer's states; with no rows, its fit.
    """
    n_minds, n_joint = len(policies), len(links.own)
    place = np.full(len(links.others), -1)
    totals, flow, mass = np.zeros(n_minds), np.empty(n_minds), start
    for stretch in range(len(packed.weights)):
        for layer in range(packed.stretches[stretch], packed.stretches[stretch + 1]):
            low, high = packed.layers[layer], packed.layers[layer + 1]
            opens = layer == packed.stretches[stretch]
            if layer == 0 and len(start):
                continue
            grown, sums, fit = np.zeros((high - low, n_minds)), np.zeros(n_minds), 0.0
            for p in range(high - low):
                place[packed.states[low + p]] = p
                fit += packed.fits[low + p]
            for i in range(0 if opens else len(mass)):
                s = packed.states[low - len(mass) + i]
                for j in range(n_joint):
                    odds, row = packed.evidence[layer, j] * links.others[s, j], s * n_joint + j
                    if odds == 0:
                        continue
                    for k in range(n_minds):
                        flow[k] = odds * mass[i, k] * policies[k, s, links.own[j]]
                    for e in range(links.pointers[row], links.pointers[row + 1]):
                        p = place[links.targets[e]]
                        if p >= 0:
                            chance = links.chances[e] * packed.fits[low + p]
                            for k in range(n_minds):
                                grown[p, k] += chance * flow[k]
            for p in range(high - low):
                place[packed.states[low + p]] = -1
                for k in range(n_minds):
                    sums[k] += grown[p, k]
            for p in range(high - low):
                for k in range(n_minds):  # a mind that rules the step out starts afresh
                    grown[p, k] = grown[p, k] / sums[k] if sums[k] else packed.fits[low + p] / fit
            for k in range(0 if opens else n_minds):
                totals[k] += packed.weights[stretch] * (np.log(sums[k]) if sums[k] else RULED_OUT)
            mass = grown
    return totals, mass


@kernel()
def smooth(
    links: Links, packed: Packed, policy: Floats, scores: Floats
) -> tuple[float, Floats, Floats]:
    """Return a policy's log-likelihood, the expected counts (S, A), and part of a variance.

    The variance is that of the sum of `scores` (S, A, d) over the hidden moves, less each move's
    own square, which follows from the counts. Every legal move must have some chance.
    """
    n_joint, d, n = len(links.own), scores.shape[2], len(packed.states)
    place = np.full(len(links.others), -1)
    ahead, behind, past = np.zeros(n), np.zeros(n), np.zeros((n, d))
    scales = np.ones(len(packed.layers))
    counts, spread, total = np.zeros(policy.shape), np.zeros((d, d)), 0.0
    for stretch in range(len(packed.weights)):
        first, last = packed.stretches[stretch], packed.stretches[stretch + 1]
        weight, mean = packed.weights[stretch], np.zeros(d)
        for p in range(packed.layers[first], packed.layers[first + 1]):
            ahead[p] = packed.fits[p]
        for p in range(packed.layers[last - 1], packed.layers[last]):
            behind[p] = 1
        for turn in range(2 * (last - first - 1)):
            outward = first + 1 + turn < last
            layer = first + 1 + turn if outward else 2 * last - first - 2 - turn
            low, high = packed.layers[layer], packed.layers[layer + 1]
            for p in range(low, high):
                place[packed.states[p]] = p
            for i in range(packed.layers[layer - 1], low):
                s = packed.states[i]
                for j in range(n_joint if ahead[i] > 1e-200 else 0):
                    a, row, onward = links.own[j], s * n_joint + j, 0.0
                    odds = packed.evidence[layer, j] * links.others[s, j] * policy[s, a]
                    if odds == 0:
                        continue
                    for e in range(links.pointers[row], links.pointers[row + 1]):
                        p = place[links.targets[e]]
                        if p < 0:
                            continue
                        chance = odds * links.chances[e] * packed.fits[p]
                        if outward:
                            ahead[p] += ahead[i] * chance
                            for u in range(d):
                                past[p, u] += ahead[i] * chance * (past[i, u] + scores[s, a, u])
                        else:
                            onward += chance * behind[p] / scales[layer]
                    if onward:
                        behind[i] += onward
                        share = ahead[i] * onward
                        counts[s, a] += weight * share
                        for u in range(d):
                            mean[u] += share * scores[s, a, u]
                            for v in range(d):
                                spread[u, v] += 2 * weight * share * scores[s, a, u] * past[i, v]
            scale = 0.0
            for p in range(low, high):
                place[packed.states[p]] = -1
                scale += ahead[p]
            if outward:
                if scale == 0:
                    return -np.inf, counts, spread
                scales[layer], total = scale, total + weight * np.log(scale)
                for p in range(low, high):
                    for u in range(d if ahead[p] else 0):
                        past[p, u] /= ahead[p]
                    ahead[p] /= scale
        for u in range(d):
            for v in range(d):
                spread[u, v] -= weight * mean[u] * mean[v]
    return total, counts, spread
