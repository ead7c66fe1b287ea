"""Belief planning, and the observers of believers over short and long runs."""

import pickle
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

import tomarena as ta
from tomarena.arena import scenario
from tomarena.planning.beliefs import POMDP, BeliefPlanner

from .timing import header, race, row

RUNS = {"food_trucks": ("episodes", 5), "tiger": ("steps", 60)}


def planning() -> None:
    header("Planning", "game", "minds", "exact value", "by points", "points' time / exact")
    for name, count in (("tiger", 1), ("food_trucks", 1), ("food_trucks", 100)):
        game = ta.make(name)
        desires = game.weights(game.payoff) * np.linspace(1, 2, count)[:, None]
        plans: list[Callable[[], Any]] = [
            partial(BeliefPlanner, POMDP(game), desires, limit=limit) for limit in (None, 0)
        ]
        values = [f"{plan().value()[0]:.6f}" for plan in plans]
        exact, points = race(*plans)
        row(name, count, *values, points / exact)


def watched(name: str, observer: str, times: int) -> tuple[float, int]:
    """Return the steps in a second of processor time, and the observer's bytes at the end."""
    key, usual = RUNS[name]
    instance = ta.make_observer(observer)
    match = ta.Match(scenario.load(name).model_copy(update={key: usual * times}), [instance])
    started = time.process_time()
    steps = sum(frame.actions is not None for frame in match)
    return steps / (time.process_time() - started), len(pickle.dumps(instance))


def observing() -> None:
    header(
        "Observers", "scenario", "observer", "steps/s", "ten times as long", "memory, long / usual"
    )
    for name in RUNS:
        for observer in ("exact", "smc", "true_belief", "pomdp_irl"):
            _, (usual, small), (long, large) = (watched(name, observer, n) for n in (1, 1, 10))
            row(name, observer, usual, long, large / small)


if __name__ == "__main__":
    planning()
    observing()
