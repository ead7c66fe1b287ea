"""What has been seen so far, kept so that new minds can be scored on it."""

from collections import Counter

import numpy as np

from ...model.arrays import Floats
from ...model.step import Step, View
from .trackers import Tracker, action_evidence, log_chance


class History:
    """Every opening view and step."""

    def __init__(self) -> None:
        self._events: list[View | Step] = []

    def add(self, event: View | Step) -> None:
        self._events.append(event)

    def replay(self, tracker: Tracker) -> Floats:
        """Bring a fresh tracker up to date, and return each mind's log-likelihood."""
        totals = np.zeros(len(tracker.crowd.minds))
        for event in self._events:
            if isinstance(event, View):
                tracker.begin(event)
            else:
                totals += tracker.advance(event)
        return totals


class Counts(History):
    """For stationary minds in seen states, whose likelihood needs only counts."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[int, tuple[float, ...]]] = Counter()

    def add(self, event: View | Step) -> None:
        self._view = event if isinstance(event, View) else event.after
        if isinstance(event, Step) and not event.before.forced:
            self._counts[event.before.index, tuple(action_evidence(event).tolist())] += 1

    def replay(self, tracker: Tracker) -> Floats:
        tracker.begin(self._view)
        if not self._counts:
            return np.zeros(len(tracker.crowd.minds))
        states, evidence = zip(*self._counts, strict=True)
        table = tracker.crowd.table()[:, list(states)]
        chances = np.einsum("kma,ma->km", table, np.array(evidence))
        return log_chance(chances) @ np.fromiter(self._counts.values(), np.float64)
