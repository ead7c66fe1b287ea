"""A contact sheet of an experiment's trials: each path on its map, above the answers about it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice, pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pygame
from pygame import FRect

from ..arena.answers import Judgment, Named
from ..arena.files import replacing
from ..model.arrays import Floats
from ..model.estimate import CHOICES
from ..model.game import HIDDEN
from . import marks, palette
from .board import Board, Overlay, board_area
from .charts import Plot, Scale, number, percent
from .legend import LINE, Legend, board_entries, sign
from .motion import board_shape
from .palette import MUTED, PAGE, WHITE
from .pen import Pen, cut_left, cut_top, disc, grid
from .picture import has_board
from .section import PLOT_GROUND

MOST_TRIALS, MOST_ROWS, MOST_COLUMNS = 120, 4, 8
WIDTH, TALLEST_BOARD, PAD, GAP, BANNER = 380, 230, 12, 10, 64
NAME, HEADS, TITLE, ROW, LEAST_PLOT = 26, 22, 18, 15, 30
SCALE, MOST_PIXELS = 1.5, 30e6


class Panel(NamedTuple):
    """A field's most telling rows, with their courses (steps, rows), live and in hindsight."""

    field: str
    names: list[str]
    colours: list[str]
    courses: list[Floats]
    omitted: int

    @property
    def height(self) -> float:
        return TITLE + max(ROW * len(self.names), LEAST_PLOT) + 4


Reading = tuple[Judgment, list[Panel]]


def export_sheet(path: Path, title: str, judgments: Sequence[Judgment]) -> None:
    """Write a PNG of the first `MOST_TRIALS` trials, whose judgments must be side by side."""
    grouped = islice(groupby(judgments, lambda judgment: id(judgment.trial)), MOST_TRIALS)
    cards = [[(j, [*panels(j)]) for j in group] for _, group in grouped]
    board = max(_board_height(card[0][0]) for card in cards)
    answers = max(sum(HEADS + sum(p.height for p in shown) for _, shown in c) for c in cards)
    height = NAME + board + answers + 2 * PAD
    cols = min(math.ceil(math.sqrt(1.5 * len(cards) * height / WIDTH)), MOST_COLUMNS, len(cards))
    rows, width = math.ceil(len(cards) / cols), max(cols, 2) * (WIDTH + GAP) + GAP

    scenes = [card[0][0].opening for card in cards]
    keys = {
        entry.text: entry
        for scene, card in zip(scenes, cards, strict=True)
        if has_board(scene)
        for entry in board_entries([scene], _names(card[0][0]))
    }
    colour = palette.lighter(palette.of_player(cards[0][0][0].actor), 0.35)
    signs = [sign("start", marks.dot, colour), sign("pause", marks.ring, colour, 14)] * bool(keys)
    entries = [*signs, *keys.values()]
    top = BANNER + Legend(Pen(pygame.Surface((1, 1)), SCALE), width - 2 * GAP, entries).height

    size = width, top + rows * (height + GAP)
    scale = min(SCALE, math.sqrt(MOST_PIXELS / math.prod(size)))
    pen = Pen(pygame.Surface([round(side * scale) for side in size], depth=32), scale)
    pen.surface.fill(PAGE)
    pen.text(title, (GAP + 4, 22), 22, bold=True, room=width - 2 * GAP)
    key = "Numbers are the answers as each path ends; a pair also gives its start, in hindsight."
    pen.text(key, (GAP + 4, 45), 13, MUTED)
    Legend(pen, width - 2 * GAP, entries).draw(FRect(GAP, BANNER - 6, width - 2 * GAP, LINE))
    page = FRect(GAP, top, cols * (WIDTH + GAP) - GAP, rows * (height + GAP) - GAP)
    for card, area in zip(cards, grid(page, rows, cols, GAP), strict=False):
        pen.box(area, WHITE, 10)
        _card(pen, area.inflate(-2 * PAD, -2 * PAD), card, board)
    with replacing(path) as file:
        pygame.image.save(pen.surface, file, "png")


def panels(judgment: Judgment) -> Iterator[Panel]:
    for field, last in judgment.live[-1].items():
        if field.startswith("sd_"):
            continue
        names = list(last)
        courses = [_course(s, field, names) for s in (judgment.live, judgment.hindsight) if s]
        # What the path changed says more than what is merely large.
        changes = np.nan_to_num(np.ptp(np.concatenate(courses), 0) + 1e-3 * abs(courses[0][-1]))
        kept = np.sort(np.argsort(-changes, kind="stable")[:MOST_ROWS])
        colours = [palette.of_name(name, names) for name in names]
        if field == "desire":
            colours = palette.of_features(names, _names(judgment), judgment.opening)
        shown, colours = ([each[row] for row in kept] for each in (names, colours))
        yield Panel(field, shown, colours, [c[:, kept] for c in courses], len(names) - len(kept))


def _course(steps: list[Named], field: str, names: list[str]) -> Floats:
    return np.array([[step.get(field, {}).get(name, math.nan) for name in names] for step in steps])


def _names(judgment: Judgment) -> Sequence[str]:
    game = judgment.game
    return palette.ranked(judgment.opening, game.goals, game.worlds)


def _board_height(judgment: Judgment) -> float:
    rows, cols = board_shape(judgment.opening)
    return min((WIDTH - 2 * PAD) * rows / cols, TALLEST_BOARD, 60 * rows) if cols else 3 * ROW


def _card(pen: Pen, area: FRect, readings: list[Reading], board: float) -> None:
    first = readings[0][0]
    heading = cut_top(area, NAME).move(0, -4)
    used = pen.text(f"trial {first.trial.name}", heading.midleft, 15, bold=True, room=0.55 * area.w)
    ending = "to the end" if len(first.predictions) < len(first.states) else "cut short"
    steps = f"{len(first.actions)} step{'s' * (len(first.actions) != 1)}, {ending}"
    pen.text(steps, heading.midright, 12, MUTED, align=1, room=area.w - used - 8)
    _path(pen, cut_top(area, board), first)
    for judgment, shown in readings:
        name, *plots = _columns(cut_top(area, HEADS).move(0, 4), bool(judgment.hindsight))
        pen.text(judgment.observer, name.midleft, 12, MUTED, room=name.w)
        for when, column in zip(("live", "in hindsight"), plots, strict=False):
            pen.text(when, column.center, 12, MUTED, align=0.5)
        for panel in shown:
            _panel(pen, cut_top(area, panel.height), panel)


def _path(pen: Pen, area: FRect, judgment: Judgment) -> None:
    """Draw the opening scene, so that what is taken on the way still shows, and the walk on it."""
    opening, actor = judgment.opening, judgment.actor
    cells = [cell for cell in judgment.cells if cell]
    if not (cells and has_board(opening)):
        names = judgment.game.actions[actor]
        moves = ", ".join(names[action] for action in judgment.actions if action != HIDDEN)
        for line in pen.wrap(moves, 12, area.w, 3):
            pen.text(line, cut_top(area, ROW).midleft, 12, room=area.w)
        return
    own = next(s for s in opening.sprites if s.player == actor and (s.row, s.col) == cells[0])
    others = tuple(sprite for sprite in opening.sprites if sprite is not own)
    scenes = [
        replace(opening, sprites=(*others, replace(own, row=row, col=col)), fog={})
        for row, col in cells
    ]
    area = board_area(pen, area, opening)
    Board(pen, area, scenes, Overlay(_names(judgment)), 0).draw(1)
    side, colour = area.h / len(opening.tiles), palette.lighter(palette.of_player(actor), 0.35)
    for row, col in {cell for cell, after in pairwise(cells) if cell == after} - {cells[-1]}:
        at = area.x + (col + 0.5) * side, area.y + (row + 0.5) * side
        pen.stamp(marks.ring, at, 0.7 * side, colour, 14)


def _columns(area: FRect, hindsight: bool) -> list[FRect]:
    return [cut_left(area, 0.46 * area.w), *grid(area, 1, 1 + hindsight, 6)]


def _panel(pen: Pen, area: FRect, panel: Panel) -> None:
    labels, *plots = _columns(area.inflate(0, -4), len(panel.courses) > 1)
    title = panel.field.title() + f" (top {len(panel.names)})" * bool(panel.omitted)
    pen.text(title, cut_top(labels, TITLE).midleft, 13, bold=True)
    chances = panel.field in CHOICES
    write = percent if chances else number
    firsts, lasts = panel.courses[-1][0], panel.courses[0][-1]
    moving = len(panel.courses) > 1 and not np.allclose(firsts, lasts, atol=0.005)
    for name, colour, first, last in zip(panel.names, panel.colours, firsts, lasts, strict=True):
        line = cut_top(labels, ROW)
        pen.stamp(disc, (line.x + 5, line.centery), 8, colour)
        text = f"{write(first)} to {write(last)}" if moving else write(last)
        used = pen.text(text, (line.right - 8, line.centery), 12, align=1)
        pen.text(name or "mean", (line.x + 14, line.centery), 12, room=line.w - used - 26)
    scale = Scale() if chances else Scale.from_zero(np.concatenate(panel.courses).ravel())
    for box, course in zip(plots, panel.courses, strict=True):
        pen.box(box, PLOT_GROUND, 3)
        plot = Plot(pen, box, scale, range(len(course)), least=1)
        for values, colour in zip(course.T, panel.colours, strict=True):
            plot.curve(values, colour)
