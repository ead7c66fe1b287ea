"""Compiled solvers for matrix games and zero-sum Markov games."""

import numpy as np
from numpy.typing import NDArray

from ..model.arrays import Bools, Floats, Ints
from ..model.compiled import kernel

EPSILON = 1e-11
EVALUATIONS = 6  # cheap sweeps between two that solve a matrix game in every state
SETBACKS = 4  # how often they may fail to help before they are given up


@kernel()
def simplex(tableau: Floats, labels: Ints, m: int, n: int, row: Floats, column: Floats) -> float:
    """Return the value of the game in `tableau[:m, :n]`, and fill in both sides' strategies.

    `tableau` needs a spare row and column and is overwritten; `labels` is m + n of scratch space.
    """
    row[:m], column[:n] = 0.0, 0.0
    floor, ceiling, low, high, safest, tightest = -np.inf, np.inf, np.inf, -np.inf, 0, 0
    for i in range(m):
        worst = np.inf
        for j in range(n):
            worst = min(worst, tableau[i, j])
        low = min(low, worst)
        if worst > floor:
            floor, safest = worst, i
    for j in range(n):
        best = -np.inf
        for i in range(m):
            best = max(best, tableau[i, j])
        high = max(high, best)
        if best < ceiling:
            ceiling, tightest = best, j
    if ceiling - floor <= EPSILON * (high - low):  # a saddle point
        row[safest], column[tightest] = 1.0, 1.0
        return floor

    # With the payoffs M moved into [1, 2]: maximise sum(y) subject to M y <= 1 and y >= 0.
    for i in range(m):
        for j in range(n):
            tableau[i, j] = 1 + (tableau[i, j] - low) / (high - low)
    tableau[:m, n], tableau[m, :n], tableau[m, n] = 1.0, -1.0, 0.0
    for k in range(m + n):
        labels[k] = k  # the variable of each column, and then of each row
    for pivots in range(200 * (m + n)):
        bland = pivots > 2 * (m + n)  # slower than the steepest column, but cannot cycle
        q = -1
        for j in range(n):
            if tableau[m, j] < -EPSILON and (
                q < 0 or (labels[j] < labels[q] if bland else tableau[m, j] < tableau[m, q])
            ):
                q = j
        if q < 0:
            break
        p, least = -1, np.inf
        for i in range(m):
            if tableau[i, q] > 100 * EPSILON:
                ratio = max(tableau[i, n], 0.0) / tableau[i, q]
                if ratio < least or (ratio == least and labels[n + i] < labels[n + p]):
                    p, least = i, ratio
        if p < 0:
            break
        inverse = 1 / tableau[p, q]
        tableau[p, q] = 1.0
        for j in range(n + 1):
            tableau[p, j] *= inverse
        for i in range(m + 1):
            if i != p:
                factor, tableau[i, q] = tableau[i, q], 0.0
                for j in range(n + 1):
                    tableau[i, j] -= factor * tableau[p, j]
        labels[q], labels[n + p] = labels[n + p], labels[q]

    rows_total = columns_total = 0.0
    for j in range(n):
        if labels[j] >= n and tableau[m, j] > EPSILON:
            row[labels[j] - n] = tableau[m, j]
            rows_total += tableau[m, j]
    for i in range(m):
        if labels[n + i] < n and tableau[i, n] > EPSILON:
            column[labels[n + i]] = tableau[i, n]
            columns_total += tableau[i, n]
    for i in range(m):
        row[i] /= rows_total
    for j in range(n):
        column[j] /= columns_total
    return float(low + (high - low) * (1 / tableau[m, n] - 1))


@kernel()
def shapley(
    pointers: NDArray[np.uint32],
    targets: NDArray[np.uint32],
    chances: Floats,
    rewards: Floats,
    joints: Ints,
    own_legal: Bools,
    other_legal: Bools,
    discount: float,
    threshold: float,
    max_sweeps: int,
    values: Floats,
    own: Floats,
    other: Floats,
) -> bool:
    """Sweep `values` in place until none moves by over `threshold`; return whether they settled.

    `joints[a, b]` is the joint action of the two sides' moves, whose strategies `own` (S, A) and
    `other` (S, B) are filled in.
    """
    n_states, (n_own, n_other) = len(values), joints.shape
    tableau, labels = np.empty((n_own + 1, n_other + 1)), np.empty(n_own + n_other, np.int64)
    row, column = np.empty(n_own), np.empty(n_other)
    moves, replies = np.empty(n_own, np.int64), np.empty(n_other, np.int64)
    # The rows of the tables that the present strategies play, with their chances.
    width = min(n_own, n_other) ** 2
    played, shares = np.empty((n_states, width), np.uint32), np.empty((n_states, width))
    n_played = np.zeros(n_states, np.int64)
    smallest, setbacks = np.inf, 0

    for sweep in range(max_sweeps):
        change = 0.0
        for k in range(n_states):
            s = k if sweep % 2 else n_states - 1 - k
            m = n = 0
            for a in range(n_own):
                if own_legal[s, a]:
                    moves[m], m = a, m + 1
            for b in range(n_other):
                if other_legal[s, b]:
                    replies[n], n = b, n + 1
            if m == 0:
                values[s] = 0.0
                continue
            for i in range(m):
                for j in range(n):
                    r, ahead = s * joints.size + joints[moves[i], replies[j]], 0.0
                    for e in range(pointers[r], pointers[r + 1]):
                        ahead += chances[e] * values[targets[e]]
                    tableau[i, j] = rewards[r] + discount * ahead
            value = simplex(tableau, labels, m, n, row, column)
            change = max(change, abs(value - values[s]) - 1e-14 * abs(value))
            values[s], count = value, 0
            for j in range(n):
                other[s, replies[j]] = column[j]
            for i in range(m):
                own[s, moves[i]] = row[i]
                for j in range(n if row[i] else 0):
                    if column[j]:
                        played[s, count] = s * joints.size + joints[moves[i], replies[j]]
                        shares[s, count], count = row[i] * column[j], count + 1
            n_played[s] = count
        if change <= threshold:
            return True

        # Evaluating both strategies (Pollatschek & Avi-Itzhak 1969) is quick but may cycle.
        setbacks += change > smallest
        smallest = min(smallest, change)
        for evaluation in range(EVALUATIONS if setbacks < SETBACKS and discount < 1 else 0):
            for k in range(n_states):
                s = k if evaluation % 2 else n_states - 1 - k
                value = 0.0
                for i in range(n_played[s]):
                    r, ahead = np.int64(played[s, i]), 0.0
                    for e in range(pointers[r], pointers[r + 1]):
                        ahead += chances[e] * values[targets[e]]
                    value += shares[s, i] * (rewards[r] + discount * ahead)
                values[s] = value
    return False
