"""The general tracker: it follows every true state and memory that would explain what was seen."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import compress, product
from operator import getitem

import numpy as np

from ...model import rules
from ...model.arrays import Floats, Ints
from ...model.crowd import Crowd
from ...model.dynamics import Dynamics, Joint
from ...model.game import HIDDEN, State
from ...model.lens import Lens
from ...model.step import Percept, Step, View
from .chain import GUESSED
from .growth import Branch, Edges, Growth, Imagination, Moment, thinned
from .trackers import Tracker, log_chance

MAX_BRANCHES = 512
NEGLIGIBLE = 1e-9
SPARE = 1.25  # for each branch allowed, how many are grown before the least likely are dropped
RELOCATIONS = 16  # for each branch allowed, how many are tried after an impossible step
REVIVED = "approximate: histories that were dropped as all but impossible have come to matter"


class Branching(Tracker):
    """Branches merge when their states and memories agree. Other players move at random.

    Args:
        seat: the observer's own, whose percepts the views hold.
        limit: past this many branches, the least likely are dropped and `caveat` says so.
        remember: whether to keep the episode's moments, for `hindsight`.
    """

    _room = 0  # how many updates of crowds to remember from one step to the next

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
        self._imagination = Imagination(self._dynamics, self._actor)
        mass = np.ones((1, len(crowd.minds)))
        self._now = Moment([Branch((), crowd)], mass, 0 * mass)
        self._time = 0
        self._moments: tuple[Moment, ...] = ()
        self._probs: Floats | None = None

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

    def _note(self, caveat: str) -> None:
        if caveat not in (self.caveat or ""):
            self.caveat = f"{self.caveat}; {caveat}" if self.caveat else caveat

    def _truncated(self) -> None:
        self._note(f"approximate: only the {self._limit} likeliest histories are followed")

    def _open(self, states: list[State], weights: Floats) -> None:
        growth, now = Growth(self._imagination, self._time), self._now
        parents, rows = np.nonzero(np.tile(weights, (len(now.branches), 1)))
        for way, (parent, row) in enumerate(zip(parents.tolist(), rows.tolist(), strict=True)):
            percept = Percept(self._imagination.view(states[row]))
            growth.add(way, now.branches[parent].crowd, percept, states[row])
        self._settle(growth, parents, now.mass[parents] * weights[rows, None], now.doubt[parents])

    def _branch_probs(self) -> Floats:
        if self._probs is None:
            self._probs = np.array([*map(self._imagination.probs, self._now.branches)])
        return self._probs

    def probs(self) -> Floats:
        return np.asarray(np.einsum("bk,bka->ka", self._now.mass, self._branch_probs()))

    def _ways(self, step: Step) -> Iterator[tuple[int, Joint, State, float]]:
        """Yield each branch's joint actions and outcomes that fit the actions seen."""
        evidence = [
            self._lens.action_likelihood(seen, len(names)).tolist()
            for seen, names in zip(step.seen, self._game.actions, strict=True)
        ]
        exits: dict[State, list[tuple[Joint, State, float]]] = {}
        for parent, (state, _) in enumerate(self._now.branches):
            if state not in exits:
                exits[state] = list(self._exits(state, evidence))
            for joint, after, chance in exits[state]:
                yield parent, joint, after, chance

    def _exits(
        self, state: State, evidence: list[list[float]]
    ) -> Iterator[tuple[Joint, State, float]]:
        odds = []
        for player, legal in enumerate(self._dynamics.options(state).legal):
            moves, fit = legal.nonzero()[0].tolist(), evidence[player]
            rivals = 1 if player in (self._actor, self._seat) else len(moves)
            odds.append({move: fit[move] / rivals for move in moves if fit[move]})
        for joint in product(*odds):
            chance = math.prod(map(getitem, odds, joint))
            lottery = self._dynamics.lottery(state, joint)
            for outcome, luck in zip(lottery.outcomes, lottery.chances, strict=True):
                yield joint, outcome.state, chance * luck

    def _guessing(self, joints: set[Joint], afters: list[State]) -> bool:
        """Return whether it matters how the other players chose among these moves."""
        others = {joint[: self._actor] + joint[self._actor + 1 :] for joint in joints}
        own = {joint[self._actor] for joint in joints}
        return len(others) > 1 and max(len(own), len(set(afters)), len(self._now.branches)) > 1

    def advance(self, step: Step) -> Floats:
        ways = list(self._ways(step))
        afters = [after for _, _, after, _ in ways]
        fits = self._fit(step.after, afters, step.terminated) if ways else np.zeros(0)
        mass, probs = self._now.mass, self._branch_probs()
        if not fits.any():
            self._relocate(step.after, step.terminated)
            return log_chance(np.zeros(mass.shape[1]))

        ways = list(compress(ways, fits.tolist()))
        rows, joints, afters, lucks = map(list, zip(*ways, strict=True))
        parents, chances = np.array(rows), fits[fits > 0] * lucks
        if self._guessing(set(joints), afters):
            self._note(GUESSED)
        actions = [joint[self._actor] for joint in joints]
        flows = mass[parents] * probs[parents, :, actions] * chances[:, None]
        totals = flows.sum(0)
        # A mind that rules the step out is taken to have slipped.
        flows = np.where(totals > 0, flows, (mass[parents] + 1e-100) * (chances[:, None] + 1e-100))

        # Updating memories is the cost, so the likeliest ways go first, until there is no room.
        shares, growth = (flows / flows.sum(0)).max(1), Growth(self._imagination, self._time)
        order, stand_ins = thinned(shares, afters)
        for done, way in enumerate(order if len(order) > self._limit else sorted(order)):
            if len(order) > self._limit and len(growth.branches) > SPARE * self._limit:
                if shares[order[done:]].sum() > NEGLIGIBLE:
                    self._truncated()
                break
            parent, joint, after, _ = ways[way]
            before, crowd = self._now.branches[parent]
            seen = self._imagination.step(before, joint, after, step.terminated, step.truncated)
            growth.add(way, crowd, Percept(seen.after, seen), after)
        doubt = np.maximum(self._now.doubt[parents], stand_ins[:, None])
        self._settle(growth, parents, flows, doubt)
        return log_chance(totals)

    def _settle(self, growth: Growth, parents: Ints, flows: Floats, doubt: Floats) -> None:
        """Adopt the likeliest branches grown, given each way's parent, flow and doubt."""
        ways, children = np.array(growth.ways), np.array(growth.children)
        flows = flows[ways] * growth.odds
        flows /= flows.sum(0) + ~flows.any(0)
        mass = _gathered(children, flows, len(growth.branches))
        doubted = _gathered(children, flows * doubt[ways], len(mass))
        if doubted.sum(0).max() > NEGLIGIBLE:
            self._note(REVIVED)
        shares = mass.max(1)
        ranked, stand_ins = thinned(shares, [state for state, _ in growth.branches])
        kept, edges = np.sort(ranked[: self._limit]), None
        if shares[ranked[self._limit :]].sum() > NEGLIGIBLE:
            self._truncated()
        if self._remember:
            used = np.isin(children, kept)
            edges = Edges(parents[ways[used]], kept.searchsorted(children[used]), flows[used])
        doubt = np.maximum(doubted / (mass + (mass == 0)), stand_ins[:, None])[kept]
        left = mass[kept] + 1e-300 * ~mass[kept].any(0)
        self._now = Moment([growth.branches[row] for row in kept], left / left.sum(0), doubt, edges)
        self.crowd, self._probs = self._now.branches[0].crowd, None
        self._time += 1
        self._imagination.forget(self._room)
        if self._remember:
            self._moments += (self._now,)

    def revealed(self) -> dict[str, Floats]:
        return self._averaged(self._now.branches, self._now.mass)

    def _averaged(self, branches: list[Branch], mass: Floats) -> dict[str, Floats]:
        totals: dict[str, Floats] = defaultdict(lambda: np.zeros(1))
        numbers: dict[Crowd, int] = {}
        which = [numbers.setdefault(crowd, len(numbers)) for _, crowd in branches]
        for crowd, shares in zip(
            numbers, _gathered(np.array(which), mass, len(numbers)), strict=True
        ):
            for field, probs in crowd.revealed().items():
                totals[field] = totals[field] + shares[:, None] * probs
        if self._game.worlds:
            worlds = self._game.world(np.array([branch.state for branch in branches]))
            totals["world"] = mass.T @ np.eye(len(self._game.worlds))[worlds]
        return dict(totals)

    def hindsight(self) -> list[dict[str, Floats]]:
        """Return `revealed` for each moment of the episode, knowing all of it."""
        mass, answers = self._now.mass, []
        for later, moment in zip([None, *self._moments[:0:-1]], self._moments[::-1], strict=True):
            if later and later.edges:
                parents, children, flows = later.edges
                arrived = _gathered(children, flows, len(mass))
                gain = np.divide(mass, arrived, out=np.zeros_like(mass), where=arrived > 0)
                mass = _gathered(parents, flows * gain[children], len(moment.mass))
            answers.append(self._averaged(moment.branches, mass))
        return answers[::-1]


def _gathered(rows: Ints, flows: Floats, n_rows: int) -> Floats:
    totals = np.zeros((n_rows, flows.shape[1]))
    np.add.at(totals, rows, flows)
    return totals
