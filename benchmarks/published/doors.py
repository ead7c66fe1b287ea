"""People's judgments of which gem an actor wants, as it walks among doors and keys.

The `exact` observer inverts a `replanner`, with an even prior over the gems. Its budget and slip
are chosen for each trial from the judgments of the other trials alone.
"""

import json
import tempfile
from collections.abc import Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from tomarena.arena.stimuli import infer

KEYS, VALUES = ["scenario", "n_actions"], ["gem1", "gem2", "gem3"]
BUDGETS, SLIPS = (2, 4, 8, 16, 64, 256), (0.05, 0.1, 0.2, 0.4)
POLICIES = [f"replanner(budget={b}, slip={s})" for b, s in product(BUDGETS, SLIPS)]

WORLD = """\
version = 1
questions = ["goal"]
observers = ["exact(hindsight=False)"]

[game]
name = "doors_keys_gems"

[priors.player_0]
policy = "{policy}"
goal = "any"
"""


def write_stimuli(trials: Sequence[dict[str, Any]], folder: Path) -> Path:
    """Write a map for each trial, and the table of paths that names them."""
    rows = []
    for trial in trials:
        cells = [list(row.replace("D", "d")) for row in trial["rows_top_first"]]
        marks = [("k" if "key" in name else name[-1], at) for name, at in trial["items"].items()]
        for mark, (x, y) in [*marks, ("S", trial["start"])]:
            cells[-1 - y][x] = mark
        (folder / f"{trial['id']}.txt").write_text("\n".join(map("".join, cells)))
        moves = ", ".join(map(_move, trial["actions"]))
        rows.append({"trial": f"t{trial['id']}", "map": f"{trial['id']}.txt", "moves": moves})
    pl.DataFrame(rows).write_csv(folder / "paths.csv")
    return folder / "paths.csv"


def _move(action: str) -> str:
    verb, *words = action.split()
    return {"pickup": "take", "unlock": " ".join([verb, *words[1:]])}.get(verb, verb)


def judgments(data: Path, policies: Sequence[str]) -> list[pl.DataFrame]:
    """Return the posteriors at the times that people judged, for each model of the actor."""
    trials = [json.loads(line) for line in (data / "scenarios.jsonl").read_text().splitlines()]
    times = [(trial["id"], step) for trial in trials for step in trial["judged_after"]]
    asked, tables = pl.DataFrame(times, KEYS, orient="row"), []
    with tempfile.TemporaryDirectory() as folder:
        world, paths = Path(folder, "world.toml"), write_stimuli(trials, Path(folder))
        for policy in policies:
            world.write_text(WORLD.format(policy=policy))
            answers = infer(world, paths).select(
                scenario=pl.col("trial").str.strip_prefix("t"),
                n_actions="step",
                **{gem: f"goal_{gem[-1]}" for gem in VALUES},
            )
            tables.append(asked.join(answers, KEYS, "left", maintain_order="left"))
    return tables


def correlation(ours: pl.DataFrame, human: pl.DataFrame) -> float:
    both = ours.join(human, KEYS, suffix="_human")
    theirs = both.select(f"{gem}_human" for gem in VALUES)
    return float(np.corrcoef(np.ravel(both[VALUES]), np.ravel(theirs))[0, 1])


def held_out(tables: Sequence[pl.DataFrame], human: pl.DataFrame) -> pl.DataFrame:
    """Take each trial's rows from the table that best fits all the other trials."""
    parts = []
    for trial in tables[0]["scenario"].unique(maintain_order=True):
        others = human.filter(pl.col("scenario") != trial)
        best = max(tables, key=lambda table: correlation(table, others))
        parts.append(best.filter(pl.col("scenario") == trial))
    return pl.concat(parts)


def predictions(data: Path) -> pl.DataFrame:
    """Return the held-out predictions, with the columns of human_mean.csv."""
    human = pl.read_csv(data / "human_mean.csv", schema_overrides={"scenario": pl.String})
    return held_out(judgments(data, POLICIES), human)
