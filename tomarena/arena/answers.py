"""Observers' answers about trials, as columns with names."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from ..model.arrays import Floats
from ..model.estimate import CHOICES, NAMED_BY, QUANTITIES, Estimate
from ..model.game import HIDDEN, Game, State
from ..model.scene import Scene
from .notation import Cell, to_xy
from .trials import Trial

Named = dict[str, dict[str, float]]  # by field, then by option or feature ("" for a lone number)

KEYS = ("trial", "observer", "when", "step")


@dataclass(frozen=True)
class Judgment:
    """What one observer made of one trial, at each step from 0.

    Attributes:
        actions: the actor's next move, or `HIDDEN`.
        predictions: of that move, until the episode is over.
        hindsight: empty, if the observer has none.
    """

    trial: Trial
    observer: str
    game: Game
    actor: int
    states: list[State]
    cells: list[Cell | None]
    actions: list[int]
    predictions: list[Floats]
    live: list[Named]
    hindsight: list[Named]
    notes: Sequence[str]

    @cached_property
    def opening(self) -> Scene:
        return self.game.scene(self.states[0])


def answers(estimate: Estimate, game: Game, questions: Collection[str] | None) -> Named:
    """Return the probabilities, means and standard deviations that the questions ask for."""
    named: Named = {}
    for field in (*CHOICES, *QUANTITIES):
        if not (answer := getattr(estimate, field)) or field not in (questions or [field]):
            continue
        if field in CHOICES:
            options = getattr(game, NAMED_BY[field]) if field in NAMED_BY else ()
            names = options or map(str, range(len(answer.probs)))
            named[field] = dict(zip(names, answer.probs.clip(0, 1).tolist(), strict=True))
        else:
            names = game.features if field == "desire" else [""]
            for title, values in ((field, answer.mean), (f"sd_{field}", answer.std)):
                named[title] = dict(zip(names, np.atleast_1d(values).tolist(), strict=True))
    return named


def _flat(named: Named) -> dict[str, Any]:
    return {
        f"{field}_{name}" if name else field: value
        for field, values in named.items()
        for name, value in values.items()
    }


def tabulate(
    judgments: Iterable[Judgment], estimates: bool = True, predictions: bool = True
) -> pl.DataFrame:
    """Return a row for each step, live and in hindsight; without `estimates`, one for each move."""
    parts = [
        (keys, found if estimates else {}, predicted if predictions else {}, passed)
        for judgment in judgments
        for keys, found, predicted, passed in _rows(judgment)
        if estimates or predicted
    ]
    # Trials and observers may differ in their columns, yet each kind of column stays together.
    keys, found, predicted, passed = (
        dict.fromkeys(name for part in kind for name in part) for kind in zip(*parts, strict=True)
    )
    ours = [*keys, *found, *predicted]
    rows = [a | b | c for a, b, c, _ in parts]
    columns = {name: [row.get(name) for row in rows] for name in ours}
    for name in passed:
        values = [part[3].get(name) for part in parts]
        if all(value is None or np.isscalar(value) for value in values):
            while name in columns:
                name += "_given"
            columns[name] = values
    return pl.DataFrame(columns, strict=False)


def _rows(judgment: Judgment) -> Iterator[tuple[dict[str, Any], ...]]:
    trial, names = judgment.trial, judgment.game.actions[judgment.actor]
    notes = {"notes": "; ".join(judgment.notes)} if judgment.notes else {}
    for when, estimates in (("live", judgment.live), ("hindsight", judgment.hindsight)):
        for step, estimate in enumerate(estimates):
            keys = dict(zip(KEYS, (trial.name, judgment.observer, when, step), strict=True))
            if cell := judgment.cells[step]:
                x, y = to_xy(cell, len(judgment.opening.tiles))
                keys |= {"x": x, "y": y} if trial.xy else {"row": cell[0], "col": cell[1]}
            predicted: dict[str, Any] = {}
            if when == "live" and step < len(judgment.predictions):
                action = judgment.actions[step] if step < len(judgment.actions) else HIDDEN
                predicted["action"] = None if action == HIDDEN else names[action]
                chances = judgment.predictions[step].tolist()
                predicted |= {f"p_{name}": p for name, p in zip(names, chances, strict=True)}
            passed = trial.extras[min(step, len(trial.extras) - 1)]
            yield keys, _flat(estimate) | notes, predicted, passed
