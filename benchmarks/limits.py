"""Observers with limits of their own: speed, growth with history, and honest error bars.

Run `python -m benchmarks.limits [speed|memories|coverage] [--seeds N]`.
"""

import argparse
import copyreg
import pickle
import time
from types import MappingProxyType

import numpy as np

import tomarena as ta
from tomarena.arena.scenario import load

from .timing import header, row

SENSORS = {
    "blind": None,
    "states": "states",
    "dropout": {"dropout": 0.5},
    "noise": {"noise": 0.3},
}
FIRST_SEED = 1000

copyreg.pickle(MappingProxyType, lambda proxy: (dict, (dict(proxy),)))  # to weigh any observer


def variant(name: str, sensor: str | None = None, longer: int = 1) -> ta.Scenario:
    scenario = load(name)
    changes = {"episodes": scenario.episodes * longer}
    return scenario.model_copy(update=changes | {"sensor": SENSORS.get(sensor) or scenario.sensor})


def pace(scenario: ta.Scenario, observer: str, seed: int = 0) -> tuple[float, float, float]:
    """Return a match's steps per CPU second, its slowest step in ms, and the observer's MB."""
    made = ta.make_observer(observer)
    times, last = [], time.process_time()
    for _ in ta.Match(scenario, [made], FIRST_SEED + seed):
        times.append(time.process_time() - last)
        last = time.process_time()
    return len(times) / sum(times), 1e3 * max(times[1:]), len(pickle.dumps(made)) / 1e6


def speed() -> None:
    cases = [("occlusion", s, o) for o in ("maxcausal", "smc") for s in SENSORS]
    cases += [("occlusion", "blind", "auto"), ("goals", "noise", "exact")]
    cases += [("patience", None, "exact")]
    cases += [("thin_ice", None, o) for o in load("thin_ice").observers]
    cases += [("thin_ice", None, o) for o in ("internal_dynamics", "believed_dynamics")]
    header(
        "Whole matches, at the usual length and at ten times it",
        *(
            "Scenario",
            "Sensor",
            "Observer",
            "Steps/s",
            "x10",
            "Slowest step, ms",
            "x10",
            "MB",
            "x10",
        ),
    )
    for name, sensor, observer in cases:
        ta.run(variant(name, sensor).model_copy(update={"episodes": 1}), [observer])  # compiles
        short, long = (pace(variant(name, sensor, longer), observer) for longer in (1, 10))
        row(name, sensor or "public", observer, *np.column_stack([short, long]).ravel())


def memories() -> None:
    header(
        "The exact observer of policies with a memory, over three matches",
        *("Scenario", "Sensor", "Steps/s", "Slowest step, ms"),
    )
    noise, blind = {"noise": 0.05}, {"blind": [[0, 0, 2, 4]]}
    cases = [("goal_switching", noise), ("doors_keys_gems", noise)]
    for name, sensor in [*cases, ("false_belief_second", blind), ("signalling", blind)]:
        scenario = load(name).model_copy(update={"sensor": sensor})
        ta.run(name, ["exact"])  # compiles
        rates, slowest, _ = np.transpose([pace(scenario, "exact", seed) for seed in range(3)])
        row(name, *sensor, 1 / np.mean(1 / rates), slowest.max())


def coverage(seeds: int) -> None:
    observers = ["maxcausal", "smc"]
    header(
        f"The occlusion scenario under each sensor, over {seeds} actors",
        *("Sensor", "Observer", "90% intervals that hold the truth", "Their width", "RMS error"),
    )
    for sensor in SENSORS:
        records = [
            ta.run(variant("occlusion", sensor), observers, FIRST_SEED + s) for s in range(seeds)
        ]
        truth = np.array([record.header.truths[0]["desire"] for record in records])
        for number, observer in enumerate(observers):
            answers = [record.frames[-1].reports[number].estimate["desire"] for record in records]
            low, mean, high = (
                np.array([a[key] for a in answers]) for key in ("low", "mean", "high")
            )
            held = np.mean((low <= truth) & (truth <= high))
            row(sensor, observer, held, np.mean(high - low), np.sqrt(np.mean((mean - truth) ** 2)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", nargs="?", choices=["speed", "memories", "coverage"])
    parser.add_argument("--seeds", type=int, default=40)
    arguments = parser.parse_args()
    if arguments.part in (None, "speed"):
        speed()
    if arguments.part in (None, "memories"):
        memories()
    if arguments.part in (None, "coverage"):
        coverage(arguments.seeds)
