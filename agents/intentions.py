"""Actors whose intentions change as they go. They expect any other player to move at random."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats, Ints, softmax
from tomarena.model.checks import number
from tomarena.planning.search import Graph, Plans, likeliest_outcomes, search

SEARCHES_KEPT = 64
MAX_BUDGET = 1_000_000


def _kinds(*columns: Floats | Ints) -> tuple[Floats, Ints]:
    """Return the distinct rows of some columns, so that like minds share their planning."""
    kinds, kind_of = np.unique(np.column_stack(columns), axis=0, return_inverse=True)
    return np.asarray(kinds, np.float64), kind_of.ravel()


def _expected(policy: ta.Policy, minds: ta.Minds, memory: Any) -> Floats:
    """Return the chances of each move, for a caller who asks before the whims are decided."""
    ways = policy.whims(minds, memory)
    return np.asarray(sum(np.reshape(odds, (-1, 1)) * policy.probs(minds, m) for odds, m in ways))


class Aim(NamedTuple):
    q: Floats  # (kinds, goals, S, A)
    kind_of: Ints
    state: int = -1
    goal: int = -1  # none, as an episode opens
    over: bool = False


class Switcher(ta.Policy):
    """Heads for a goal as `boltzmann` does, but may change its mind (Baker et al. 2009).

    Each episode opens with the mind's `goal` or, if it has none, with one drawn evenly.

    Args:
        rate: the chance, after each move, that the goal is drawn again, evenly among all.
        desires: what it switches among in place of the game's goals, each a list of weights or a
            table by feature name.
    """

    def __init__(self, rate: float = 0.05, desires: Sequence[Any] = ()) -> None:
        self.rate, self.desires = number(rate, "rate", 0, 1), desires
        if not isinstance(desires, list | tuple):
            raise ValueError(f"desires must be a list of desires, not {desires!r}")
        self.needs = ("tables", "state", *["goals"] * (not desires))  # type: ignore[misc]

    def begin(self, minds: ta.Minds) -> Aim:
        game, mdp = minds.game, minds.game.tables.mdp(minds.player)
        if self.desires and (minds.goal >= 0).any():
            raise ValueError("a switcher with its own desires cannot have a goal too")
        goals = np.array(
            [game.weights(desire) for desire in self.desires]
            or [game.goal_desire(goal, minds.player) for goal in range(len(game.goals))]
        )
        tastes = np.array([game.weights({} if m.desire is None else m.desire) for m in minds])
        kinds, kind_of = _kinds(minds.discount, tastes)
        q = [ta.plan(mdp, kind[1:] + goals, soft=False, discount=kind[0]).q for kind in kinds]
        return Aim(np.where(mdp.legal, q, 0), kind_of)

    def update(self, minds: ta.Minds, memory: Aim, percept: ta.Percept) -> Aim:
        view, step = percept
        goal, over = (memory.goal, step.terminated) if step else (-1, False)
        return memory._replace(state=view.index, goal=goal, over=over)

    def whims(self, minds: ta.Minds, memory: Aim) -> list[tuple[Any, Aim]]:
        count = memory.q.shape[1]
        if memory.goal < 0:
            chances = [np.where(minds.goal < 0, 1 / count, minds.goal == g) for g in range(count)]
        else:
            rate = 0 if memory.over else self.rate
            chances = list(rate / count + (1 - rate) * np.eye(count)[memory.goal])
        return [(chance, memory._replace(goal=goal)) for goal, chance in enumerate(chances)]

    def probs(self, minds: ta.Minds, memory: Aim) -> Floats:
        if memory.goal < 0:
            return _expected(self, minds, memory)
        scores = minds.rationality[:, None] * memory.q[memory.kind_of, memory.goal, memory.state]
        legal = minds.game.tables.legal[minds.player][memory.state]
        return softmax(np.where(legal, scores, -1e300))

    def reveal(self, minds: ta.Minds, memory: Aim) -> dict[str, Floats]:
        if self.desires or memory.goal < 0:
            return {}
        return {"goal": np.eye(len(minds.game.goals))[memory.goal]}

    def key(self, memory: Aim) -> tuple[int, int]:
        return memory.state, memory.goal


class Searcher:
    """The searches of a batch of minds. The latest are kept, since an observer's branches share."""

    def __init__(self, minds: ta.Minds, budget: float) -> None:
        game, tables = minds.game, minds.game.tables
        mdp = tables.mdp(minds.player)
        self.likeliest, self.legal = likeliest_outcomes(mdp), mdp.legal
        self._budgets = np.minimum(budget * minds.rationality, MAX_BUDGET)
        kinds, kind_of = _kinds(minds.goal, minds.discount, minds.desire)
        self._problems = []
        for kind, (goal, discount, *desire) in enumerate(kinds):
            graph = Graph(mdp, self.likeliest, np.array(desire), discount)
            if goal >= 0 and hasattr(game, "hunch"):
                distances = game.hunch(tables.states, int(goal))
            else:
                distances = graph.crow_flies(tables.states)
            rows = np.flatnonzero(kind_of == kind)
            self._problems.append((rows, graph, graph.heuristic(distances)))
        self._kept: dict[int, tuple[list[Plans], Floats]] = {}

    def search(self, root: int) -> tuple[list[Plans], Floats]:
        """Return each kind of mind's plans from a state, and the chances of their first moves."""
        if root not in self._kept:
            if len(self._kept) == SEARCHES_KEPT:
                del self._kept[next(iter(self._kept))]
            found = [search(graph, h, root, self._budgets[r]) for r, graph, h in self._problems]
            self._kept[root] = found, self.onward(found, root)
        return self._kept[root]

    def onward(self, searches: list[Plans], state: int) -> Floats:
        """Return `Plans.onward` for every mind, (K, A)."""
        chances = np.empty((len(self._budgets), self.legal.shape[1]))
        for (rows, *_), plans in zip(self._problems, searches, strict=True):
            chances[rows] = plans.onward(state)
        return chances


class Errand(NamedTuple):
    """A plan, as far as it has been played."""

    searcher: Searcher
    root: int
    state: int
    searches: list[Plans]
    intended: Floats  # (K, A), the chance that each move is the plan's next
    lasts: Floats | None = None  # (K,), the chance that it outlived the last move, until decided


class Replanner(ta.Policy):
    """Searches on a limited budget, replans, and slips (after Zhi-Xuan et al. 2020).

    It runs A* until its budget is spent, and walks to the last state that it looked at. It plans
    again there, or after a slip or a surprise. The search is guided by the game's `hunch(states,
    goal)`, a guess at the distance left, or else by how far the state's numbers are from the
    goal's. The plan is drawn by degrees, a move at a time, which gives play the same distribution
    and leaves an observer only to guess where the present plan began.

    Args:
        budget: the mean number of states that a search expands, at a rationality of 1. The mind's
            rationality multiplies it.
        slip: the chance that a move is replaced by a random one.
    """

    needs = ("tables", "state", "goals")

    def __init__(self, budget: float = 64, slip: float = 0.05) -> None:
        self.budget = number(budget, "budget", 1, MAX_BUDGET)
        self.slip = number(slip, "slip", 0, 1)

    def begin(self, minds: ta.Minds) -> Errand:
        return Errand(Searcher(minds, self.budget), -1, -1, [], np.zeros(0))

    def _afresh(self, searcher: Searcher, state: int) -> Errand:
        return Errand(searcher, state, state, *searcher.search(state))

    def probs(self, minds: ta.Minds, memory: Errand) -> Floats:
        if memory.lasts is not None:
            return _expected(self, minds, memory)
        legal, planned = memory.searcher.legal[memory.state], (1 - self.slip) * memory.intended
        aimless = np.maximum(1 - planned.sum(1, keepdims=True), 0)
        return np.asarray(planned + aimless * legal / max(np.count_nonzero(legal), 1))

    def update(self, minds: ta.Minds, memory: Errand, percept: ta.Percept) -> Errand:
        (view, step), searcher = percept, memory.searcher
        foreseen = step and view.index == searcher.likeliest[memory.state, step.action]
        if step is None or not foreseen or view.index == memory.state:
            return self._afresh(searcher, view.index)
        # A slip that happens to be the planned move goes unnoticed.
        obeyed = 1 - self.slip + self.slip / np.count_nonzero(searcher.legal[memory.state])
        made = self.probs(minds, memory)[:, step.action]
        held = 1 if memory.lasts is None else memory.lasts
        on_plan = held * obeyed * memory.intended[:, step.action] / (made + 1e-300)
        onward = searcher.onward(memory.searches, view.index)
        goes_on = onward.sum(1)
        intended, lasts = onward / (goes_on[:, None] + 1e-300), np.minimum(on_plan * goes_on, 1)
        return memory._replace(state=view.index, intended=intended, lasts=lasts)

    def whims(self, minds: ta.Minds, memory: Errand) -> list[tuple[Any, Errand]]:
        if memory.lasts is None:
            return [(1.0, memory)]
        fresh = self._afresh(memory.searcher, memory.state)
        return [(memory.lasts, memory._replace(lasts=None)), (1 - memory.lasts, fresh)]

    def key(self, memory: Errand) -> tuple[int, int]:
        return memory.root, memory.state
