"""The food trucks experiment of Baker, Jara-Ettinger, Saxe and Tenenbaum (2017)."""

import json
import tempfile
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import tomarena as ta
from tomarena.model.arrays import Floats, softmax

TRUCKS, WORLDS = ("K", "L", "M"), ("L", "M", "none")
REWARDS = (-20, 0, 20, 40, 60, 80, 100)  # rated 1 to 7
GRID, SHRINKAGE = 6, 0.075

WORLD = """
version = 1
questions = ["desire", "belief"]

[game]
name = "food_trucks"
trucks = ["L", "M"]
glimpses = true
bumps = true
discount = 0.99

[priors.player_0]
policy = "believer(horizon=50, grid={grid})"
rationality = 2.5
belief = {{ choice = {beliefs}, probs = {belief_probs} }}
desire = {{ choice = {desires}, probs = {desire_probs} }}  # step, wait, K, L and M
"""


def beliefs() -> Floats:
    """Return the beliefs in sixths, drawn a little towards the centre."""
    counts = np.array([c for c in product(range(GRID + 1), repeat=3) if sum(c) == GRID])
    return np.asarray((1 - SHRINKAGE) * counts / GRID + SHRINKAGE / 3)


def trials(data: Path) -> list[dict[str, Any]]:
    """Return the rows of a paths file. A map marks every cell that one of its trials starts in."""
    maps, scenarios = (
        json.loads((data / name).read_text("utf-8-sig")) for name in ("maps.json", "scenarios.json")
    )
    cells = {name: [list(row) for row in each["rows_top_first"]] for name, each in maps.items()}
    for scenario in scenarios:
        x, y = scenario["path"][0]
        cells[str(scenario["map"])][-1 - y][x] = "@"
    return [
        {
            "trial": scenario["id"],
            "map": "\n".join(map("".join, cells[str(scenario["map"])])),
            "world": scenario["far_spot"],
            "xy": json.dumps(scenario["path"]),
            "ends": scenario["eats"],
        }
        for scenario in scenarios
    ]


def judged(world: str, data: Path) -> pl.DataFrame:
    """Return, knowing each whole path, the desires as ratings and the belief at its start."""
    with tempfile.TemporaryDirectory() as folder:
        file, paths = Path(folder, "world.toml"), Path(folder, "paths.csv")
        file.write_text(world)
        pl.DataFrame(trials(data)).write_csv(paths)
        answers = ta.infer(file, paths)
    low, gap = REWARDS[0], REWARDS[1] - REWARDS[0]
    return answers.filter(when="hindsight", step=0).select(
        pl.col("trial").cast(pl.Int64).alias("scenario"),
        *((1 + (pl.col(f"desire_eat {t}") - low) / gap).alias(f"desire_{t}") for t in TRUCKS),
        *(f"belief_{name}" for name in WORLDS),
    )


def world_file(concentration: float = 1, scarcity: float = 0, contrast: float = 0) -> str:
    """Return a world file. The defaults are the paper's even priors.

    Args:
        concentration: of a Dirichlet prior on beliefs; below 1, people hold firm opinions.
        scarcity: how much each point of liking lowers a taste's log-odds.
        contrast: how much the standard deviation of the three likings raises them.
    """
    likings = np.array([*product(range(len(REWARDS)), repeat=len(TRUCKS))])
    return WORLD.format(
        grid=GRID,
        beliefs=beliefs().tolist(),
        belief_probs=softmax((concentration - 1) * np.log(beliefs()).sum(1)).tolist(),
        desires=[[-1, 0, *rewards] for rewards in np.array(REWARDS)[likings].tolist()],
        desire_probs=softmax(contrast * likings.std(1) - scarcity * likings.sum(1)).tolist(),
    )


def predictions(data: Path) -> pl.DataFrame:
    return judged(world_file(), data)
