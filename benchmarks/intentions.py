"""The observers of intentions in their scenarios: python -m benchmarks.intentions

For accuracy, seeds 100 and up. For cost, one match of ten times the usual number of episodes.
"""

import gc
import time
import tracemalloc
from collections.abc import Callable

import numpy as np

import tomarena as ta
from tomarena.arena import scenario

from .timing import header, row

SEEDS = range(100, 110)
OBSERVERS = {
    "doors_keys_gems": ("exact", "smc", "nearest_goal"),
    "goal_switching": ("exact", "smc", "nearest_goal"),
    "subgoals": ("subgoals", "maxcausal", "exact"),
    "several_intentions": ("dp_intentions", "em_intentions", "maxcausal", "exact"),
}
PEERS = ("nearest_goal", "maxcausal")


def accuracy(name: str, observer: str) -> None:
    moves, start, results = 0, time.process_time(), []
    for seed in SEEDS:
        record = ta.run(name, [observer], seed)
        moves += len(record.frames)
        results += ta.score(record)
    speed = moves / (time.process_time() - start)
    scores = [
        np.mean([result["scores"][metric] for result in results])
        if metric in results[0]["scores"]
        else ""
        for metric in ("log_loss", "goal_brier")
    ]
    found = [result["estimate"].get("diagnostics", {}) for result in results]
    counts = [int(d[key]) for d in found for key in ("clusters", "subgoals") if key in d]
    row(name, observer, *scores, " ".join(map(str, counts)), speed)


def by_tenth(name: str, observer: str, meter: Callable[[], float]) -> tuple[np.ndarray, np.ndarray]:
    """Return the moves so far and a meter's reading, after each usual length of a long match."""
    usual = scenario.load(name)
    long, marks = usual.model_copy(update={"episodes": 10 * usual.episodes}), []
    for moves, frame in enumerate(ta.Match(long, [observer], SEEDS[0])):
        if frame.last or not (frame.step or frame.episode % usual.episodes):
            marks.append((moves, meter()))
    return tuple(np.transpose(marks))


def held() -> float:
    gc.collect()
    return tracemalloc.get_traced_memory()[0] / 1e6


def cost(name: str, observer: str) -> None:
    moves, seconds = by_tenth(name, observer, time.process_time)
    pace = 1000 * np.diff(seconds) / np.diff(moves)
    tracemalloc.start()
    _, megabytes = by_tenth(name, observer, held)
    tracemalloc.stop()
    row(name, observer, pace[0], pace[4], pace[9], *megabytes[[1, 5, 10]])


def main() -> None:
    pairs = [(name, observer) for name, observers in OBSERVERS.items() for observer in observers]
    for name, observer in pairs:  # compiles
        ta.run(name, [observer], 3)
    header("Accuracy", "scenario", "observer", "log loss", "goal Brier", "found", "steps a second")
    for pair in pairs:
        accuracy(*pair)
    columns = [f"{unit}, tenth {n}" for unit in ("ms a step", "MB") for n in (1, 5, 10)]
    header("Cost", "scenario", "observer", *columns)
    for name, observer in pairs:
        if observer not in PEERS:
            cost(name, observer)


if __name__ == "__main__":
    main()
