"""The decorator for every compiled kernel.

Numba's cache goes stale when a callee in another file changes, and misses for kernels that take
functions. So a kernel takes only arrays and scalars, and calls only kernels in its own file.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(**options: Any) -> Callable[[Function], Function]:
    """Compile a function on first use, cache it on disk, and let it run without the GIL."""
    compile_ = numba.njit(cache=True, nogil=True, error_model="numpy", **options)
    return cast("Callable[[Function], Function]", compile_)


class _Announcer(event.Listener):
    """Explains the pause, once; loading from the cache raises no compile event."""

    announced = False

    def on_start(self, started: Any) -> None:
        if not self.announced and started.data["dispatcher"].__module__.startswith("tomarena."):
            self.announced = True
            print("tomarena: compiling for this machine; later runs reuse it...", file=sys.stderr)

    def on_end(self, ended: Any) -> None:
        pass


event.register("numba:compile", _Announcer())  # type: ignore[no-untyped-call]
