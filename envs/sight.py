"""Line of sight on a map, all round, from the centre of a cell. Walls fill their squares."""

import math

import numpy as np
from numpy.typing import ArrayLike

from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number
from tomarena.model.compiled import kernel

from .grid import Grid

MOSTLY = 0.5
MAX_CACHED_CELLS = 200_000


class Sight:
    """What can be seen from where.

    Args:
        reach: how far one can see, in cells from centre to centre; by default, without limit.
    """

    def __init__(self, grid: Grid, reach: float | None = None) -> None:
        self.grid = grid
        self.reach = math.inf if reach is None else number(reach, "sight", 0)
        self._fogs: dict[tuple[int, int], tuple[tuple[int, int], ...]] = {}

    def share(self, eyes: ArrayLike, targets: ArrayLike) -> Floats:
        """Return how much of each target's square is in view. Places (..., 2) are broadcast."""
        ends = np.stack(np.broadcast_arrays(eyes, targets), -2).astype(np.int64)
        if ((ends < 0) | (ends >= self.grid.shape)).any():
            raise ValueError(f"a line of sight must stay on the map, which is {self.grid.shape}")
        shares = _shares(~self.grid.open, ends.reshape(-1, 4), self.reach)
        return shares.round(12).reshape(ends.shape[:-2])

    def sees(self, eyes: ArrayLike, targets: ArrayLike) -> Bools:
        """Return whether at least half of each target's square is in view."""
        return self.share(eyes, targets) >= MOSTLY

    def fog(self, eye: ArrayLike) -> tuple[tuple[int, int], ...]:
        """Return the open cells that are not seen from a place, as `Scene.fog` lists them."""
        row, col = np.asarray(eye).tolist()
        if (row, col) not in self._fogs:
            if len(self._fogs) * self.grid.open.size > MAX_CACHED_CELLS:
                self._fogs.clear()
            cells = np.argwhere(self.grid.open)
            self._fogs[row, col] = tuple(map(tuple, cells[~self.sees(eye, cells)].tolist()))
        return self._fogs[row, col]


@kernel()
def _shares(walls: Bools, ends: Ints, reach: float) -> Floats:
    """Measure each ray by the share of the target to its left; a shadow is then an interval."""
    shares = np.zeros(len(ends))
    starts, stops = np.empty(walls.size), np.empty(walls.size)
    for pair in range(len(ends)):
        row, col = ends[pair, 0], ends[pair, 1]
        down, right = ends[pair, 2] - row, ends[pair, 3] - col
        if math.hypot(down, right) > reach:
            continue
        n = 0
        for i in range(min(down, 0), max(down, 0) + 1):
            first, last = min(right, 0), max(right, 0)
            if down:  # only walls beside the line can shade the target
                middle, margin = i * right / down, 1 + abs(right / down)
                first, last = (
                    max(first, int(middle - margin) - 1),
                    min(last, int(middle + margin) + 1),
                )
            for j in range(first, last + 1):
                if walls[row + i, col + j] and (i != down or j != right):
                    low, high = 1.0, 0.0
                    for corner in range(4):
                        left = _left_of(i + corner // 2 - 0.5, j + corner % 2 - 0.5, down, right)
                        low, high = min(low, left), max(high, left)
                    if low < high:
                        starts[n], stops[n] = low, high
                        n += 1
        edge = 0.0
        while edge < 1:  # from the end of one shadow to the start of the next
            start, stop = 1.0, 1.0
            for k in range(n):
                if stops[k] > edge and starts[k] < start:
                    start, stop = starts[k], stops[k]
            shares[pair] += max(start - edge, 0.0)
            edge = stop
    return shares


@kernel()
def _left_of(y: float, x: float, down: int, right: int) -> float:
    """Return the share of the square at (down, right) that lies left of the ray through (y, x)."""
    # Across the ray, a point of the square is the sum of two uniform numbers.
    offset, outer, inner = y * right - x * down, (abs(y) + abs(x)) / 2, abs(abs(y) - abs(x)) / 2
    depth = max(outer - abs(offset), 0.0)
    beyond = (depth**2 - max(inner - abs(offset), 0.0) ** 2) / (2 * abs(x * y))
    return 1 - beyond if offset > 0 else beyond
