"""Evidence of bounded size, gathered one move at a time."""

import math
from collections import deque

import numpy as np

from ..model.arrays import frozen
from .evidence import Episode, Evidence


class Window:
    """Counts of all moves, and the latest `size` moves as episodes with their final states.

    Args:
        forgetting: what each move multiplies earlier counts by. It also narrows the window to
            2 / (1 - forgetting) moves, whose mean age is the same.
    """

    def __init__(self, shape: tuple[int, ...], size: int, forgetting: float = 1.0) -> None:
        self._size = size if forgetting == 1 else min(size, math.ceil(2 / (1 - forgetting)))
        self._counts, self._forgetting = np.zeros(shape), forgetting
        self._closed: deque[Episode] = deque()
        self._states: deque[int] = deque()
        self._actions: deque[int] = deque()
        self._held = 0

    def begin(self) -> None:
        """Close the present episode."""
        self._closed += self._open()
        self._states.clear()
        self._actions.clear()

    def _open(self) -> list[Episode]:
        if not self._actions:
            return []
        return [(frozen(np.array(self._states)), frozen(np.array(self._actions)))]

    def observe(self, state: int, action: int, after: int) -> None:
        if self._forgetting < 1:
            self._counts *= self._forgetting
        self._counts[state, action] += 1
        self._states += [after] if self._states else [state, after]
        self._actions.append(action)
        self._held += 1
        if self._held <= self._size:
            return
        if self._closed:  # a whole episode goes, so that the rest keep their true openings
            self._held -= len(self._closed.popleft()[1])
        else:
            self._states.popleft()
            self._actions.popleft()
            self._held -= 1

    def evidence(self) -> Evidence:
        return Evidence(frozen(self._counts.copy()), (*self._closed, *self._open()))
