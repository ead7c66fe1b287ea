"""Do other priors than the paper's fit people better? Each map is predicted from the other two."""

import argparse
import json
from itertools import product
from pathlib import Path

import numpy as np
import polars as pl

from tomarena.model.arrays import Floats, Ints

from ..timing import header, row
from . import HUMAN, folder
from .foodtrucks import judged, world_file

SETTINGS = {"concentration": (1, 0.5, 0.2), "scarcity": (0, 0.2, 0.4), "contrast": (0, 0.75, 1.5)}
RESAMPLES = 2000

Setting = tuple[float, ...]


def fits(model: Floats, people: Floats, rows: Ints) -> Floats:
    """Return Pearson's r over some trials, for desires and for beliefs."""
    parts = (slice(3), slice(3, 6))
    pairs = ((model[rows, part].ravel(), people[rows, part].ravel()) for part in parts)
    return np.array([np.corrcoef(*pair)[0, 1] for pair in pairs])


def held_out(
    models: dict[Setting, Floats], people: Floats, maps: Ints
) -> tuple[Floats, list[Setting]]:
    """Predict each map with the setting whose two correlations sum highest on the others."""
    predicted, chosen = np.empty_like(people), []
    for name in np.unique(maps):
        others = np.flatnonzero(maps != name)
        totals = {setting: fits(model, people, others).sum() for setting, model in models.items()}
        chosen.append(max(totals, key=totals.__getitem__))
        predicted[maps == name] = models[chosen[-1]][maps == name]
    return predicted, chosen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the data set's folder")
    data = folder("baker2017_foodtrucks", parser.parse_args().data)
    trials = pl.DataFrame(json.loads((data / "scenarios.json").read_text("utf-8-sig")))
    kept = trials.filter(~pl.col("irrational")).select("map", scenario="id")
    columns = pl.selectors.starts_with("desire_", "belief_")

    def values(table: pl.DataFrame) -> Floats:
        return kept.join(table, "scenario", maintain_order="left").select(columns).to_numpy()

    people, maps = values(pl.read_csv(data / HUMAN)), kept["map"].to_numpy()
    models = {s: values(judged(world_file(*s), data)) for s in product(*SETTINGS.values())}
    paper, everything = next(iter(models)), np.arange(len(maps))
    draws = np.random.default_rng(0).integers(len(maps), size=(RESAMPLES, len(maps)))
    header(
        "Cross-validated by map; gains are 95% intervals, resampling trials",
        *("free", "r desire", "r belief", "gain, desire", "gain, belief", "chosen for each map"),
    )
    for free in [(), *((name,) for name in SETTINGS), tuple(SETTINGS)]:
        fixed = [i for i, name in enumerate(SETTINGS) if name not in free]
        allowed = {s: m for s, m in models.items() if all(s[i] == paper[i] for i in fixed)}
        model, chosen = held_out(allowed, people, maps)
        gains = [fits(model, people, rows) - fits(models[paper], people, rows) for rows in draws]
        spans = (f"{lo:+.3f} to {hi:+.3f}" for lo, hi in np.quantile(gains, [0.025, 0.975], 0).T)
        found = (f"{r:.3f}" for r in fits(model, people, everything))
        row(", ".join(free) or "nothing", *found, *spans, ", ".join(map(str, chosen)))


if __name__ == "__main__":
    main()
