"""Bus engines and rock-paper-scissors players: `python -m benchmarks.real_data DIR`.

DIR holds the data sets rust1987_bus and rps_brockbank_bots.
"""

import csv
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np

import tomarena as ta

from .problems import buses
from .timing import header, race, row


def engines(folder):
    header("Rust (1987)", "groups", "discount", "RC", "theta11", "ms")
    for groups in ([4], [1, 2, 3, 4]):
        for discount in (0.9999, 0):
            problem = buses(folder / "panel.csv", groups, discount)
            fit = partial(ta.fit, "maxcausal", *problem, prior=None)
            weights = (f"{weight:.4f}" for weight in fit().desire.mean)
            row(groups, str(discount), *weights, 1e3 * race(fit)[0].wall)


def throws(folder):
    """Return each person's rounds against a bot, without those in which they made no move."""
    with (folder / "fixed_bots.csv").open() as file:
        games = [zip(line["human"], line["bot"], strict=True) for line in csv.DictReader(file)]
    return [[("RPS".index(a), "RPS".index(b)) for a, b in game if a != "-"] for game in games]


def mean_loss(observer, games):
    losses = []
    for rounds in games:
        watcher = ta.watch("rps", observer)
        for human, bot in rounds:
            losses.append(-np.log(watcher.predict()[human]))
            watcher.step((human, bot))
    return np.mean(losses)


def people(folder):
    games = throws(folder)
    header("Brockbank and Vul (2024)", "observer", "log loss", "microseconds a round")
    for observer in ("frequency", "markov", "maxcausal", "auto"):
        mean_loss(observer, games[:1])
        began = time.perf_counter()
        loss = mean_loss(observer, games)
        row(observer, f"{loss:.4f}", 1e6 * (time.perf_counter() - began) / sum(map(len, games)))


if __name__ == "__main__":
    engines(Path(sys.argv[1], "rust1987_bus"))
    people(Path(sys.argv[1], "rps_brockbank_bots"))
