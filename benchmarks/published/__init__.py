"""Our predictions for published experiments on people, beside their mean judgments.

Each study's module has `predictions(data)`, which takes the data set's folder and returns the key
and value columns of its `human_mean.csv`.
"""

import json
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

HUMAN = "human_mean.csv"


class Study(NamedTuple):
    """One data set.

    Attributes:
        keys: the columns that name a judgment.
        measures: by name, the prefix of the columns that are correlated together.
        left_out: returns the scenarios that the authors leave out of their correlations.
    """

    module: str
    keys: tuple[str, ...]
    measures: dict[str, str]
    left_out: Callable[[Path], list[str]] = lambda data: []


def _irrational(data: Path) -> list[str]:
    trials = json.loads((data / "scenarios.json").read_text("utf-8-sig"))
    return [str(trial["id"]) for trial in trials if trial["irrational"]]


STUDIES = {
    "baker2017_foodtrucks": Study(
        "foodtrucks", ("scenario",), {"desire": "desire_", "belief": "belief_"}, _irrational
    ),
    "doors_keys_gems": Study("doors", ("scenario", "n_actions"), {"goal": "gem"}),
}


def folder(name: str, data: Path) -> Path:
    """Return a data set's folder, given that or its parent."""
    for candidate in (data / name, data):
        if (candidate / HUMAN).is_file():
            return candidate
    raise ValueError(f"neither {data} nor {data / name} holds {HUMAN}")


def predictions(name: str, data: Path) -> pl.DataFrame:
    return pl.DataFrame(import_module(f".{STUDIES[name].module}", __name__).predictions(data))


def correlations(name: str, data: Path, ours: pl.DataFrame) -> dict[str, tuple[float, int]]:
    """Return each measure's Pearson r with the human means, and how many values it is over."""
    study = STUDIES[name]
    human = pl.read_csv(data / HUMAN, schema_overrides=dict.fromkeys(study.keys, pl.String))
    human = human.filter(~pl.col("scenario").is_in(study.left_out(data)))
    ours = ours.with_columns(pl.col(study.keys).cast(pl.String))
    both = human.join(ours, on=study.keys, suffix="_ours", validate="1:1")
    if len(both) < len(human):
        raise ValueError(f"{len(human) - len(both)} of the human judgments have no prediction")
    found = {}
    for measure, prefix in study.measures.items():
        columns = [column for column in human.columns if column.startswith(prefix)]
        people = both.select(columns).to_numpy().ravel()
        model = both.select(f"{column}_ours" for column in columns).to_numpy().ravel()
        found[measure] = float(np.corrcoef(people, model)[0, 1]), len(people)
    return found
