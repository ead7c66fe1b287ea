"""What has been seen so far, kept so that new minds can be scored on it."""

from collections import Counter

import numpy as np

from ...model.arrays import Floats
from ...model.step import Step, View
from .chain import GUESSED, Chain
from .passes import RULED_OUT, forward
from .trackers import Forward, Tracker, action_evidence, log_chance
from .trellis import Trellis

MAX_EVENTS = 20_000
MAX_STATES_HELD = 2_000_000


class History:
    """Every opening view and step."""

    def __init__(self) -> None:
        self._events: list[View | Step] = []

    def add(self, event: View | Step) -> None:
        self._events.append(event)

    @property
    def full(self) -> bool:
        """Whether it holds as much as is worth replaying."""
        return len(self._events) >= MAX_EVENTS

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
        super().__init__()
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


class Readings(History):
    """For stationary minds seen through a lens: counts, and the stretches between sure states."""

    def __init__(self, chain: Chain) -> None:
        self._trellis, self._impossible = Trellis(chain), 0

    def add(self, event: View | Step) -> None:
        if isinstance(event, View):
            self._trellis.begin(event.percept)
        elif not self._trellis.advance(event.seen, event.after.percept, event.terminated):
            self._impossible += 1

    @property
    def full(self) -> bool:
        return self._trellis.n_layers >= MAX_EVENTS or self._trellis.n_states >= MAX_STATES_HELD

    def replay(self, tracker: Tracker) -> Floats:
        assert isinstance(tracker, Forward)
        trellis, table = self._trellis, tracker.table
        totals, mass = forward(trellis.chain.links, trellis.packed(), table, np.zeros((0, 0)))
        tracker.stand(trellis.now, mass)
        tracker.caveat = GUESSED if trellis.guessed else None
        states, actions = trellis.counts.nonzero()
        sure = log_chance(table[:, states, actions]) @ trellis.counts[states, actions]
        return np.asarray(totals + sure + self._impossible * RULED_OUT)
