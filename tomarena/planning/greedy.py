"""Modified policy iteration for one hard mind (Puterman and Shin 1978), which needs no layout.

Each round improves the policy, then follows it for some steps. A step backs up all states at once,
so an error that they share changes no choice, and only the span of the changes matters.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..model.arrays import Floats
from ..model.compiled import kernel
from .kernels import INNER, ROUNDING, TIE
from .lanes import MANY, WIDTH, Vector, empty, flat, gather, largest, maximum, minimum
from .layout import Indices, Rows

PAIRS = 24  # of steps in a round, at most
MAX_IDLE = 20  # rounds without a switch; a settled policy is better left to a linear solver

_index: Any = np.uint64
_inner = kernel(fastmath={"contract"}, **INNER)
_summing = kernel(fastmath={"contract", "reassoc", "nsz"}, **INNER)


class Chain(NamedTuple):
    """The policy's moves, for slices of eight states that step together (sliced ELLPACK).

    A slot holds an entry for each state of its slice; short rows are padded with weights of 0.
    Spare states in the last slice repeat the last real one.
    """

    moves: Indices  # each state's row of the transitions
    starts: Indices  # each slice's first slot
    ends: Indices  # one past the last slot that it uses
    targets: Indices  # eight for each slot
    weights: Vector  # lanes for each slot: the chances times the discount
    paid: Vector  # lanes for each slice


@_inner
def _step(chain: Chain, values: Vector, out: Vector) -> None:
    for i in range(len(values)):
        total, slot = chain.paid[i], _index(chain.starts[i])
        while slot < chain.ends[i]:
            total += chain.weights[slot] * gather(values, chain.targets, slot)
            slot += _index(1)
        out[i] = total


@_inner
def _changes(new: Vector, old: Vector) -> tuple[float, float, float]:
    """Return the least change, the span of the changes, and the size of the new values."""
    low = high = new[0] - old[0]
    size = 0.0
    for i in range(len(new)):
        low, high = minimum(low, new[i] - old[i]), maximum(high, new[i] - old[i])
        size = maximum(size, maximum(new[i], 0.0 - new[i]))
    return -largest(0.0 - low), largest(high) + largest(0.0 - low), largest(size)


@_inner
def _copy(source: Vector, out: Vector) -> None:
    for i in range(len(out)):
        out[i] = source[i]


@kernel(fastmath={"contract"}, forceinline=True, **INNER)
def _switch(chain: Chain, rows: Rows, discount: float, s: int, row: int, paid: float) -> None:
    i, entry, end = s // WIDTH, _index(rows.starts[row]), _index(rows.starts[row + _index(1)])
    chain.moves[s], flat(chain.paid)[s] = row, paid
    chain.ends[i] = max(_index(chain.ends[i]), chain.starts[i] + end - entry)
    place = chain.starts[i] * _index(WIDTH) + _index(s % WIDTH)
    while place < chain.ends[i] * _index(WIDTH):
        flat(chain.weights)[place] = discount * rows.chances[entry] if entry < end else 0.0
        chain.targets[place] = rows.successors[entry] if entry < end else s
        place, entry = place + _index(WIDTH), entry + _index(1)


@_inner
def _improve(
    chain: Chain,
    rows: Rows,
    reward: Floats,
    discount: float,
    values: Floats,
    out: Floats,
    q: Floats,
    safety: tuple[Floats, float, float],
) -> int:
    """Back up each state whose best move may have been overtaken; return how many switched.

    No move gains on another by more than the span of the changes in value, summed in `travelled`
    (Hastings 1976). `out` already holds the backups of the other states.
    """
    (starts, successors, chances), (safe_until, travelled, margin) = rows, safety
    n_actions, switched = q.shape[1], 0
    for s in range(len(values)):
        if safe_until[s] > travelled + margin:
            continue
        state = _index(min(s, len(q) - 1))
        top, second, best, paid = -np.inf, -np.inf, state * _index(n_actions), 0.0
        for a in range(n_actions):
            row = state * _index(n_actions) + _index(a)
            entry, end, ahead = _index(starts[row]), _index(starts[row + _index(1)]), 0.0
            pays = reward[row if len(reward) > len(q) else state] if entry < end else -np.inf
            while entry < end:
                ahead += chances[entry] * values[successors[entry]]
                entry += _index(1)
            q[state, a] = worth = pays + discount * ahead
            second, best = maximum(second, minimum(top, worth)), row if worth > top else best
            top = maximum(top, worth)
        if top == -np.inf:  # a terminal state
            top = 0.0
        else:
            paid = reward[best if len(reward) > len(q) else state]
        out[s], safe_until[s] = top, travelled + top - second
        if best != chain.moves[s]:
            _switch(chain, rows, discount, s, best, paid)
            switched += 1
    return switched


@_summing
def _extrapolate(first: Floats, second: Floats, values: Floats, slowest: float) -> None:
    """Sum the geometric series that three evenly spaced values begin, if they do (Aitken).

    Regions that the policy never leaves drift apart at the discount's own slow rate.
    """
    mean = mean_bend = square = cross = square_bend = 0.0
    for s in range(len(values)):
        gain = values[s] - second[s]
        bend = second[s] - first[s] - gain
        mean, mean_bend = mean + gain, mean_bend + bend
        square, cross, square_bend = square + gain**2, cross + gain * bend, square_bend + bend**2
    square -= mean * mean / len(values)
    cross -= mean * mean_bend / len(values)
    square_bend -= mean_bend * mean_bend / len(values)
    if cross > 0 and cross / square_bend * cross > 0.5 * square > 0:
        rest = minimum(cross / square_bend, slowest / (1 - slowest))
        for s in range(len(values)):
            values[s] += rest * (values[s] - second[s])


@_inner
def _follow(
    chain: Chain, discount: float, goal: float, values: Vector, spare: tuple[Vector, Vector, Vector]
) -> None:
    """Take steps until their changes span less than `goal`, or else extrapolate."""
    ahead, first, second = spare
    _copy(values, first)
    for pair in range(PAIRS):
        if pair == PAIRS // 2:
            _copy(values, second)
        _step(chain, values, ahead)
        _step(chain, ahead, values)
        if (pair < 4 or pair % 2) and _changes(values, ahead)[1] <= goal:
            return
    _extrapolate(flat(first), flat(second), flat(values), math.pow(discount, 1.0 * PAIRS))


@kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _blank_chain(rows: Rows, n_slices: int, n_actions: int) -> Chain:
    """Make room in each slice for its longest row."""
    starts, ends = np.empty(n_slices, np.uint32), np.empty(n_slices, np.uint32)
    n_rows, size, n_slots = len(rows.starts) - 1, WIDTH * n_actions, 0
    for i in range(n_slices):
        starts[i] = ends[i] = n_slots
        longest = np.uint32(0)
        for row in range(_index(i * size), _index(min((i + 1) * size, n_rows))):
            longest = max(longest, np.uint32(rows.starts[row + _index(1)] - rows.starts[row]))
        n_slots += int(np.int64(longest))
    moves, targets = np.empty(n_slices * WIDTH, np.uint32), np.empty(n_slots * WIDTH, np.uint32)
    weights = empty(n_slots, MANY)
    for s in range(len(moves)):
        moves[s] = n_rows
    for place in range(len(targets)):
        targets[place], flat(weights)[place] = 0, 0.0
    return Chain(moves, starts, ends, targets, weights, empty(n_slices, MANY))


@kernel(fastmath={"contract"}, no_cfunc_wrapper=True)
def iterate(
    rows: Rows, reward: Floats, discount: float, tol: float, graded: bool, out: Floats, q: Floats
) -> bool:
    """Bring the guess in `out` (S,) within `tol` of the values; False if that is taking too long.

    The guess must be 0 in terminal states. Rewards are (S,) or (S * A,). Q (S, A) is written too,
    but unless choices are `graded`, it is up to date only where the best move has a close rival.
    """
    n, m = len(q), -(-len(q) // WIDTH)
    chain = _blank_chain(rows, m, q.shape[1])
    values, ahead, seen, safe_until = empty(m, MANY), empty(m, MANY), empty(m, MANY), empty(m, MANY)
    first, second = empty(m, MANY), empty(m, MANY)
    for s in range(m * WIDTH):
        flat(values)[s] = flat(seen)[s] = out[min(s, n - 1)]
        flat(safe_until)[s] = -np.inf

    travelled, slack, low, span, idle, done = 0.0, 1.0, 0.0, 0.0, 0, False
    # A change of policy crosses a grid at about one cell a round.
    for rounds_left in range(100 + 2 * int(math.sqrt(n)), -1, -1):
        _, span, size = _changes(values, seen)
        travelled += discount * span
        _copy(values, seen)
        _step(chain, values, ahead)
        margin = np.inf if graded else 2 * maximum(tol, TIE * (size / (1 - discount) + travelled))
        safety = flat(safe_until), travelled, margin
        switched = _improve(chain, rows, reward, discount, flat(values), flat(ahead), q, safety)
        low, span, size = _changes(ahead, values)
        values, ahead = ahead, values

        noise = slack * ROUNDING * size
        goal = maximum(tol * (1 - discount), noise)
        done, idle = span <= goal, idle + (switched == 0)
        if done or idle > MAX_IDLE or not rounds_left:
            break
        slack *= 2 if span < 16 * noise else 1  # long rows make more noise than usual
        goal = maximum(goal / 2, span * minimum(0.1, 10 * switched / n))
        _follow(chain, discount, goal, values, (ahead, first, second))

    drift = (maximum(low, 0.0) + minimum(low + span, 0.0)) * discount / (1 - discount)
    for s in range(n):
        out[s] = flat(values)[s] + drift
    return done
