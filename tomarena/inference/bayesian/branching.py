"""The general tracker: it follows every true state and memory that would explain what was seen."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import product
from operator import getitem
from typing import NamedTuple

import numpy as np

from ...model import rules
from ...model.arrays import Floats
from ...model.crowd import Crowd
from ...model.dynamics import Dynamics
from ...model.game import HIDDEN, State
from ...model.lens import Lens
from ...model.sensor import Sensor
from ...model.step import Percept, Step, View
from .trackers import Tracker, log_chance

MAX_BRANCHES = 512
NEGLIGIBLE = 1e-9
SPARE = 1.25  # for each branch allowed, how many are grown before the least likely are dropped
RELOCATIONS = 16  # for each branch allowed, how many are tried after an impossible step


class Branch(NamedTuple):
    """A true state, with the memory that each mind would have in it."""

    state: State
    crowd: Crowd


class Edge(NamedTuple):
    """One way from a branch to the next."""

    parent: int
    child: int
    flow: Floats  # (K,), each mind's mass that went this way


class Moment(NamedTuple):
    """The branches at one time, each mind's chances of them, and how they were reached."""

    branches: list[Branch]
    mass: Floats  # (branches, K), summing to 1 for each mind
    flows: list[Edge]


class Branching(Tracker):
    """Branches merge when their states and memories agree. Other players move at random.

    Args:
        seat: the observer's own, whose percepts the views hold.
        limit: past this many branches, the least likely are dropped and `caveat` says so.
        remember: whether to keep the episode's moments, for `hindsight`.
    """

    def __init__(
        self,
        crowd: Crowd,
        lens: Lens,
        seat: int | None = None,
        limit: int = MAX_BRANCHES,
        remember: bool = False,
    ) -> None:
        self.crowd, self._lens, self._seat = crowd, lens, seat
        self._limit, self._remember = limit, remember
        self._game, self._actor = crowd.minds.game, crowd.minds.player
        self._dynamics = Dynamics(self._game)
        self._actors_eyes = Sensor(self._dynamics, self._actor, self._actor)
        self._now = Moment([Branch((), crowd)], np.ones((1, len(crowd.minds))), [])
        self._moments: tuple[Moment, ...] = ()
        self._probs: list[Floats] | None = None

    def _fit(self, view: View, states: list[State], ended: bool) -> Floats:
        """Return the chance of the view in each state."""
        numbers: dict[State, int] = {}
        which = [numbers.setdefault(state, len(numbers)) for state in states]
        game, rows = self._game, np.array(list(numbers))
        occluded = self._lens.occluded(game, self._actor, rows)
        fit = self._lens.likelihood(game, view.percept, game.percepts(rows, self._seat), occluded)
        legal, terminal = rules.options(game, rows)
        if self._seat is not None:
            fit = fit * (legal[self._seat] == view.own_legal).all(1)
        return np.asarray(fit * (terminal == ended))[which]

    def begin(self, view: View) -> None:
        rows, chances = rules.openings(self._game)
        states = [tuple(row) for row in rows.tolist()]
        weights = chances * self._fit(view, states, ended=False)
        self._moments = ()
        self._open(states, weights) if weights.any() else self._relocate(view, ended=False)

    def _relocate(self, view: View, ended: bool) -> None:
        """Start again from the states that fit, when none that was expected does."""
        expected = np.array([state for state, _ in self._now.branches if state], np.int64)
        rows = expected if len(expected) else rules.openings(self._game)[0]
        if self._game.refusal:  # too many states to search, so correct the expected ones
            rows = np.where(np.equal(view.percept, HIDDEN), rows, view.percept)
        states = [
            tuple(row)
            for row in (rows if self._game.refusal else self._game.tables.states).tolist()
        ]
        weights = self._fit(view, states, ended)
        if not weights.any():  # nothing fits, so the reading is ignored
            weights = 1.0 * (rules.options(self._game, np.array(states))[1] == ended)
            weights += not weights.any()
        room = max(self._limit * RELOCATIONS // len(self._now.branches), 1)
        if np.count_nonzero(weights) > room:
            weights[np.argsort(-weights, kind="stable")[room:]] = 0
            self._truncated()
        self._open(states, weights)

    def _truncated(self) -> None:
        self.caveat = f"approximate: only the {self._limit} likeliest histories are followed"

    def _open(self, states: list[State], weights: Floats) -> None:
        growth = _Growth()
        for parent, branch in enumerate(self._now.branches):
            for row in np.flatnonzero(weights):
                percept = Percept(self._actors_eyes.view(states[row]))
                flow = self._now.mass[parent] * weights[row]
                growth.add(parent, branch.crowd, percept, states[row], flow)
        self._settle(growth)

    def _branch_probs(self) -> list[Floats]:
        if self._probs is None:
            view = self._actors_eyes.view
            self._probs = [crowd.probs(view(state)) for state, crowd in self._now.branches]
        return self._probs

    def probs(self) -> Floats:
        return np.asarray(np.einsum("bk,bka->ka", self._now.mass, self._branch_probs()))

    def _ways(self, step: Step) -> Iterator[tuple[int, tuple[int, ...], State, float]]:
        """Yield each branch's joint actions and outcomes that fit the actions seen."""
        evidence = [
            self._lens.action_likelihood(seen, len(names)).tolist()
            for seen, names in zip(step.seen, self._game.actions, strict=True)
        ]
        for parent, (state, _) in enumerate(self._now.branches):
            odds = []
            for player, legal in enumerate(self._dynamics.options(state).legal):
                moves, fit = legal.nonzero()[0].tolist(), evidence[player]
                rivals = 1 if player in (self._actor, self._seat) else len(moves)
                odds.append({move: fit[move] / rivals for move in moves if fit[move]})
            for joint in product(*odds):
                chance = math.prod(map(getitem, odds, joint))
                lottery = self._dynamics.lottery(state, joint)
                for outcome, luck in zip(lottery.outcomes, lottery.chances, strict=True):
                    yield parent, joint, outcome.state, chance * luck

    def advance(self, step: Step) -> Floats:
        ways = list(self._ways(step))
        afters = [after for _, _, after, _ in ways]
        fits = self._fit(step.after, afters, step.terminated) if ways else np.zeros(0)
        mass, probs = self._now.mass, self._branch_probs()
        if not fits.any():
            self._relocate(step.after, step.terminated)
            return log_chance(np.zeros(mass.shape[1]))

        ways = [way for way, fit in zip(ways, fits, strict=True) if fit]
        parents = [parent for parent, *_ in ways]
        actions = [joint[self._actor] for _, joint, *_ in ways]
        chances = fits[fits > 0] * [chance for *_, chance in ways]
        flows = mass[parents] * np.array(probs)[parents, :, actions] * chances[:, None]
        totals = flows.sum(0)
        # A mind that rules the step out is taken to have slipped.
        flows = np.where(totals > 0, flows, (mass[parents] + 1e-100) * (chances[:, None] + 1e-100))

        # Updating memories is the cost, so the likeliest ways go first, until there is no room.
        shares, growth = (flows / flows.sum(0)).max(1), _Growth()
        order = np.argsort(-shares, kind="stable") if len(ways) > self._limit else range(len(ways))
        for done, way in enumerate(order):
            if len(growth.branches) > SPARE * self._limit:
                if shares[order[done:]].sum() > NEGLIGIBLE:
                    self._truncated()
                break
            parent, joint, after, _ = ways[way]
            before, crowd = self._now.branches[parent]
            seen = self._actors_eyes.step(before, joint, after, step.terminated, step.truncated)
            growth.add(parent, crowd, Percept(seen.after, seen), after, flows[way])
        self._settle(growth)
        return log_chance(totals)

    def _settle(self, growth: "_Growth") -> None:
        mass = np.zeros((len(growth.branches), len(self.crowd.minds)))
        for edge in growth.edges:
            mass[edge.child] += edge.flow
        totals = mass.sum(0)
        totals += totals == 0
        shares = (mass / totals).max(1)
        ranked = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)]
        kept = np.sort(ranked[: self._limit])
        if shares[ranked[self._limit :]].sum() > NEGLIGIBLE:
            self._truncated()
        left = mass[kept] + 1e-300 * ~mass[kept].any(0)
        renumbered = {old: new for new, old in enumerate(kept.tolist())}
        links = [
            Edge(edge.parent, renumbered[edge.child], edge.flow / totals)
            for edge in growth.edges
            if self._remember and edge.child in renumbered
        ]
        self._now = Moment([growth.branches[row] for row in kept], left / left.sum(0), links)
        self.crowd, self._probs = self._now.branches[0].crowd, None
        if self._remember:
            self._moments += (self._now,)

    def revealed(self) -> dict[str, Floats]:
        return self._averaged(self._now.branches, self._now.mass)

    def _averaged(self, branches: list[Branch], mass: Floats) -> dict[str, Floats]:
        totals: dict[str, Floats] = defaultdict(lambda: np.zeros(1))
        for branch, shares in zip(branches, mass, strict=True):
            for field, probs in branch.crowd.revealed().items():
                totals[field] = totals[field] + shares[:, None] * probs
        if self._game.worlds:
            worlds = self._game.world(np.array([branch.state for branch in branches]))
            totals["world"] = mass.T @ np.eye(len(self._game.worlds))[worlds]
        return dict(totals)

    def hindsight(self) -> list[dict[str, Floats]]:
        """Return `revealed` for each moment of the episode, knowing all of it."""
        mass, answers = self._now.mass, []
        for later, moment in zip([None, *self._moments[:0:-1]], self._moments[::-1], strict=True):
            if later:
                arrived = np.zeros_like(later.mass)
                for _, child, flow in later.flows:
                    arrived[child] += flow
                gain = np.divide(mass, arrived, out=np.zeros_like(mass), where=arrived > 0)
                mass = np.zeros_like(moment.mass)
                for parent, child, flow in later.flows:
                    mass[parent] += flow * gain[child]
            answers.append(self._averaged(moment.branches, mass))
        return answers[::-1]


class _Growth:
    """Collects the next branches, merging those that agree."""

    def __init__(self) -> None:
        self.branches: list[Branch] = []
        self.edges: list[Edge] = []
        self._numbers: dict[Hashable, int] = {}

    def add(self, parent: int, crowd: Crowd, percept: Percept, state: State, flow: Floats) -> None:
        for odds, grown in crowd.after(percept).whims():
            child = self._numbers.setdefault((state, grown.key()), len(self.branches))
            if child == len(self.branches):
                self.branches.append(Branch(state, grown))
            self.edges.append(Edge(parent, child, flow * odds))
