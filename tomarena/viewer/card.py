"""An actor's card: who it truly is, and what each observer makes of it."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from pygame import FRect

from . import marks, palette
from .palette import MUTED, RULE, WHITE
from .pen import Pen, cut_bottom, cut_left, cut_top
from .section import NOW_SHARE, TIGHT_ROW, Layout, Section
from .sprites import figure
from .topics import Dossier, Topic

MARGIN, NAME, HEADS, NOTE = 14, 30, 22, 16
LOOSE_ROW = 48
LEAST_ZOOM, MOST_ZOOM = 0.7, 1.05
LABEL, NARROW_COLUMN, WIDE_COLUMN = 110, 100, 230
# The most rows of a topic, and of a minor one, as room runs out.
ROW_LIMITS = ((40, 8), (40, 5), (40, 3), (40, 2), (16, 3), (8, 3), (5, 2), (3, 1))


def least_width(observers: int) -> float:
    return LEAST_ZOOM * (LABEL + 2 * MARGIN + max(NARROW_COLUMN * observers, WIDE_COLUMN))


def draw_card(pen: Pen, area: FRect, dossier: Dossier) -> None:
    pen.box(area, WHITE, 12)
    area = area.inflate(-MARGIN, -MARGIN)
    every, notes = dossier.topics(), dossier.notes()
    topics, layout, zoom = _fit(area, every, len(notes), len(dossier.observers))
    if left_out := [topic.title.lower() for topic in every[len(topics) :]]:
        notes.insert(0, f"No room for: {', '.join(left_out)}")

    pen = pen.within(area, zoom)
    area = pen.area.inflate(-MARGIN, 0)
    _name(pen, cut_top(area, NAME), dossier)
    _notes(pen, area, notes)
    longest = max(
        pen.width(row.label, 13, True) for t in topics for row in t.rows if t.kind != "amount"
    )
    column = WIDE_COLUMN if layout.plots == "beside" else NARROW_COLUMN
    spare = min(area.w - 0.85 * column * len(dossier.observers), 0.35 * area.w)
    layout = replace(layout, label=max(min(longest + 30, spare), LABEL))
    _heads(pen, cut_top(area, HEADS), dossier, layout)
    layout = _stretched(layout, topics, area.h - 4)
    for topic in topics:
        Section(pen, dossier, topic, layout).draw(cut_top(area, layout.height(topic)))


def _fit(
    area: FRect, topics: list[Topic], notes: int, observers: int
) -> tuple[list[Topic], Layout, float]:
    """Choose the fullest way to show the topics that can still be read, and its zoom."""
    widest = area.w / (least_width(observers) / LEAST_ZOOM)
    beside = area.w / (LABEL + WIDE_COLUMN * observers + MARGIN)
    if beside >= LEAST_ZOOM:
        widest = beside
    for shown, plots in _abridgements(topics, "beside" if beside >= LEAST_ZOOM else "below"):
        layout = Layout(LABEL, TIGHT_ROW, plots)
        lines = _note_lines(notes + (len(shown) < len(topics)))
        zoom = area.h / (NAME + HEADS + NOTE * lines + sum(map(layout.height, shown)) + 4)
        if zoom >= LEAST_ZOOM:
            break
    return shown, layout, max(min(zoom, widest, MOST_ZOOM), 0.4)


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
        width = pen.text(f"true policy: {policy}", area.midright, align=1, room=area.w)
        pen.stamp(marks.truth, (area.right - width - 11, area.centery), 16)


def _heads(pen: Pen, area: FRect, dossier: Dossier, layout: Layout) -> None:
    columns = layout.columns(area, len(dossier.observers))
    pen.text("as read by", area.midleft, 12, MUTED)
    for name, column in zip(dossier.names(), columns, strict=True):
        pen.box(FRect(column.x, column.bottom - 1, column.w, 1.4), RULE)
        if layout.plots == "beside":
            pen.text("over time", (column.x + NOW_SHARE * column.w + 10, column.centery), 12, MUTED)
            column.w *= NOW_SHARE
        pen.text(name, column.midleft, 13, bold=True, room=column.w)


def _note_lines(notes: int) -> int:
    return min(2 * notes, 3)


def _notes(pen: Pen, area: FRect, notes: list[str]) -> None:
    lines = pen.wrap("\n".join(notes), 12, area.w, _note_lines(len(notes)))
    for line in reversed(lines):
        pen.text(line, cut_bottom(area, NOTE).midleft, 12, palette.WINE, room=area.w)
