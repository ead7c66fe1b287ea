"""A match's result in the terminal: for each watched player, the truth beside each estimate."""

from collections.abc import Iterator
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ..arena.record import Header
from ..scoring.scores import Scorecard
from .errors import plain

SCORES = {
    "log_loss": "log loss (nats a move)",
    "goal_brier": "goal Brier score",
    "level_brier": "level Brier score",
    "belief_brier": "belief Brier score",
    "attribution_brier": "attribution Brier score",
    "world_brier": "world Brier score",
    "payoff": "own payoff",
}


def print_results(card: Scorecard) -> None:
    header, results = card.header, card.results()
    console = Console(markup=False, highlight=False, emoji=False)
    ending = "" if card.finished else ", unfinished"
    console.print(f"{plain(header.title)} (seed {header.seed}, {card.moves:,} moves{ending})")
    for player, truth in zip(header.players, header.truths, strict=True):
        about = [result for result in results if result["actor"] == player]
        if not about:
            continue
        columns = [dict(_true(header, truth)), *(dict(_inferred(header, r)) for r in about)]
        names = (player, "truth", *(result["name"] for result in about))
        table = Table(
            *(Column(plain(name), overflow="fold") for name in names), box=box.SIMPLE_HEAD
        )
        rows = dict.fromkeys(row for column in columns for row in column)
        for row in sorted(rows, key=lambda row: row in SCORES.values()):
            table.add_row(plain(row), *(plain(column.get(row, "")) for column in columns))
        console.print(table)
        for result in about:
            for note in result["estimate"].get("notes", ()):
                console.print(plain(f"{result['name']}: {note}"))


def _true(header: Header, truth: Any) -> Iterator[tuple[str, str]]:
    for field, value in truth.items():
        if field == "policy":
            yield field, value
        elif field not in header.questions:
            continue
        elif field == "desire":
            yield from (
                (f"desire: {f}", f"{w:.2f}") for f, w in zip(header.features, value, strict=True)
            )
        elif field == "belief":
            yield field, " ".join(f"{p:.2f}" for p in value)
        else:
            yield field, header.goals[value] if field == "goal" else f"{value:.3g}"


def _inferred(header: Header, result: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for field, answer in result["estimate"].items():
        if field not in header.questions:
            continue
        if field == "desire":
            for name, mean, std in zip(header.features, answer["mean"], answer["std"], strict=True):
                yield f"desire: {name}", f"{mean:.2f} +/- {std:.2f}"
        elif field == "belief":
            yield field, " ".join(f"{p:.2f}" for p in answer["probs"])
        elif "probs" in answer:
            best = max(range(len(answer["probs"])), key=answer["probs"].__getitem__)
            name = header.goals[best] if field == "goal" else str(best)
            yield field, f"{name} ({answer['probs'][best]:.0%})"
        else:
            yield field, f"{answer['mean']:.2f} +/- {answer['std']:.2f}"
    for name, value in result["estimate"].get("diagnostics", {}).items():
        yield name, f"{value:.3f}"
    for metric, value in result["scores"].items():
        if value is not None:
            yield SCORES[metric], f"{value:.3f}"
