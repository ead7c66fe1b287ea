"""A strip of each player's recent moves, for games whose moves have no direction to draw."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

from pygame import FRect

from ..arena.record import Header
from . import palette
from .charts import number
from .legend import Entry, Legend, sign
from .moment import Moment
from .palette import MUTED, TRACK
from .pen import Pen, cut_bottom, cut_left, cut_top, grid
from .sketch import Sketch
from .sprites import figure

ROW, HEADING, CHIP, SCORE = 30, 24, 26, 56
MOST_PLAYERS = 8


def _keys(header: Header) -> list[Entry]:
    """Key the chips' colours, where the players share a few actions."""
    names = header.actions[0]
    if len({*header.actions}) > 1 or palette.are_amounts(names):
        return []
    return [sign(name, _chip, palette.of_action(a, names)) for a, name in enumerate(names)]


def _chip(s: Sketch, colour: str) -> None:
    s.box(colour, -44, -44, 44, 44, radius=20)


def draw_history(pen: Pen, area: FRect, moment: Moment) -> None:
    """Draw the strip at the foot of an area, and take its room from it."""
    header = moment.header
    legend = Legend(pen, area.w, _keys(header))
    legend.draw(cut_bottom(area, legend.height).move(0, 4))
    area = cut_bottom(area, HEADING + ROW * min(len(header.players), MOST_PLAYERS))
    label = 34 + min(max(pen.width(name, 13) for name in header.players), area.w / 5)
    slots = max(int((area.w - label - SCORE) / CHIP), 1)
    rounds = [(a.legal, b.actions) for a, b in pairwise(moment.recent) if b.actions][-slots:]
    heading = cut_top(area, HEADING)
    pen.text("recent moves, latest on the right", (heading.x + label, heading.centery), 12, MUTED)
    pen.text("score", heading.midright, 12, MUTED, align=1)
    for player, name in enumerate(header.players[:MOST_PLAYERS]):
        row, names = cut_top(area, ROW), header.actions[player]
        pen.stamp(figure, (row.x + 11, row.centery), 24, "agent", palette.of_player(player))
        pen.text(name, (row.x + 27, row.centery), room=label - 33)
        pen.text(number(moment.now.scores[player]), row.midright, 14, bold=True, align=1)
        cut_left(row, label)
        chips = grid(cut_left(row, slots * CHIP).inflate(0, -6), 1, slots, 2)
        for chip in chips:
            pen.box(chip, TRACK, 5)
        for chip, (legal, actions) in zip(chips[slots - len(rounds) :], rounds, strict=True):
            if len(legal[player]) > 1:
                colour = palette.of_action(actions[player], names)
                pen.box(chip, colour, 5)
                text, ink = abbreviations(names)[actions[player]], palette.legible_on(colour)
                pen.text(text, chip.center, 13 if len(text) < 3 else 10, ink, bold=True, align=0.5)


@lru_cache(16)
def abbreviations(names: Sequence[str]) -> list[str]:
    """Shorten "send 10" to "10", "open left" to "OL", and "rock" to "R", or "Ro" beside "raise"."""
    phrases = [re.sub(r"_|(?<=\w)-", " ", name).split() or [""] for name in names]
    initials = ["".join(word[:1] for word in words[:2]).upper() for words in phrases]
    return [
        words[-1][:3] if words[-1][-1:].isdigit()
        else short if initials.count(short) == 1
        else words[-1][:2].title()
        for words, short in zip(phrases, initials, strict=True)
    ]  # fmt: skip
