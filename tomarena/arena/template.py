"""Copies of something that was costly to set up."""

import io
import pickle
from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any, Generic, TypeVar

import numpy as np

from ..model.crowd import Group
from ..model.dynamics import Dynamics
from ..model.game import Game
from ..model.mdp import MDP
from ..model.mind import Mind, Minds
from ..model.policy import Policy
from ..model.prior import Prior
from ..model.tables import Tables

T = TypeVar("T")

# What play never changes.
SHARED = (Game, MDP, Tables, Dynamics, Prior, Mind, Minds, Policy, type, ModuleType)


class Template(Generic[T]):
    """Makes a thing once, and hands out deep copies that share whatever cannot change.

    A thing that cannot be copied, because it holds an open file or a closure, is made each time.
    """

    def __init__(self, make: Callable[[], T]) -> None:
        self._make = make
        self._shared: dict[int, Any] = {}
        self._unused: list[T] = []
        buffer, original = io.BytesIO(), make()
        try:
            _Packer(buffer, self._shared).dump(original)
            self._bytes: bytes | None = buffer.getvalue()
        except (pickle.PicklingError, TypeError, AttributeError, RecursionError):
            self._bytes, self._unused = None, [original]

    def copy(self) -> T:
        if self._bytes is None:
            return self._unused.pop() if self._unused else self._make()
        return _Unpacker(self._bytes, self._shared).load()  # type: ignore[no-any-return]


class _Packer(pickle.Pickler):
    def __init__(self, buffer: io.BytesIO, shared: dict[int, Any]) -> None:
        super().__init__(buffer)
        self.shared = shared

    def persistent_id(self, part: Any) -> int | None:
        if isinstance(part, Group):  # its memory holds the plans, and policies never alter one
            self.shared[id(part.memory)] = part.memory
        fixed = isinstance(part, np.ndarray) and not part.flags.writeable and part.base is None
        plain = isinstance(part, FunctionType) and not part.__closure__
        if not (fixed or plain or id(part) in self.shared or isinstance(part, SHARED)):
            return None
        self.shared[id(part)] = part
        return id(part)


class _Unpacker(pickle.Unpickler):
    def __init__(self, packed: bytes, shared: dict[int, Any]) -> None:
        super().__init__(io.BytesIO(packed))
        self.shared = shared

    def persistent_load(self, number: int) -> Any:
        return self.shared[number]
