"""The desire under which a finite-state controller is best (Choi and Kim 2011)."""

from collections import deque
from collections.abc import Hashable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.optimize import linprog
from scipy.sparse.linalg import splu

from ...model.arrays import Floats, Ints
from ...model.checks import number, position, unknown, whole
from ...model.estimate import Estimate
from ...planning.beliefs import POMDP
from ...planning.beliefs_graph import children, keys

Controller = Mapping[Hashable, tuple[str | int, Any]]

CAVEAT = "These weights, from -1 to 1, make the controller best; they need not be the actor's own."


def explain(
    problem: POMDP,
    controller: Controller,
    belief: ArrayLike | None = None,
    penalty: float = 0.0,
    beliefs: int = 200,
) -> Estimate:
    """Return weights under which no one-step deviation gains, at the beliefs that are reached.

    A deviation takes any action and then, for each percept, goes on from any node. The program
    maximises the sum over beliefs of the margin over the best other action.

    Args:
        controller: for each node, the first being the start, (action, what follows). That is a
            node, or a node for each percept, with the key None for all others.
        penalty: on the weights' absolute sum.
        beliefs: how many pairs of a node and a belief to check, the nearest to the start first.
    """
    penalty, limit = number(penalty, "penalty", 0), whole(beliefs, "beliefs", 1, 100_000)
    mdp = problem.mdp
    if mdp.discount == 1:
        raise ValueError("a controller can only be explained at a discount below 1")
    actions, onward = _read(problem, controller)
    paid = np.broadcast_to(mdp.move_features, (*mdp.legal.shape, mdp.n_features))
    sums, d = _feature_sums(problem, actions, onward, paid), mdp.n_features

    # Each row says: slopes . weights + some extra variables <= 0.
    slopes: list[Floats] = []
    extras: list[tuple[int, int, float]] = []
    gains: list[float] = []  # of each extra variable: 1 for a margin, 0 for a child's best value

    def require(slope: Floats, terms: Mapping[int, float]) -> None:
        extras.extend((len(slopes), variable, factor) for variable, factor in terms.items())
        slopes.append(slope)

    for node, held in _visits(problem, actions, onward, belief, limit):
        own, after = held.data @ sums[held.indices, node], children(problem, held)
        legal = np.flatnonzero(mdp.legal[held.indices[0]])
        margin, first = len(gains), len(gains) + 1
        gains += [float(len(legal) > 1)] + [0.0] * len(after.moves)
        futures = (after.beliefs @ sums.reshape(len(sums), -1)).reshape(-1, len(actions), d)
        for child, by_node in enumerate(futures):
            for future in by_node:
                require(future, {first + child: -1})
        for action in legal:
            (rows,) = (after.moves == action).nonzero()
            terms = {first + row: mdp.discount * after.chances[row] for row in rows.tolist()}
            slope = held.data @ paid[held.indices, action] - own
            require(slope, terms | {margin: float(action != actions[node])})

    rows, columns, factors = zip(*extras, strict=True)
    rest = sparse.csr_array((factors, (rows, columns)), (len(slopes), len(gains)))
    linear = sparse.csr_array(np.array(slopes))
    matrix = sparse.hstack([linear, -linear, rest], format="csr")  # weights, split by sign
    bounds = [(0.0, 1.0)] * (2 * d) + [(0 if gain else -np.inf, np.inf) for gain in gains]
    costs = np.append(np.full(2 * d, penalty + 1e-7), -np.array(gains))
    solution = linprog(costs, matrix, np.zeros(len(slopes)), bounds=bounds)  # type: ignore[call-overload]
    if solution.x is None or not solution.success:
        raise ValueError(f"the linear program failed: {solution.message}")
    desire = solution.x[:d] - solution.x[d : 2 * d]
    note = CAVEAT if abs(desire).max() > 1e-6 else "Only indifference makes this controller best."
    total = float(solution.x[2 * d :] @ gains)
    return Estimate(desire=desire, diagnostics={"margin": total}, notes=note)


def _read(problem: POMDP, controller: Controller) -> tuple[Ints, Ints]:
    """Return each node's action (N,), and its next node (N, sights), -1 where none is given."""
    if not isinstance(controller, Mapping) or not controller:
        raise ValueError("a controller maps each node's name to (action, what follows)")
    numbers = {name: node for node, name in enumerate(controller)}
    actions, onward = [], np.full((len(numbers), len(problem.widths)), -1)
    for node, (name, rule) in enumerate(controller.items()):
        if not isinstance(rule, tuple | list) or len(rule) != 2:
            raise ValueError(f"node {name!r} must be (action, what follows), not {rule!r}")
        actions.append(position(rule[0], problem.game.actions[problem.player], "action"))
        follows = rule[1] if isinstance(rule[1], Mapping) else {None: rule[1]}
        for percept in sorted(follows, key=lambda percept: percept is not None):
            if not isinstance(follows[percept], Hashable) or follows[percept] not in numbers:
                raise unknown("node", follows[percept], map(str, numbers))
            sights = slice(None) if percept is None else problem.sight_of(percept)
            onward[node, sights] = numbers[follows[percept]]
    return np.array(actions), onward


def _feature_sums(problem: POMDP, actions: Ints, onward: Ints, paid: Floats) -> Floats:
    """Return the discounted features (S, N, d) of the controller, from each state and node."""
    mdp, n = problem.mdp, len(actions)
    moves = (np.arange(mdp.n_states)[:, None] * mdp.n_actions + actions).ravel()
    legal = mdp.legal.ravel()[moves] | mdp.terminal.repeat(n)
    if not legal.all():
        name = problem.game.actions[problem.player][actions[legal.argmin() % n]]
        raise ValueError(f"a controller's actions must be legal in every state, unlike {name}")
    flow = mdp.transitions[moves].tocoo()
    nodes = onward[flow.row % n, problem.sights[flow.col]]
    if (missing := (nodes < 0) & ~mdp.terminal[flow.col]).any():
        state = problem.tables.states[flow.col[missing][:1]]
        percept = tuple(problem.game.percepts(state, problem.player)[0].tolist())
        raise ValueError(f"the controller does not say what follows the percept {percept}")
    entries = flow.data, (flow.row, flow.col * n + nodes.clip(0))
    system = sparse.eye_array(len(moves)) - mdp.discount * sparse.csr_array(
        entries, (len(moves),) * 2
    )
    now = paid[:, actions] * ~mdp.terminal[:, None, None]
    return np.reshape(splu(sparse.csc_array(system)).solve(now.reshape(len(moves), -1)), now.shape)


def _visits(
    problem: POMDP, actions: Ints, onward: Ints, belief: ArrayLike | None, limit: int
) -> Iterator[tuple[int, sparse.csr_array]]:
    """Yield the distinct pairs of a node and a belief (1, S) that the controller reaches."""
    roots = problem.openings(problem.starts([belief]))
    queue, seen = deque((0, roots[[row]]) for row in range(roots.shape[0])), set[tuple[int, int]]()
    while queue and len(seen) < limit:
        node, held = queue.popleft()
        if (key := (node, keys(held)[0])) in seen or problem.mdp.terminal[held.indices[0]]:
            continue
        seen.add(key)
        yield node, held
        after = children(problem, held)
        for row in np.flatnonzero(after.moves == actions[node]):
            child = after.beliefs[[row]]
            queue.append((int(onward[node, problem.sights[child.indices[0]]]), child))
