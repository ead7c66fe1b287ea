"""`tomarena infer`."""

import json
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
from pathlib import Path

from ..arena.answers import Judgment, tabulate
from ..arena.files import check_outputs
from ..arena.sheet import write_sheet
from ..arena.stimuli import Experiment
from .errors import tell
from .progress import tracked
from .results import print_judgments


def infer(
    world: str,
    paths: Path,
    observers: Sequence[str] | None,
    seed: int,
    actor: str | None,
    estimates: Path | None,
    predictions: Path | None,
    sheet: Path | None,
    as_json: bool,
) -> None:
    if estimates and estimates.name and not sheet:
        sheet = estimates.with_suffix(".sheet.png")
    check_outputs(
        [(estimates, ".csv"), (predictions, ".csv"), (sheet, ".png")], [Path(world), paths]
    )
    with redirect_stdout(sys.stderr):  # what a plug-in prints is not the result
        experiment = Experiment(world, paths, observers, seed, actor)
        for remark in experiment.remarks:
            tell(remark)
        judgments = experiment.in_order(tracked(experiment, "inferring"))
    title = experiment.scenario.title or experiment.scenario.name

    if estimates:
        write_sheet(tabulate(judgments, predictions=False), estimates)
        tell(f"wrote {estimates}")
    if predictions:
        write_sheet(tabulate(judgments, estimates=False), predictions)
        tell(f"wrote {predictions}")
    if sheet:
        from ..viewer.contact import MOST_TRIALS, export_sheet

        export_sheet(sheet, title, judgments)
        part = f", of the first {MOST_TRIALS} trials" * (len(experiment.trials) > MOST_TRIALS)
        tell(f"wrote {sheet}{part}")
    if as_json:
        print(json.dumps({"scenario": title, "trials": list(map(_as_data, judgments))}))
    else:
        print_judgments(title, judgments)


def _as_data(judgment: Judgment) -> dict[str, object]:
    return {
        "trial": judgment.trial.name,
        "observer": judgment.observer,
        "actor": judgment.game.players[judgment.actor],
        "steps": tabulate([judgment]).drop("trial", "observer").to_dicts(),
        "notes": list(judgment.notes),
    }
