"""Results in the terminal: a match's truths beside each estimate, or the answers about trials."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from ..arena.record import Header
from ..model.estimate import CHOICES, NAMED_BY
from ..scoring.scores import Scorecard
from .errors import plain

if TYPE_CHECKING:
    from ..arena.answers import Judgment

MOST_OPTIONS, MOST_TRIALS = 3, 200
SCORES = {
    "log_loss": "log loss (nats a move)",
    "goal_brier": "goal Brier score",
    "level_brier": "level Brier score",
    "belief_brier": "belief Brier score",
    "false_belief_brier": "false belief Brier score",
    "attribution_brier": "attribution Brier score",
    "false_attribution_brier": "false attribution Brier score",
    "world_brier": "world Brier score",
    "payoff": "own payoff",
}


def print_results(card: Scorecard) -> None:
    header, results = card.header, card.results()
    console = Console(markup=False, highlight=False, emoji=False)
    ending = "" if card.finished else ", unfinished"
    console.print(f"{plain(header.title)} (seed {header.seed}, {card.moves:,} moves{ending})")
    for seat, player in enumerate(header.players):
        about = [result for result in results if result["actor"] == player]
        if not about:
            continue
        truth = {**header.truths[seat], **card.truths(seat)}
        columns = [dict(_true(header, truth)), *(dict(_inferred(header, r)) for r in about)]
        names = (player, "truth", *(result["name"] for result in about))
        table = Table(
            *(Column(plain(name), overflow="fold") for name in names), box=box.SIMPLE_HEAD
        )
        rows = dict.fromkeys(row for column in columns for row in column)
        scores = [score for score in SCORES.values() if score in rows]
        for row in [*(row for row in rows if row not in scores), *scores]:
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
        elif isinstance(value, list):
            yield field, _likeliest(_named(header, field, value), sure="")
        else:
            yield field, header.goals[value] if field == "goal" else f"{value:.3g}"


def _inferred(header: Header, result: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for field, answer in result["estimate"].items():
        if field not in header.questions:
            continue
        if field == "desire":
            for name, mean, std in zip(header.features, answer["mean"], answer["std"], strict=True):
                yield f"desire: {name}", f"{mean:.2f} +/- {std:.2f}"
        elif "probs" in answer:
            yield field, _likeliest(_named(header, field, answer["probs"]))
        else:
            yield field, f"{answer['mean']:.2f} +/- {answer['std']:.2f}"
    for name, value in result["estimate"].get("diagnostics", {}).items():
        yield name, f"{value:.3f}"
    for metric, value in result["scores"].items():
        if value is not None:
            yield SCORES[metric], f"{value:.3f}"


def _named(header: Header, field: str, probs: Sequence[float]) -> dict[str, float]:
    names = getattr(header, NAMED_BY[field]) if field in NAMED_BY else ()
    return {names[i] if i < len(names) else str(i): p for i, p in enumerate(probs)}


def _likeliest(probs: Mapping[str, float], sure: str = " (100%)") -> str:
    """List the likeliest option, and its nearest rivals if they matter."""
    ranked = sorted(probs, key=probs.__getitem__, reverse=True)[:MOST_OPTIONS]
    shown = [name for name in ranked if probs[name] >= 0.1 * probs[ranked[0]]]
    return ", ".join(n + (sure if probs[n] == 1 else f" ({probs[n]:.0%})") for n in shown)


def print_judgments(title: str, judgments: Sequence["Judgment"]) -> None:
    """Print the answers at the last step of each trial."""
    console = Console(markup=False, highlight=False, emoji=False)
    console.print(f"{plain(title)}: the answers as each path ends")
    shown = judgments[:MOST_TRIALS]
    # A weight that the prior fixes, such as the cost of a step, is no news.
    desires = [step.get("desire", {}) for j in shown for step in j.live]
    fixed = [n for n, w in desires[0].items() if all(abs(d.get(n, w) - w) < 1e-9 for d in desires)]
    fixed *= len(fixed) < len(desires[0])
    rows = [
        {"trial": str(j.trial.name), "observer": j.observer, "steps": str(len(j.actions))}
        | {f: _briefly(f, v, fixed) for f, v in j.live[-1].items() if not f.startswith("sd_")}
        for j in shown
    ]
    columns = dict.fromkeys(column for row in rows for column in row)
    table = Table(*(Column(name, overflow="fold") for name in columns), box=box.SIMPLE_HEAD)
    for row in rows:
        table.add_row(*(plain(row.get(column, "")) for column in columns))
    console.print(table)
    if len(shown) < len(judgments):
        console.print(f"and {len(judgments) - len(shown):,} more; --estimates writes them all")
    for j in judgments:
        for note in j.notes:
            console.print(plain(f"trial {j.trial.name}, {j.observer}: {note}"))


def _briefly(field: str, values: Mapping[str, float], fixed: Collection[str]) -> str:
    if field in CHOICES:
        return _likeliest(values)
    return ", ".join(f"{n} {value:.3g}".strip() for n, value in values.items() if n not in fixed)
