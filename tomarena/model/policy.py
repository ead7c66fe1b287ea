"""How minds behave. Actors and Bayesian observers run the same policies."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .mind import Minds
from .step import Percept, View


class Policy(ABC):
    """Three pure functions, batched over minds. Whatever changes lives in the memory.

    `update` is called as each episode opens and after each step, so before any `probs`. By default
    the memory is the latest percept, and a policy needs only `probs`.

    Attributes:
        needs: what the game must offer; see `Observer.needs`.
    """

    needs: ClassVar[Collection[str]] = ()

    def begin(self, minds: Minds) -> Any:
        """Return the memory that a match starts with."""
        return None

    @abstractmethod
    def probs(self, minds: Minds, memory: Any) -> ArrayLike:
        """Return action probabilities (K, A), or (A,) if all minds agree.

        They are renormalised over the legal moves.
        """

    def update(self, minds: Minds, memory: Any, percept: Percept) -> Any:
        """Return the next memory, leaving the old one as it was."""
        return percept

    def whims(self, minds: Minds, memory: Any) -> Sequence[tuple[ArrayLike, Any]]:
        """Return the ways in which chance may change a memory just updated, such as a new goal.

        Each is a chance (or one for each mind) and a memory. An actor draws one of them, and an
        observer follows them all.
        """
        return [(1.0, memory)]

    def reveal(self, minds: Minds, memory: Any) -> Mapping[str, ArrayLike]:
        """Return what the memory holds that can be asked about, as (K, n) probabilities.

        The fields are "goal", "belief" (over the game's worlds) and "attribution" (the belief
        that the mind ascribes to another player).
        """
        return {}

    def key(self, memory: Any) -> Hashable:
        """Return something equal for memories that act alike, so that observers can merge them."""
        return _key(memory)


def _key(memory: Any) -> Hashable:
    if isinstance(memory, np.ndarray):
        return memory.round(12).tobytes() if memory.dtype.kind == "f" else memory.tobytes()
    if isinstance(memory, View):
        return memory.percept
    if isinstance(memory, tuple | list):
        return tuple(map(_key, memory))
    return memory if isinstance(memory, Hashable) else id(memory)


class Stationary(Policy):
    """A policy that depends on the state alone, so that counts can stand for a whole history."""

    needs: ClassVar[Collection[str]] = ("tables", "state")

    @abstractmethod
    def table(self, minds: Minds) -> Floats:
        """Return action probabilities (K, S, A), which are 0 for illegal moves."""

    def begin(self, minds: Minds) -> tuple[Floats, int]:
        return self.table(minds), 0

    def probs(self, minds: Minds, memory: tuple[Floats, int]) -> Floats:
        table, state = memory
        return table[:, state]

    def update(self, minds: Minds, memory: Any, percept: Percept) -> tuple[Floats, int]:
        return memory[0], percept.view.index

    def key(self, memory: tuple[Floats, int]) -> int:
        return memory[1]
