"""Movement on a map, shared by every grid game. A place is a (row, column) pair."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage, sparse
from scipy.sparse.csgraph import dijkstra

from tomarena.model.arrays import Bools, Floats, Ints, frozen

from .maps import WALL, Cells

MOVES = {"stay": (0, 0), "up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
DIAGONALS = {"up-left": (-1, -1), "up-right": (-1, 1), "down-left": (1, -1), "down-right": (1, 1)}


class Grid:
    """Walls and the moves between them. Diagonal moves cut no corners.

    Attributes:
        passable: (rows, columns, moves), whether each move from each cell leads to open floor.
    """

    def __init__(self, cells: Cells, moves: Mapping[str, tuple[int, int]] = MOVES) -> None:
        self.cells, self.moves = frozen(cells), dict(moves)
        self.shape: tuple[int, int] = cells.shape
        self.open: Bools = frozen(cells != WALL)
        if not self.open.any():
            raise ValueError("the map has no open cell")
        self.shifts: Ints = frozen(np.array([*moves.values()]))
        padded = np.pad(self.open, 1)

        def beside(down: int, right: int) -> Bools:
            return padded[1 + down :, 1 + right :][: self.shape[0], : self.shape[1]]

        ways = [self.open & beside(i, j) & beside(i, 0) & beside(0, j) for i, j in moves.values()]
        self.passable: Bools = frozen(np.stack(ways, -1))

    @cached_property
    def tiles(self) -> tuple[str, ...]:
        return tuple(self.cells.view(f"U{self.shape[1]}").ravel().tolist())

    def places(self, character: str) -> Ints:
        return np.argwhere(self.cells == character)

    def ways(self, places: Ints) -> Bools:
        """Return which moves are open from each place, (N, moves)."""
        return self.passable[places[:, 0], places[:, 1]]

    def move(self, places: Ints, moves: Ints) -> Ints:
        """Return where moves lead; a blocked one goes nowhere."""
        free = self.passable[places[:, 0], places[:, 1], moves]
        return places + self.shifts[moves] * free[:, None]

    def region(self, place: ArrayLike | None = None) -> Bools:
        """Return the cells that can be walked to from a place; by default, the largest region."""
        labels, _ = ndimage.label(self.open)
        largest = np.bincount(labels[self.open]).argmax()
        return np.asarray(labels == (largest if place is None else labels[tuple(np.array(place))]))

    def distances(self, place: ArrayLike) -> Floats:
        """Return the length of the shortest walk from a place to each cell."""
        cell, move = self.passable.reshape(self.open.size, -1).nonzero()
        lengths = np.hypot(*self.shifts.T)[move]
        lands = cell + (self.shifts @ (self.shape[1], 1))[move]
        graph = sparse.csr_array((lengths, (cell, lands)), (self.open.size,) * 2)
        source = np.ravel_multi_index(tuple(np.array(place)), self.shape)
        return dijkstra(graph, indices=[source]).reshape(self.shape)
