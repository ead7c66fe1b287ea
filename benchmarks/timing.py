"""Side-by-side timing, and Markdown tables of the results."""

import time
from collections.abc import Callable
from typing import Any


def race(*runners: Callable[[], Any], rounds: int = 5, seconds: float = 3) -> list[float]:
    """Return each runner's best time, in turns so that all meet the same load on the machine.

    No new round starts after `seconds`. Compile before calling this.
    """
    best, deadline = [float("inf")] * len(runners), time.perf_counter() + seconds
    for _ in range(rounds):
        best = [min(old, timed(runner)[0]) for old, runner in zip(best, runners, strict=True)]
        if time.perf_counter() > deadline:
            break
    return best


def timed(runner: Callable[[], Any]) -> tuple[float, Any]:
    """Return the seconds that a call took, and its result."""
    start = time.perf_counter()
    result = runner()
    return time.perf_counter() - start, result


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(_cell, cells)) + " |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, int | float):
        return f"{value:,.0f}" if value >= 1000 else f"{value:.3g}"
    return str(value)
