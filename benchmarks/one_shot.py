"""Scores cognitive hierarchies on people's choices in one-shot games, held out by game.

python -m benchmarks.one_shot --data DIR
"""

import argparse
import json
from pathlib import Path

import numpy as np

from tomarena.inference.levels.one_shot import cross_validate, fit

MODELS = {
    "full": {},
    "no risk attitude": {"curved": False},
    "random level 0": {"rules": ()},
    "neither": {"rules": (), "curved": False},
}


def read(folder):
    games = map(json.loads, (folder / "games.jsonl").read_text().splitlines())
    return [
        (np.stack([g["row_payoff"], g["col_payoff"]], -1), (g["row_counts"], g["col_counts"]))
        for g in games
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True, help="the folder of games.jsonl")
    parser.add_argument("--splits", type=int, default=1, help="how many ways to deal the folds")
    parser.add_argument("--model", choices=MODELS, action="append")
    arguments = parser.parse_args()
    data = read(arguments.data)
    sizes = np.array([sum(map(sum, counts)) for _, counts in data])
    uniform = sum(sum(c) * np.log(len(c)) for _, counts in data for c in counts) / sizes.sum()
    print(f"{len(data)} games, {sizes.sum():,} choices; uniform: {uniform:.4f} nats a choice")
    resampled = np.random.default_rng(0).integers(len(data), size=(2000, len(data)))
    for name in arguments.model or MODELS:
        for seed in range(arguments.splits):
            nats = cross_validate(data, 10, seed, **MODELS[name])
            low, high = np.quantile(nats[resampled].sum(1) / sizes[resampled].sum(1), [0.05, 0.95])
            score = nats.sum() / sizes.sum()
            print(f"{name}, split {seed}: {score:.4f} (90% over games: {low:.3f} to {high:.3f})")
    print(fit(data))


if __name__ == "__main__":
    main()
