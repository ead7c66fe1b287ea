"""An actor's card: who it truly is, and what each observer makes of it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from pygame import FRect

from . import marks, palette
from .palette import MUTED, RULE, WHITE
from .pen import Pen, cut_bottom, cut_left, cut_top
from .section import NOW_SHARE, TIGHT_ROW, Layout, Section
from .sprites import figure
from .topics import Dossier, Topic

MARGIN, NAME, HEADS, NOTE = 14, 30, 22, 16
LOOSE_ROW, MOST_NOTE_LINES = 48, 4
LEAST_ZOOM = 0.7
LABEL, NARROW_COLUMN, WIDE_COLUMN = 110, 100, 215
# The most rows of a topic, and of a minor one, as room runs out.
ROW_LIMITS = ((40, 8), (40, 5), (40, 3), (40, 2), (16, 3), (8, 3), (5, 2), (3, 1))


class Fit(NamedTuple):
    topics: list[Topic]
    layout: Layout
    zoom: float


def _width(observers: int, plots: str) -> float:
    columns = WIDE_COLUMN * observers if plots == "beside" else NARROW_COLUMN * max(observers, 1.4)
    return LABEL + MARGIN + columns


def least_width(observers: int) -> float:
    return MARGIN + LEAST_ZOOM * max(_width(observers, "below"), _width(1, "beside"))


def draw_card(pen: Pen, area: FRect, dossier: Dossier) -> None:
    pen.box(area, WHITE, 12)
    area = area.inflate(-MARGIN, -MARGIN)
    every, notes = dossier.topics(), dossier.notes(dossier.moment.now)
    # Keep room for the longest notes of late, so that rows hold still as notes come and go.
    course = dossier.moment.course
    fullest = max(map(dossier.notes, course[len(course) // 2 :]), key=len)
    lines = len(pen.wrap(fullest, 12, area.w - MARGIN, MOST_NOTE_LINES))
    topics, layout, zoom = _fit(area, every, lines, len(dossier.observers))
    if left_out := [topic.title.lower() for topic in every[len(topics) :]]:
        notes, lines = f"No room for: {', '.join(left_out)}\n{notes}", lines + 1

    pen = pen.within(area, zoom)
    area = pen.area.inflate(-MARGIN, 0)
    _name(pen, cut_top(area, NAME), dossier)
    foot = cut_bottom(area, NOTE * lines)
    for line in pen.wrap(notes, 12, area.w, lines):
        pen.text(line, cut_top(foot, NOTE).midleft, 12, palette.WINE, room=area.w)
    longest = max(
        pen.width(row.label, 13, True) for t in topics for row in t.rows if t.kind != "amount"
    )
    spare = min(
        area.w - 0.85 * (_width(len(dossier.observers), layout.plots) - LABEL), 0.35 * area.w
    )
    layout = replace(layout, label=max(min(longest + 30, spare), LABEL))
    _heads(pen, cut_top(area, HEADS), dossier, layout)
    layout = _stretched(layout, topics, area.h - 4)
    for topic in topics:
        Section(pen, dossier, topic, layout).draw(cut_top(area, layout.height(topic)))


def _fit(area: FRect, topics: list[Topic], note_lines: int, observers: int) -> Fit:
    """Choose the fullest way to show the topics that can still be read."""

    def attempt(plots: str) -> Fit:
        widest = area.w / _width(observers, plots)
        for shown, placing in _abridgements(topics, plots):
            layout = Layout(LABEL, TIGHT_ROW, placing)
            lines = note_lines + (len(shown) < len(topics))
            zoom = area.h / (NAME + HEADS + NOTE * lines + sum(map(layout.height, shown)) + 4)
            if zoom >= LEAST_ZOOM:
                break
        return Fit(shown, layout, max(min(zoom, widest, 1), 0.4))

    beside, below = attempt("beside"), attempt("below")
    too_narrow = area.w / _width(observers, "beside") < LEAST_ZOOM
    clearer_below = below.layout.plots and below.zoom > 1.15 * beside.zoom
    return below if too_narrow or clearer_below else beside


def _abridgements(topics: list[Topic], plots: str) -> Iterator[tuple[list[Topic], str]]:
    """Give up rows of minor topics first, then plots that take height, other rows, and topics."""
    tries = [(limit, plots) for limit in ROW_LIMITS]
    if plots == "below":
        tries = [*tries[:3], *((limit, "") for limit in ROW_LIMITS)]
    for limits, plots in tries:
        shown = [topic.shortened(limits[topic.minor]) for topic in topics]
        yield shown, plots
    for count in range(len(topics) - 1, 0, -1):
        yield shown[:count], plots


def _stretched(layout: Layout, topics: list[Topic], height: float) -> Layout:
    """Loosen the rows to fill the height."""
    fixed, per_row = (sum(map(replace(layout, row=row).height, topics)) for row in (0, 1))
    return replace(layout, row=float(np.clip((height - fixed) / (per_row - fixed), 8, LOOSE_ROW)))


def _name(pen: Pen, area: FRect, dossier: Dossier) -> None:
    actor = dossier.actor
    pen.stamp(figure, cut_left(area, 28).center, 28, "agent", palette.of_player(actor))
    name = dossier.moment.header.players[actor]
    cut_left(area, 6)
    cut_left(area, 32 + pen.text(name, area.midleft, 17, bold=True, room=0.45 * area.w))
    if policy := dossier.truth.get("policy"):
        full = f"true policy: {policy}"
        width = pen.text(
            full if pen.width(full, 13) < area.w else policy, area.midright, align=1, room=area.w
        )
        pen.stamp(marks.truth, (area.right - width - 11, area.centery), 16)


def _heads(pen: Pen, area: FRect, dossier: Dossier, layout: Layout) -> None:
    columns = layout.columns(area, len(dossier.observers))
    pen.text("as read by", area.midleft, 12, MUTED)
    for name, column in zip(dossier.names, columns, strict=True):
        pen.box(FRect(column.x, column.bottom - 1, column.w, 1.4), RULE)
        if layout.plots == "beside":
            pen.text("over time", (column.x + NOW_SHARE * column.w + 10, column.centery), 12, MUTED)
            column.w *= NOW_SHARE
        pen.text(name, column.midleft, 13, bold=True, room=column.w)
