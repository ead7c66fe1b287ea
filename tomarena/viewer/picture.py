"""A scene as a picture: its board, its table, its caption and a legend."""

from collections.abc import Sequence

import numpy as np
import pygame
from numpy.typing import NDArray
from pygame import FRect

from ..model.scene import Scene
from . import palette, tiles
from .board import Board, Overlay, board_area
from .legend import Entry, Legend, board_entries, sign
from .motion import board_shape
from .palette import INK, WHITE
from .pen import Pen, cut_top
from .table import draw_table, table_height

SCENE_SIZE = (640, 480)
GAP, WAKE = 12, 340


def as_pixels(scene: Scene) -> NDArray[np.uint8]:
    """Return the picture as (height, width, RGB)."""
    surface = pygame.Surface(SCENE_SIZE, depth=32)
    draw_alone(surface, scene)
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1))


def draw_alone(surface: pygame.Surface, scene: Scene) -> None:
    """Fill a surface with a scene that is no part of a match."""
    surface.fill(WHITE)
    pen = Pen.fitting(surface, SCENE_SIZE)

    draw_scene(pen, pen.area.inflate(-24, -24), [scene], Overlay(palette.ranked(scene)))


def has_board(scene: Scene) -> bool:
    return all(board_shape(scene))


def draw_scene(
    pen: Pen,
    area: FRect,
    scenes: Sequence[Scene],
    overlay: Overlay,
    progress: float = 1,
    entries: Sequence[Entry] = (),
    players: Sequence[str] = (),
) -> None:
    """Stack the parts of the last scene in the middle of an area; `entries` open its legend."""
    scene = scenes[-1]
    things: list[Entry] = []
    if has_board(scene):
        for player in scene.fog:
            name = players[player] if 0 <= player < len(players) else f"player_{player}"
            things += [sign(f"unseen by {name}", tiles.fog_swatch, overlay.speckles(scene, player))]
        things += board_entries(scenes, overlay.goals)
    legend = Legend(pen, area.w, entries, things)
    size, most = (15, 3) if has_board(scene) or scene.table else (24, 8)
    caption = pen.wrap(scene.caption, size, area.w, most)
    # Room for two lines at least, so that the board holds still as captions come and go.
    caption_height = 1.4 * size * max(len(caption), 2) if caption or scene.table else 0

    room = max(area.h - legend.height - caption_height - 2 * GAP, 1)
    table = min(table_height(scene), room * (0.35 if has_board(scene) else 1))
    board, wake = FRect(), 0.0
    if has_board(scene):
        board = board_area(pen, FRect(area.topleft, (area.w, room - table)), scene)
    if players and len(scene.tiles) == 1:
        wake = min(WAKE, room - table - board.h)
    rest = area.inflate(0, board.h + wake + table - room)

    if board:
        board.top = cut_top(rest, board.h + wake + GAP).top
        Board(pen, board, scenes, overlay, wake).draw(progress)
    if table:
        draw_table(pen, cut_top(rest, table + GAP).inflate(0, -GAP), scene)
    lines = cut_top(rest, caption_height + GAP)
    for place, line in enumerate(caption):
        y = lines.centery + 1.4 * size * (place - (len(caption) - 1) / 2)
        pen.text(line, (lines.centerx, y), size, INK, align=0.5, room=area.w)
    legend.draw(rest)
