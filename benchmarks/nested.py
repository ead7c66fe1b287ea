"""False beliefs and signalling: python -m benchmarks.nested"""

import gc
import time
import tracemalloc
from collections.abc import Callable
from typing import Any

import numpy as np

import tomarena as ta
from tomarena.arena import scenario

from .timing import header, row

SEEDS = range(100, 110)
STORIES = [
    f"{truth}_belief{kind}" for kind in ("", "_second", "_watcher") for truth in ("false", "true")
]
OBSERVERS = ("exact", "true_belief")


def changed(name: str, seats: dict[str, Any] | None = None, **keys: Any) -> ta.Scenario:
    given = scenario.load(name)
    listed = {player: [table] for player, table in (seats or {}).items()}
    return given.model_copy(update={"seats": given.seats | listed, **keys})


def mean(values: Any) -> str:
    return f"{np.mean(values):.2f} ± {np.std(values, ddof=1) / len(values) ** 0.5:.2f}"


def scores() -> None:
    header("Scores", "scenario", "observer", "Brier", "Brier while false", "log loss")
    for name in STORIES[:4]:
        field = "attribution" if "second" in name else "belief"
        results = [ta.score(ta.run(name, OBSERVERS, seed)) for seed in SEEDS]
        for observer, each in zip(OBSERVERS, zip(*results, strict=True), strict=True):
            metrics = f"{field}_brier", f"false_{field}_brier", "log_loss"
            columns = [[r["scores"][m] for r in each if m in r["scores"]] for m in metrics]
            row(name, observer, *(mean(column) if column else "" for column in columns))


def watchers() -> None:
    header("The seated mover's payoff", "scenario", "choices", *OBSERVERS)
    for name in STORIES[4:]:
        for choices in (["meet", "tell"], ["meet"]):
            game, cells = scenario.load(name).game | {"choices": choices}, []
            for observer in OBSERVERS:
                given = changed(name, {"player_1": {"observer": observer}}, game=game)
                results = [ta.score(ta.run(given, [], seed))[0] for seed in SEEDS]
                cells.append(mean([result["scores"]["payoff"] for result in results]))
            row(name, ", ".join(choices), *cells)


def teams(episodes: int = 200) -> None:
    header("The team's payoff in signalling", "scout", "partner", "an episode")
    blind = {"policy": "believer", "rationality": 2}
    reader = {"policy": "mentaliser(horizon=1)", "rationality": 2, "others": blind}
    shower = {"policy": "mentaliser(horizon=2)", "rationality": 2, "others": reader}
    pairs = (blind, blind), (blind, reader), (shower, reader), (blind, {"observer": "exact"})
    for scout, partner in pairs:
        given = changed("signalling", {"player_0": scout, "player_1": partner}, episodes=episodes)
        paid = [(f.episode, f.payoffs[0]) for f in ta.Match(given, [], SEEDS[0]) if f.payoffs]
        totals = np.bincount(*zip(*paid, strict=True))
        row(scout["policy"], partner.get("policy", "exact, seated"), mean(totals))


def by_tenth(name: str, observer: str, gauge: Callable[[], float]) -> tuple[Any, Any]:
    """Return the steps in each tenth of a match ten times the usual length, and a gauge's rise."""
    usual = scenario.load(name).episodes
    seats = {"player_1": {"observer": observer}} if "watcher" in name else {}
    steps, readings = np.zeros(10), [gauge()]
    given = changed(name, seats, episodes=10 * usual)
    for frame in ta.Match(given, [] if seats else [observer], SEEDS[0]):
        steps[frame.episode // usual] += frame.step > 0
        if (frame.terminated or frame.truncated) and (frame.episode + 1) % usual == 0:
            readings.append(gauge())
    return steps, np.diff(readings)


def held() -> float:
    gc.collect()
    return tracemalloc.get_traced_memory()[0] / 1000


def speeds() -> None:
    columns = "steps/s: first tenth", "2nd to 4th", "last 3", "kB/step: 2nd to 4th", "last 3"
    header("Whole matches, the first tenth with set-up", "scenario", "observer", *columns)
    parts = slice(0, 1), slice(1, 4), slice(7, 10)
    for name in (*STORIES[::2], "signalling"):
        for observer in OBSERVERS:
            ta.run(name, [observer])  # compiles
            steps, seconds = by_tenth(name, observer, time.process_time)
            tracemalloc.start()
            _, growth = by_tenth(name, observer, held)
            tracemalloc.stop()
            rates = [round(steps[part].sum() / seconds[part].sum()) for part in parts]
            row(name, observer, *rates, *(growth[p].sum() / steps[p].sum() for p in parts[1:]))


if __name__ == "__main__":
    for table in (scores, watchers, teams, speeds):
        table()
