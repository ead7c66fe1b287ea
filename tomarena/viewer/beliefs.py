"""Under the board: what is so, what each player believes, and what it is thought to believe."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from pygame import FRect

from ..arena.mistakes import mistakes
from . import marks, palette
from .charts import percent
from .moment import Moment
from .palette import INK, MUTED, RED, RULE, TRACK
from .pen import Pen, cut_bottom, cut_left, grid
from .topics import other_than

LINE, FLAG, MOST_LINES = 23, 44, 9


class Line(NamedTuple):
    text: str
    probs: Sequence[float]
    true: bool = True
    mistaken: bool = False


def lines(moment: Moment, truth: bool) -> Iterator[Line]:
    """Yield each truth, and beneath it the first observer's estimate of it."""
    header, frame = moment.header, moment.frame
    if truth and frame.world is not None:
        yield Line("really", [0] * frame.world + [1])
    for player, name in enumerate(header.players):
        thoughts = frame.thoughts[player] if truth and frame.thoughts else {}
        reports = zip(header.observers, frame.reports, strict=True)
        about: Any = [(post.name, r.estimate) for post, r in reports if post.actor == player]
        claims = {
            "belief": f"{name} thinks",
            "attribution": f"{name} thinks {other_than(header, player)} thinks",
        }
        for field, claim in claims.items():
            if field in thoughts:
                yield Line(claim, thoughts[field], mistaken=field in mistakes(frame, player))
            if field in header.questions and about and field in about[0][1]:
                observer, answers = about[0][0].partition("(")[0], about[0][1]
                text = (
                    f"as read by {observer}" if field in thoughts else f"{claim}, says {observer}"
                )
                yield Line(text, answers[field]["probs"], true=False)


def draw_beliefs(pen: Pen, area: FRect, moment: Moment, truth: bool) -> None:
    """Draw them along the foot of the area, which keeps the rest."""
    shown = [*lines(moment, truth)][:MOST_LINES]
    if not (shown and moment.header.worlds):
        return
    strip = cut_bottom(area, LINE * len(shown))
    pen.box(cut_bottom(area, 16).inflate(0, -14.6), RULE)
    widest = min(max(pen.width(line.text, 13) for line in shown) + 30, 0.5 * strip.w)
    for line, row in zip(shown, grid(strip, len(shown), 1), strict=True):
        label = cut_left(row, widest)
        if line.true:
            pen.stamp(marks.truth, (label.x + 7, label.centery), 15)
        colour = INK if line.true else MUTED
        pen.text(line.text, (label.x + 20, label.centery), 13, colour, room=label.w - 24)
        if line.mistaken:
            pen.text("false", row.midright, 13, RED, bold=True, align=1)
        row.w -= FLAG
        _shares(pen, row.inflate(0, -4), line.probs, moment.header.worlds)


def _shares(pen: Pen, area: FRect, probs: Sequence[float], worlds: Sequence[str]) -> None:
    pen.box(area, TRACK, 3)
    whole = area.w
    for world, chance in zip(worlds, probs, strict=False):
        part, colour = cut_left(area, whole * chance), palette.of_name(world, worlds)
        if part.w >= 1:
            pen.box(part, colour, 2)
            texts = (world if chance > 0.995 else f"{world} {percent(chance)}", world)
            text = next((t for t in texts if pen.width(t, 12) < part.w - 6), world * (part.w > 40))
            pen.text(text, part.center, 12, palette.legible_on(colour), align=0.5, room=part.w - 4)
