"""Grows a tracker's next branches, doing the work for each memory once."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ...model.arrays import Bools, Floats, Ints
from ...model.crowd import Crowd
from ...model.dynamics import CACHE_LIMIT, Dynamics
from ...model.game import State
from ...model.sensor import Sensor
from ...model.step import Percept, View

FAINT = 1e-20  # a share that needs evidence of 1e11 to 1 before it can move an answer by 1e-9
FEW = 32  # too few to be worth thinning


class Branch(NamedTuple):
    """A true state, with the memory that each mind would have in it."""

    state: State
    crowd: Crowd


class Edges(NamedTuple):
    """The ways from one moment's branches to the next's."""

    parents: Ints
    children: Ints
    flows: Floats  # (edges, K), each mind's mass that went each way


class Moment(NamedTuple):
    """The branches at one time, each mind's chances of them, and how they were reached."""

    branches: list[Branch]
    mass: Floats  # (branches, K), summing to 1 for each mind
    doubt: Floats  # (branches, K), the share of that mass that came by way of stand-ins
    edges: Edges | None = None


class Imagination(Sensor):
    """What the actor would see in supposed states, and what crowds would make of it.

    States that look alike share one view, and crowds never change, so identity can key the memos.
    """

    def __init__(self, dynamics: Dynamics, actor: int) -> None:
        super().__init__(dynamics, actor, actor)
        self._sights: dict[State, View] = {}
        self._looks: dict[Hashable, View] = {}
        self._sequels: dict[Hashable, list[tuple[Floats, Crowd]]] = {}
        self._crowds: dict[Hashable, Crowd] = {}
        self._probs: dict[Crowd, Floats] = {}

    def view(self, state: State) -> View:
        if state not in self._sights:
            if len(self._sights) > CACHE_LIMIT:
                self._sights, self._looks = {}, {}
            view = super().view(state)
            self._sights[state] = self._looks.setdefault((view.percept, view.legal.tobytes()), view)
        return self._sights[state]

    def sequels(self, crowd: Crowd, percept: Percept, time: int) -> list[tuple[Floats, Crowd]]:
        """Return the crowds that may follow, with each mind's chance of each.

        Crowds that see and remember the same at one time are the same object.
        """
        if (found := self._sequels.get((crowd, percept))) is None:
            found = self._sequels[crowd, percept] = [
                (odds, self._crowds.setdefault((time, percept.view, grown.key()), grown))
                for odds, grown in crowd.after(percept).whims()
            ]
        return found

    def probs(self, branch: Branch) -> Floats:
        state, crowd = branch
        if crowd not in self._probs:
            self._probs[crowd] = crowd.probs(self.view(state))
        return self._probs[crowd]

    def forget(self, room: int) -> None:
        """Let go of the crowds, if more than so many updates are held."""
        if len(self._sequels) > room:
            self._sequels, self._crowds, self._probs = {}, {}, {}

    def __getstate__(self) -> dict[str, Any]:
        return vars(Imagination(self._dynamics, self.actor))


class Growth:
    """Collects the next branches, merging those that agree, and the edges that lead to them."""

    def __init__(self, imagination: Imagination, time: int) -> None:
        self.branches: list[Branch] = []
        self.ways: list[int] = []
        self.children: list[int] = []
        self.odds: list[Floats] = []
        self._imagination, self._time = imagination, time
        self._numbers: dict[Branch, int] = {}

    def add(self, way: int, crowd: Crowd, percept: Percept, state: State) -> None:
        for odds, grown in self._imagination.sequels(crowd, percept, self._time):
            child = self._numbers.setdefault(branch := Branch(state, grown), len(self.branches))
            if child == len(self.branches):
                self.branches.append(branch)
            self.ways.append(way)
            self.children.append(child)
            self.odds.append(odds)


def thinned(shares: Floats, states: Sequence[State]) -> tuple[list[int], Bools]:
    """Return the rows to keep, likeliest first, and which rows stand in for dropped ones.

    Faint rows are dropped, but not the likeliest of a state, so that no surprise finds it empty.
    """
    order = np.argsort(-shares, kind="stable")[: np.count_nonzero(shares)].tolist()
    clear = len(order) if len(order) <= FEW else int(np.count_nonzero(shares > FAINT))
    kept, stand_ins = order[:clear], np.zeros(len(shares), bool)
    if clear < len(order):
        best = {states[row]: row for row in reversed(order)}
        kept += [row for row in order[clear:] if best[states[row]] == row]
        stand_ins[kept[clear:]] = len(kept) < len(order)
    return kept, stand_ins
