"""One topic on a mind's card: its rows down the side, and a column for each observer."""

from dataclasses import dataclass

import numpy as np
from pygame import FRect

from ..model.arrays import Floats
from . import marks
from .charts import Plot, Scale, draw_bar, draw_interval, number, percent
from .palette import GREY, INK, MUTED, TRACK, legible_on, lighter, mix
from .pen import Pen, cut_bottom, cut_left, cut_top, disc, grid
from .topics import Dossier, Topic

TITLE, AXIS, PLOT, VALUE, RIBBON = 26, 13, 40, 46, 11
PLOT_GROUND = lighter(TRACK, 0.35)
TIGHT_ROW, MINOR_STRETCH, NOW_SHARE = 16, 0.35, 0.58


@dataclass(frozen=True)
class Layout:
    """How a card sets out its topics.

    Attributes:
        label: the width of the rows' names.
        row: the height of a row.
        plots: where a topic's course over time goes: "beside" its rows, "below" them, or "".
    """

    label: float
    row: float
    plots: str

    def rows_height(self, topic: Topic) -> float:
        """A plot beside the rows needs the height of about two."""
        row = TIGHT_ROW + (self.row - TIGHT_ROW) * (MINOR_STRETCH if topic.minor else 1)
        least = 1.8 + 0.7 * (topic.kind == "chance")
        return row * max(len(topic.rows), least * (self.plots == "beside"))

    @property
    def title(self) -> float:
        return TITLE + (self.row - TIGHT_ROW) * MINOR_STRETCH

    def plot_below(self, topic: Topic) -> float:
        return (PLOT + self.row - TIGHT_ROW) * (self.plots == "below" and topic.kind != "move")

    def height(self, topic: Topic) -> float:
        return (
            self.title
            + self.rows_height(topic)
            + AXIS * (topic.kind == "spread")
            + self.plot_below(topic)
        )

    def columns(self, area: FRect, count: int) -> list[FRect]:
        """Cut the observers' columns from an area, which keeps the part for names."""
        rest = area.copy()
        area.update(cut_left(rest, self.label))
        return grid(rest, 1, count, 14)


def _shared_scale(course: Floats, truths: Floats) -> Scale:
    """Span the whole course, but cut short intervals and early guesses that dwarf the rest."""
    lately = course[:, course.shape[1] // 2 :, 0]
    values, ends = np.append(lately, truths), np.nan_to_num(abs(course[:, -1, 1:]))
    reach = 2 * max(np.nan_to_num(abs(values)).max(), np.median(ends) if ends.size else np.inf)
    return Scale.from_zero(np.append(course, truths).clip(-reach, reach))


class Section:
    def __init__(self, pen: Pen, dossier: Dossier, topic: Topic, layout: Layout) -> None:
        self._pen, self._dossier, self._topic, self._layout = pen, dossier, topic, layout
        self._times = [point.index for point in dossier.moment.course]
        self._chances = topic.kind in ("chance", "move")
        truths = np.array([row.truth for row in topic.rows], float)
        self._scale = Scale() if self._chances else _shared_scale(topic.course, truths)
        self._own_scales = [*map(Scale.around, map(np.append, topic.course.T, truths))]

    def draw(self, area: FRect) -> None:
        topic, layout = self._topic, self._layout
        heading = cut_top(area, layout.title)
        self._title(heading)
        columns = layout.columns(area, len(topic.course))
        self._labels(cut_top(area, layout.rows_height(topic)))
        for observer, course, column in zip(
            self._dossier.observers, topic.course, columns, strict=True
        ):
            below = cut_bottom(column, layout.plot_below(topic))
            if topic.kind not in ("move", "amount") and np.isnan(course).all():
                self._unanswered(column)
                continue
            now = cut_left(column, column.w * (NOW_SHARE if layout.plots == "beside" else 1))
            self._now(now, course[-1])
            if layout.plots == "beside":
                cut_left(column, 10)
                self._beside(cut_top(column, layout.rows_height(topic)), observer, course)
            elif below:
                self._plot(below.inflate(0, -4), course, range(len(topic.rows)))

    def _title(self, area: FRect) -> None:
        topic, y = self._topic, area.bottom - 11
        used = 8 + self._pen.text(topic.title, (area.x, y), 14, bold=True, room=area.w / 2)
        hint = topic.hint
        if topic.omitted:
            hint = f"top {len(topic.rows)} of {len(topic.rows) + topic.omitted}; {hint}"
        if topic.kind == "move" and self._layout.plots == "beside" and area.w > 480:
            key = "recent predictions; • is the move made"
            area.w -= self._pen.text(key, (area.right, y - 1), 11, MUTED, align=1)
        self._pen.text(hint, (area.x + used, y), 12, MUTED, room=area.w - used)

    def _labels(self, area: FRect) -> None:
        for row, line in zip(self._topic.rows, grid(area, len(self._topic.rows), 1), strict=True):
            true = self._chances and row.truth == 1
            self._pen.stamp(disc, (line.x + 5, line.centery), 8, row.colour)
            self._pen.text(row.label, (line.x + 15, line.centery), bold=true, room=line.w - 24)

    def _unanswered(self, area: FRect) -> None:
        """Write out the truth, when there is no estimate to set it beside."""
        rows = self._topic.rows
        area = cut_top(area, self._layout.rows_height(self._topic))
        lines = grid(area, len(rows), 1)
        self._pen.text("no answer", lines[0].midleft, 12, MUTED)
        for row, line in zip(rows, lines, strict=True):
            if row.truth is not None and area.w > 120:
                text = percent(row.truth) if self._chances else number(row.truth)
                self._pen.stamp(marks.truth, (line.x + 76, line.centery), 15)
                self._pen.text(text, (line.x + 86, line.centery), 12)

    def _now(self, area: FRect, values: Floats) -> None:
        pen, topic = self._pen, self._topic
        rows = cut_top(area, self._layout.rows_height(topic))
        lines = grid(rows, len(topic.rows), 1)
        scale = self._scale
        for row, own, parts, line in zip(
            topic.rows, self._own_scales, values.T, lines, strict=True
        ):
            text = percent(parts[0]) if self._chances else number(parts[0])
            pen.text(text, line.midright, 12, INK, align=1)
            line.w -= VALUE
            if topic.kind == "number":
                span = f"range {number(own.low)} to {number(own.high)}"
                if text and own.varies and pen.width(span, 11) < line.w:
                    pen.text(span, line.midleft, 11, MUTED)
            elif topic.kind == "spread":
                draw_interval(pen, line, scale, parts, row.colour)
            else:
                draw_bar(pen, line, scale, parts[0], row.colour)
            if row.truth is not None:
                # Above an interval, so as not to hide a good estimate.
                lift, size = (0, 17) if self._chances else (min(line.h / 4, 8), 14)
                pen.stamp(marks.truth, (scale.x(line, row.truth), line.centery - lift), size)
        if topic.kind == "spread":
            self._axis(FRect(area.x, lines[-1].centery + 9, area.w - VALUE, AXIS), scale)

    def _axis(self, area: FRect, scale: Scale) -> None:
        ticks = {scale.low: 0.0, scale.high: 1.0}
        if area.x + 30 < scale.x(area, 0) < area.right - 26:
            ticks[0] = 0.5
        for value, align in ticks.items():
            text = f"{value + 0.0:g}".replace("-", "\N{MINUS SIGN}")
            self._pen.text(text, (scale.x(area, value), area.centery), 10, MUTED, align=align)

    def _beside(self, area: FRect, observer: int, course: Floats) -> None:
        count = len(self._topic.rows)
        if self._topic.kind == "move":
            self._recent_moves(area, observer)
        elif self._topic.kind in ("spread", "number"):
            for place, line in enumerate(grid(area, count, 1)):
                self._plot(line.inflate(0, -2), course, range(place, place + 1))
        else:
            self._plot(area.inflate(0, -2), course, range(count))

    def _plot(self, area: FRect, course: Floats, places: range) -> None:
        """Plot some rows together; a row alone also gets its interval and its truth."""
        if self._topic.truths is not None:
            self._ribbon(cut_top(area, RIBBON), self._topic.truths)
        self._pen.box(area, PLOT_GROUND, 3)
        apart = self._topic.kind == "number" or (len(places) == 1 and not self._chances)
        if not (apart or self._chances) and area.h > 44:
            self._pen.text(number(self._scale.high), (area.x + 4, area.y + 9), 10, GREY)
        for place in places:
            row, parts = self._topic.rows[place], course[..., place].T
            plot = Plot(
                self._pen, area, self._own_scales[place] if apart else self._scale, self._times
            )
            if len(places) == 1 and len(parts) == 3:
                plot.band(parts[1], parts[2], row.colour)
            if row.truth is not None and not self._chances and len(places) <= 6:
                plot.level(row.truth, INK if len(places) == 1 else row.colour)
            plot.curve(parts[0], row.colour)

    def _ribbon(self, area: FRect, truths: Floats) -> None:
        """Show a truth that changes: at each time, each option gets its share of the height."""
        area.h -= 2
        colours = [row.colour for row in self._topic.rows]
        Plot(self._pen, area.inflate(0, 5), Scale(), self._times).stack(truths, colours)
        self._pen.stamp(marks.truth, (area.x, area.centery), 13)

    def _recent_moves(self, area: FRect, observer: int) -> None:
        """Shade each action by its predicted chance at each recent step; dot the one taken."""
        rows, slots = self._topic.rows, max(int(area.w / 13), 1)
        self._pen.box(area, PLOT_GROUND)
        choices = self._dossier.choices()[-slots:]
        for slot, (frame, action) in zip(grid(area, 1, slots, 1), choices, strict=False):
            prediction = frame.reports[observer].prediction
            for row, cell in zip(rows, grid(slot, len(rows), 1, 1), strict=True):
                chance = min(max(prediction[row.index], 0), 1) if prediction else 0
                shade = mix(TRACK, row.colour, round(chance, 1))
                self._pen.box(cell, shade)
                if action == row.index:
                    self._pen.stamp(disc, cell.center, 6, legible_on(shade))
