"""Progress goes to standard error, and only where a person is watching it."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from rich.console import Console
from rich.progress import track

T = TypeVar("T")


def tracked(items: Iterable[T], doing: str) -> Iterable[T]:
    if not sys.stderr.isatty():
        return items
    return track(items, doing, console=Console(stderr=True), transient=True)
