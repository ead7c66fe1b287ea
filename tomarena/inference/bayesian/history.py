"""What has been seen so far, kept so that new minds can be scored on it."""

from collections import Counter

import numpy as np

from ...model.arrays import Floats
from ...model.crowd import Crowd, Group
from ...model.step import Percept, View
from .filter import log_chance


class History:
    """Counts serve stationary policies; every step is kept only if `whole` says others may come."""

    def __init__(self, whole: bool) -> None:
        self._whole = whole
        self._counts: Counter[tuple[int, tuple[float, ...]]] = Counter()
        self._percepts: list[Percept] = []
        self._evidence: dict[int, Floats] = {}

    def perceive(self, percept: Percept) -> None:
        if not self._whole:
            self._percepts.clear()
        self._percepts.append(percept)

    def add(self, view: View, evidence: Floats) -> None:
        """Keep the evidence on the move that was made from the latest percept."""
        if self._whole:
            self._evidence[len(self._percepts) - 1] = evidence
        else:
            self._counts[view.index, tuple(evidence.tolist())] += 1

    def replay(self, crowd: Crowd) -> Floats:
        """Bring a fresh crowd up to date, and return each mind's log-likelihood."""
        totals = np.zeros(len(crowd.minds))
        for group in crowd.groups:
            totals[group.rows] = self._counted(group) + self._replayed(group)
        return totals

    def _counted(self, group: Group) -> Floats | float:
        if not self._counts:
            return 0.0
        states, evidence = zip(*self._counts, strict=True)
        table, _ = group.memory
        chances = np.einsum("kma,ma->km", table[:, list(states)], np.array(evidence))
        return log_chance(chances) @ np.fromiter(self._counts.values(), np.float64)

    def _replayed(self, group: Group) -> Floats:
        totals = np.zeros(len(group.rows))
        for moment, percept in enumerate(self._percepts):
            group.update(percept)
            if moment in self._evidence:
                totals += log_chance(np.asarray(group.probs(percept.view) @ self._evidence[moment]))
        return totals
