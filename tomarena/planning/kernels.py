"""The compiled solvers: policy evaluation, Bellman sweeps, and Newton's method over the two.

They share a file because Numba's cache does not follow calls into another. States are numbered as
in the `Layout`, except in the tables that the public kernels read and write.
"""

from typing import Any, NamedTuple

import numpy as np

from ..model.arrays import Bools, Floats
from ..model.compiled import kernel
from .lanes import (
    Block,
    Number,
    Vector,
    absolute,
    columns,
    empty,
    exp,
    if_less,
    largest,
    log,
    maximum,
    minimum,
)
from .layout import Indices, Layout

ROUNDING = 2.0**-49  # the noise in one backup, relative to the numbers in it
TIE = 64 * ROUNDING  # values closer than this, relatively, are always tied
NEARLY_ONE = 1 - 2.0**-44  # stands for discount 1 in linear systems, which could be singular
MAX_SWEEPS = 20_000


# Numba tests each signed index for a negative value, which doubles the cost of a sparse product.
_index: Any = np.uint64
_signed: Any = np.int64  # also keeps a constant from compiling a kernel of its own
# Inner kernels count no references, so they must not allocate, nor return an array to a public
# kernel. Python cannot call them.
INNER = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "_nrt": False}
_inner = kernel(fastmath={"contract"}, **INNER)
_summing = kernel(fastmath={"contract", "reassoc", "nsz"}, **INNER)
_public = kernel(fastmath={"contract"}, no_cfunc_wrapper=True)


class Links(NamedTuple):
    """A sparse matrix, entry by entry."""

    sources: Indices
    targets: Indices
    weights: Vector


@_inner
def _part(links: Links, start: int, stop: int) -> Links:
    return Links(links.sources[start:stop], links.targets[start:stop], links.weights[start:stop])


@_inner
def _extremes(vector: Vector) -> tuple[Number, Number]:
    low = high = vector[0]
    for s in range(len(vector)):
        low, high = minimum(low, vector[s]), maximum(high, vector[s])
    return low, high


@_inner
def _size(vector: Vector) -> Number:
    size = 0.0
    for s in range(len(vector)):
        size = maximum(size, absolute(vector[s]))
    return size


@_inner
def _load(vector: Vector, table: Floats, first: int, order: Indices) -> None:
    """Fill the lanes from a table's rows, from `first` on; spare lanes repeat the last row."""
    lanes = columns(vector)
    for s in range(len(order)):
        for k in range(lanes.shape[1]):
            lanes[s, k] = table[min(first + k, len(table) - 1), order[s]]


@_inner
def _store(vector: Vector, table: Floats, first: int, rank: Indices) -> None:
    """Undo `_load`, for a table with a last axis, of actions or of length 1."""
    lanes, depth = columns(vector), table.shape[2]
    for state in range(len(rank)):
        for k in range(min(lanes.shape[1], len(table) - first)):
            for a in range(depth):
                table[_index(first + k), state, a] = lanes[_index(rank[state] * depth + a), k]


# Policy evaluation


@_inner
def _weigh(layout: Layout, policy: Vector, discount: float, weights: Vector, boost: Vector) -> None:
    starts, links, chances, stay = layout.starts, layout.links, layout.chances, layout.stay
    n_actions, discount = len(stay) // len(boost), min(discount, NEARLY_ONE)
    for link in range(len(weights)):
        weights[link] = 0.0
    for s in range(len(boost)):
        rows = range(_index(s * n_actions), _index((s + 1) * n_actions))
        staying = 0.0
        for row in rows:
            staying += policy[row] * stay[row]
        boost[s] = 1.0 / (1.0 - discount * staying)
        for row in rows:
            share = discount * boost[s] * policy[row]
            entry, end = _index(starts[row]), _index(starts[row + _index(1)])
            while entry < end:
                weights[links[entry]] += share * chances[entry]
                entry += _index(1)


@_public
def weigh(layout: Layout, policy: Floats, discount: float) -> tuple[Floats, Floats]:
    """Return the links' weights and a boost: I - discount * P is (I - links) / boost, by rows."""
    weights, boost = np.empty(len(layout.sources) + 1), np.empty(len(layout.order))
    _weigh(layout, policy, discount, weights, boost)
    return weights[:-1], boost


@_inner
def _add_product(links: Links, x: Vector, out: Vector) -> None:
    """Add links @ x to out. If x is out and the links are a triangle, this inverts I - links."""
    sources, targets, weights = links
    for link in range(len(sources)):
        out[sources[link]] += weights[link] * x[targets[link]]


@_summing
def _precondition(first: Links, second: Links, x: Vector, step: Vector, out: Vector) -> None:
    """Turn `step` from x into (I - second)^-1 x; then `out + step` is Eisenstat's product."""
    _add_product(second, step, step)
    for s in range(len(x)):
        out[s] = x[s] - step[s]
    _add_product(first, out, out)


@_summing
def _correct(x: Vector, first: Links, second: Links, r: Vector, shrink: Number, work: Any) -> bool:
    """Add to x the solution of (I - first - second) step = (I - first) r, and destroy r.

    This is van der Vorst's BiCGSTAB, preconditioned by symmetric Gauss-Seidel. It aims to shrink
    the residual by `shrink`, and drops a step that made it grow. Returns False if it stalled.
    """
    (step, p, v, t, u), shadow, patience = work
    n = len(x)
    size = rho = 0.0
    for s in range(n):
        step[s], p[s], t[s] = 0.0, r[s], r[s]
        size += r[s] * r[s]
        rho += shadow[s] * r[s]
    initial, goal = size, size * shrink * shrink
    for _ in range(patience):
        active = if_less(goal, size, 1.0, 0.0)
        _precondition(first, second, p, t, v)
        slope = size = 0.0
        for s in range(n):
            v[s] += t[s]
            slope += shadow[s] * v[s]
        alpha = if_less(0.0, active * absolute(slope), rho / slope, 0.0)
        for s in range(n):
            step[s] += alpha * t[s]
            t[s] = r[s] = r[s] - alpha * v[s]
            size += r[s] * r[s]
        if not largest(if_less(goal, size, 1.0, 0.0)):
            break

        _precondition(first, second, r, t, u)
        along = length = size = rho = 0.0
        for s in range(n):
            u[s] += t[s]
            along += u[s] * r[s]
            length += u[s] * u[s]
        omega = if_less(0.0, active * length, along / length, 0.0)
        for s in range(n):
            step[s] += omega * t[s]
            r[s] -= omega * u[s]
            size += r[s] * r[s]
            rho += shadow[s] * r[s]
        if not largest(if_less(goal, size, 1.0, 0.0)):
            break
        beta = if_less(0.0, absolute(slope * omega), rho / (slope * omega), 0.0)
        for s in range(n):
            t[s] = p[s] = r[s] + beta * (p[s] - omega * v[s])

    for s in range(n):
        x[s] += if_less(size, initial, step[s], 0.0)
    return not largest(if_less(size, maximum(goal, 0.01 * initial) + 1e-300, 0.0, 1.0))


@kernel(no_cpython_wrapper=True, no_cfunc_wrapper=True)
def _workspace(layout: Layout, block: Block) -> Any:
    """Return two vectors, and what `_correct` needs."""
    # An irregular shadow residual; the usual one, the residual itself, breaks down when sparse.
    n = len(layout.order)
    shadow = np.empty(n)
    for s in range(n):
        shadow[s] = 0.5 + (s * s * 2654435761 & 0xFFFFFFFF) / 2**32
    # Allocators keep one large piece for the next call, but hand several back to the system.
    room = empty(7 * n, block)
    work = room[:n], room[n : 2 * n], room[2 * n : 3 * n], room[3 * n : 4 * n], room[4 * n : 5 * n]
    return room[5 * n : 6 * n], room[6 * n :], (work, shadow, layout.patience)


@_inner
def _refine(
    x: Vector, links: Links, split: int, b: Vector, tol: float, r: Vector, work: Any
) -> bool:
    """Correct x until its true residual, which BiCGSTAB's own can drift from, is small."""
    first, second = _part(links, 0, split), _part(links, split, len(links.sources))
    noise = ROUNDING
    for attempt in range(9):
        for s in range(len(x)):
            r[s] = b[s] - x[s]
        _add_product(links, x, r)
        size, goal = _size(r), maximum(tol * _size(b), noise * _size(x))
        if largest(size - goal) <= 0:
            return True
        _add_product(first, r, r)
        shrink = maximum(0.3 * goal / size, ROUNDING)
        if not _correct(x, first, second, r, shrink, work) and attempt:
            break
        noise *= 2
    return False


@_public
def solve_chain(
    layout: Layout,
    links: Links,
    split: int,
    scales: tuple[Floats, Floats],
    right: Floats,
    out: Floats,
    tol: float,
    block: Block,
) -> bool:
    """Solve (I - links) out / after = before * right, for each column; False if that stalls.

    `scales` are `before` and `after`, and `out` starts as a guess.
    """
    (n, m), order, (before, after) = right.shape, layout.order, scales
    (x, r, work), b = _workspace(layout, block), empty(n, block)
    for first in range(0, m, len(block)):
        for s in range(n):
            for k in range(len(block)):
                column = _index(min(first + k, m - 1))  # Spare lanes repeat the last column.
                columns(x)[s, k], columns(b)[s, k] = out[order[s], column], right[order[s], column]
            x[s], b[s] = x[s] / after[s], b[s] * before[s]
        if not _refine(x, links, split, b, tol, r, work):
            return False
        for s in range(n):
            for k in range(min(len(block), m - first)):
                out[order[s], _index(first + k)] = columns(x)[s, k] * after[s]
    return True


# Bellman sweeps


@_inner
def _reward(layout: Layout, features: Floats, weights: Vector, reward: Vector, top: Vector) -> None:
    """Write the reward of each state or of each move, and in `top` the best that a state pays."""
    order, depth, n_actions = layout.order, features.shape[1], len(layout.legal) // len(top)
    for s in range(len(top)):
        paid, best = 0.0, -np.inf
        for a in range(n_actions):
            if a < depth:
                paid = 0.0
                for j in range(features.shape[2]):
                    paid += features[order[s], a, j] * weights[j]
                reward[_index(s * depth + a)] = paid
            if layout.legal[_index(s * n_actions + a)]:
                best = maximum(best, paid)
        if largest(best) == -np.inf:  # a terminal state
            reward[_index(s * depth)] = best = 0.0
        top[s] = best


@kernel(fastmath={"contract"}, forceinline=True, **INNER)
def _q(layout: Layout, reward: Vector, discount: float, values: Vector, s: int, row: int) -> Number:
    """Return the value of a move; -inf if it is illegal."""
    entry, end, ahead = _index(layout.starts[row]), _index(layout.starts[row + _index(1)]), 0.0
    paid = reward[row if len(reward) > len(values) else _index(s)] if entry < end else -np.inf
    while entry < end:
        ahead += layout.chances[entry] * values[layout.successors[entry]]
        entry += _index(1)
    return paid + discount * ahead


@_inner
def _soften(moves: Vector, best: Vector, start: int, stop: int) -> None:
    """For these states, turn Q into its softmax, and the best Q into the log-sum-exp."""
    n_actions = len(moves) // len(best)
    for s in range(_index(start), _index(stop)):
        top = best[s]
        for row in range(s * _index(n_actions), (s + _index(1)) * _index(n_actions)):
            moves[row] -= top
    for row in range(_index(start * n_actions), _index(stop * n_actions)):
        moves[row] = exp(moves[row])  # in a loop of its own, which one mind too can run in SIMD
    for s in range(_index(start), _index(stop)):
        rows, total = range(s * _index(n_actions), (s + _index(1)) * _index(n_actions)), 0.0
        for row in rows:
            total += moves[row]
        share = 1.0 / total
        for row in rows:
            moves[row] *= share
        best[s] += log(total)


@_inner
def _sweep(
    layout: Layout,
    reward: Vector,
    discount: float,
    soft: bool,
    direction: int,
    values: Vector,
    change: Vector,
    moves: Vector,
    keep: bool,
) -> None:
    """Back up each state into `change`. If `keep`, leave in `moves` the soft policy or hard Q.

    Direction 0 leaves `values` alone. Directions 1 and -1 update them on the way (Gauss-Seidel),
    with the chance of staying put solved out.
    """
    n, stay = len(values), layout.stay
    n_actions = len(stay) // n
    for i in range(n):
        s = n - 1 - i if direction < 0 else i
        rows = range(_index(s * n_actions), _index((s + 1) * n_actions))
        top, staying = -np.inf, 0.0
        for row in rows:
            q = _q(layout, reward, discount, values, s, row)
            if keep or soft:
                moves[row] = q
            top, staying = maximum(top, q), if_less(top, q, stay[row], staying)
        if not direction:
            change[_index(s)] = top if soft else top - values[_index(s)]
            continue
        if soft:
            change[_index(s)], staying = top, 0.0
            _soften(moves, change, s, s + 1)
            top = change[_index(s)]
            for row in rows:
                staying += moves[row] * stay[row]
        gain = (top - values[_index(s)]) / (1.0 - min(discount, NEARLY_ONE) * staying)
        change[_index(s)] = gain
        values[_index(s)] += gain
    if soft and not direction:
        _soften(moves, change, _signed(0), n)
        for s in range(n):
            change[s] -= values[s]


@_inner
def _choose(moves: Vector, n_actions: int, rationality: Number, tie: Number) -> None:
    """Turn Q into a policy: Boltzmann, or at infinite rationality an equal share for each tie."""
    graded = largest(if_less(rationality, np.inf, 1.0, 0.0)) > 0
    for s in range(len(moves) // n_actions):
        rows = range(_index(s * n_actions), _index((s + 1) * n_actions))
        top, total = -np.inf, 0.0
        for row in rows:
            top = maximum(top, moves[row])
        for row in rows:
            odds = if_less(moves[row], top - tie, 0.0, 1.0)
            if graded:
                odds = if_less(rationality, np.inf, exp(rationality * (moves[row] - top)), odds)
            moves[row] = odds
            total += odds
        share = 1.0 / total
        for row in rows:
            moves[row] *= share


@_public
def choose(q: Floats, n_actions: int, rationality: float, tie: float) -> None:
    _choose(q, n_actions, rationality, tie)


# Planning


@_inner
def _converge(
    layout: Layout,
    reward: Vector,
    discount: float,
    soft: bool,
    warm: bool,
    tol: Number,
    scale: Number,
    vectors: tuple[Vector, Vector, Vector, Links, Any],
) -> bool:
    """Bring the values within `tol` of the fixed point; False if that stalls.

    Only a plain backup can end the search: the error is at most the span of its changes, times
    discount / (1 - discount). Lanes make backups so cheap that they repeat them for as long as they
    keep pace, which is enough if the states mix fast. Hard minds then try Gauss-Seidel sweeps in
    the same way. What is left goes to Newton's method: a sweep, or for a soft mind that is close a
    backup, then an inexact evaluation of its policy.
    """
    values, change, moves, chain, work = vectors
    n, n_links, boost = len(values), len(layout.sources), work[0][1]
    mixing = columns(values).shape[1] > 1
    sweeping, checking = not soft, mixing or (soft and warm)
    direction, pace, slack, last = -1, np.inf, 1.0, np.inf
    # Evaluation errors grow by 1 / (1 - discount), and can send the policy round in circles.
    loosest = minimum(0.1, 10 * (1 - discount) + 1e-5)
    noise, goal, excess = tol, tol, np.inf
    for sweep in range(MAX_SWEEPS):
        if sweep % 8 == 0 or not (sweeping or mixing):
            noise = slack * ROUNDING * (scale + _size(values))
            goal = maximum(tol * (1 - discount), noise) + 1e-300
        if checking:
            keep = soft or not mixing or excess < 2  # The next policy may be the last.
            _sweep(layout, reward, discount, soft, _signed(0), values, change, moves, keep)
            low, high = _extremes(change)
            excess = largest((high - low) / goal)
            if largest((high - low) / noise) < 16:
                slack *= 2  # long rows and cancellation make more noise than usual
            if excess <= 1 or mixing or not soft or largest(high - low) > 1:
                drift = maximum(low, 0.0) + minimum(high, 0.0)
                drift *= discount / (1 - min(discount, NEARLY_ONE))
                for s in range(n):
                    values[s] += change[s] + drift
                if excess <= 1 and keep:
                    return True
                if excess > 1:
                    checking = mixing = mixing and excess < pace
                    pace = min(pace * 0.8, excess * 1.2) if mixing else np.inf
                continue
            size = _size(change) / goal
        else:
            direction = -direction
            # A hard policy mends slowly. With an odd period, evaluations alternate direction.
            due = soft or sweep % 5 == 4
            _sweep(layout, reward, discount, soft, direction, values, change, moves, due)
            size = _size(change) / goal
            excess = largest(size)
            checking = excess <= 1
            if due:
                sweeping, pace = sweeping and excess < pace, min(pace * 0.4, excess * 1.5)
            if checking or sweeping or not due:
                continue

        if not soft:
            _choose(moves, len(moves) // n, scale + np.inf, scale * 0.0)
        _weigh(layout, moves, discount, chain.weights, boost)
        first, second = _part(chain, 0, layout.split), _part(chain, layout.split, n_links)
        if direction < 0:
            first, second = second, first
        if checking:  # Give the backup's changes the form of a sweep's.
            for s in range(n):
                change[s] *= boost[s]
            _add_product(first, change, change)
        else:
            for s in range(n):
                values[s] -= change[s]
        # Solve more exactly after a setback, and as the policy settles (Eisenstat and Walker).
        loosest = maximum(if_less(size, last, loosest, 0.5 * loosest), 1e-8)
        shrink = minimum(loosest, if_less(last, np.inf, size * size / (last * last), 1.0))
        checking = largest(shrink * size) <= 1 or (soft and largest(size * goal) < 1)
        last = size
        if not _correct(values, first, second, change, maximum(shrink, 0.3 / size), work):
            break
    return False


@_public
def solve(
    layout: Layout,
    features: Floats,
    discount: float,
    soft: bool,
    stationary: bool,
    warm: bool,
    block: Block,
    minds: Floats,
    out_values: Floats,
    out_policy: Floats,
    solved: Bools,
) -> None:
    """Plan for each mind: a row of weights, then tolerance and (for hard choices) rationality.

    Features are (S, A or 1, d), values (K, T, S) and policies (K, T, S, A). If `warm`, the last
    values hold a guess, or for a finite horizon the values that follow it.
    """
    order, (_, n_times, n, n_actions), d = layout.order, out_policy.shape, features.shape[2]
    values, change, work = _workspace(layout, block)
    reward, moves = empty(n * features.shape[1], block), empty(n * n_actions, block)
    mind, fields = empty(d + 2, block), np.empty(d + 2, np.uint32)
    for j in range(d + 2):
        fields[j] = j
    chain = Links(layout.sources, layout.targets, empty(len(layout.sources) + 2, block))

    for first in range(0, len(minds), len(block)):
        _load(mind, minds, first, fields)
        _reward(layout, features, mind, reward, change)
        tol, rationality, scale = mind[d], mind[d + 1], _size(change) + 1.0 * soft
        if warm:
            _load(values, out_values[:, -1], first, order)
        else:  # From below, good news spreads through a whole sweep at once.
            floor = _extremes(change)[0] * (1 / (1 - discount) if stationary else 0.0)
            for s in range(n):
                values[s] = floor
        for t in range(n_times - 1, -1, -1):
            done = True
            if stationary:
                vectors = values, change, moves, chain, work
                done = _converge(layout, reward, discount, soft, warm, tol, scale, vectors)
            else:
                plain, keep = _signed(0), not stationary
                _sweep(layout, reward, discount, soft, plain, values, change, moves, keep)
                for s in range(n):
                    values[s] += change[s]
            if not soft:
                tie = maximum(tol, TIE * _size(values))
                _choose(moves, n_actions, rationality, tie)
            for s in range(n):
                if not layout.legal[_index(s * n_actions)]:
                    moves[_index(s * n_actions)] = 0.0
            _store(values, out_values[:, t, :, None], first, layout.rank)
            _store(moves, out_policy[:, t], first, layout.rank)
            for k in range(first, min(first + len(block), len(minds))):
                solved[k] = done
