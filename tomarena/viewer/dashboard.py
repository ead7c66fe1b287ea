"""The whole picture of a moment: the world on the left, and the minds on the right."""

import math
from collections import Counter
from dataclasses import dataclass
from functools import lru_cache

import pygame
from pygame import FRect

from ..arena.record import Header
from . import marks
from .card import draw_card, least_width
from .legend import LINE, Legend, sign
from .moment import Moment
from .motion import board_shape
from .palette import GREY, MUTED, PAGE, lighter
from .pen import Pen, cut_bottom, cut_left, cut_top, grid
from .topics import Dossier
from .world import draw_world

SIZE = (1280, 720)
MARGIN, GAP, BANNER = 16, 12, 58
# The world's share of the width: at least, and at most beside one, two, three and more estimates.
LEAST_SHARE, MOST_SHARES = 0.28, (0.53, 0.46, 0.36, 0.4)


@dataclass(frozen=True)
class View:
    """Whether the truth shows, the one actor to show if not all, and room to leave at the foot."""

    truth: bool = True
    focus: int | None = None
    footer: float = 0


def watched(header: Header) -> list[int]:
    return sorted({post.actor for post in header.observers})


def draw_dashboard(
    surface: pygame.Surface, moment: Moment, progress: float = 1, view: View | None = None
) -> None:
    """Draw a moment, with its sprites `progress` of the way from where they were."""
    view = view or View()
    surface.fill(PAGE)
    pen = Pen.fitting(surface, SIZE)
    area = pen.area.inflate(-2 * MARGIN, -2 * MARGIN)
    cut_bottom(area, view.footer)
    _banner(pen, cut_top(area, BANNER), moment)
    actors = tuple(actor for actor in watched(moment.header) if view.focus in (None, actor))
    world = cut_left(area, _world_width(area, moment, actors))
    draw_world(pen, world, moment, progress, view.truth)
    if actors:
        cut_left(area, GAP)
        rect = pen.pixels(area)
        surface.blit(_minds(moment, actors, view.truth, rect.size, pen.scale), rect)


def _banner(pen: Pen, area: FRect, moment: Moment) -> None:
    header, frame = moment.header, moment.frame
    step = f"step {frame.step}"
    if header.episodes > 1:
        step = f"episode {frame.episode + 1} of {header.episodes}, {step}"
    top, bottom = area.y + 12, area.y + 38
    pen.text(step, (area.right - 4, top), 17, bold=True, align=1)
    pen.text(f"seed {header.seed}", (area.right - 4, bottom), 13, MUTED, align=1, room=150)
    pen.text(header.title, (area.x + 4, top), 24, bold=True, room=area.w - 300)
    description = str(header.scenario.get("description", ""))
    pen.text(description, (area.x + 4, bottom), 14, MUTED, room=area.w - 170)


def _world_width(area: FRect, moment: Moment, actors: tuple[int, ...]) -> float:
    if not actors:
        return area.w
    estimates = sum(post.actor in actors for post in moment.header.observers)
    least, most = LEAST_SHARE * area.w, MOST_SHARES[:estimates][-1] * area.w
    rows, cols = board_shape(moment.frame.scene)
    return min(max(area.h * cols / rows if rows and cols else 0.46 * area.w, least), most)


@lru_cache(1)
def _minds(
    moment: Moment, actors: tuple[int, ...], truth: bool, size: tuple[int, int], scale: float
) -> pygame.Surface:
    """The cards hold still while sprites move, so they are drawn once for each moment."""
    pen = Pen(pygame.Surface(size, depth=32), scale)
    pen.surface.fill(PAGE)
    area = pen.area
    entries = [sign("the truth; over time, dashed or a ribbon", marks.truth)] if truth else []
    entries.append(
        sign("an estimate and its 90% interval", marks.interval, MUTED, lighter(GREY, 0.2))
    )
    Legend(pen, area.w, entries).draw(cut_bottom(area, LINE + 2).move(0, 4))

    observers = Counter(post.actor for post in moment.header.observers)
    fitting = int(area.w / least_width(max(observers[actor] for actor in actors)))
    rows = math.ceil(len(actors) / max(fitting, 1))
    for actor, card in zip(
        actors, grid(area, rows, math.ceil(len(actors) / rows), 8), strict=False
    ):
        draw_card(pen, card, Dossier(moment, actor, truth))
    return pen.surface
