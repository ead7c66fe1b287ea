"""Side-by-side timing, and Markdown tables of the results."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np


class Time(NamedTuple):
    """Seconds on the clock, and summed over cores; other programs barely affect the second."""

    wall: float
    cpu: float


def race(*runners: Callable[[], Any], rounds: int = 5, seconds: float = 3) -> list[Time]:
    """Return each runner's best time, in turns so that all meet the same load on the machine.

    No new round starts after `seconds`. Compile before calling this.
    """
    laps, deadline = [], time.perf_counter() + seconds
    while len(laps) < rounds and (not laps or time.perf_counter() < deadline):
        laps.append([timed(runner) for runner in runners])
    return [Time(*best) for best in np.min(laps, 0).tolist()]


def timed(runner: Callable[[], Any]) -> Time:
    wall, cpu = time.perf_counter(), time.process_time()
    runner()
    return Time(time.perf_counter() - wall, time.process_time() - cpu)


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
