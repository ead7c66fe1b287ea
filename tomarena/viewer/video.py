"""A match as a GIF, or one step of it as a PNG. Neither needs a display."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
import pygame

from ..arena.files import replacing
from ..arena.record import Frame, Header
from .dashboard import SIZE, draw_dashboard
from .gif import Pixels, write_gif
from .moment import Moment, moments
from .playback import seconds_to

SUFFIXES = (".gif", ".png")
TICK_MS, OPENING_MS, CLOSING_MS = 80, 800, 2500
PRINT_SCALE = 2
NO_FRAMES = "the match has no frames to draw"


def check_path(path: str | Path) -> None:
    """Refuse a file that `export` cannot write, before a match is played for it."""
    if Path(path).suffix.lower() not in SUFFIXES:
        raise ValueError(f"cannot write {path}; name a .gif for the match or a .png for one step")
    if Path(path).is_dir():
        raise ValueError(f"{path} is a folder; name a file for the picture")


def export(
    path: str | Path, header: Header, frames: Iterable[Frame], step: int | None = None
) -> None:
    """Draw all `frames`, replacing the file at `path` only once the new one is whole.

    Args:
        step: the frame that a PNG shows, counted from 0 across episodes; by default the last.
    """
    check_path(path)
    target = Path(path).resolve()
    animated = Path(path).suffix.lower() == ".gif"
    if step is not None and animated:
        raise ValueError("a GIF shows the whole match; name a .png to draw one step")
    with replacing(target) as file:
        if animated:
            write_gif(file, _film(moments(header, frames)))
        else:
            pygame.image.save(_still(moments(header, frames), step), file, "png")


def _still(match: Iterable[Moment], step: int | None) -> pygame.Surface:
    chosen, last = None, -1
    for last, moment in enumerate(match):
        if step in (None, last):
            chosen = moment
    if chosen is None:
        raise ValueError(NO_FRAMES if last < 0 else f"step must be from 0 to {last}, not {step}")
    surface = pygame.Surface([PRINT_SCALE * side for side in SIZE], depth=32)
    draw_dashboard(surface, chosen)
    return surface


def _film(match: Iterable[Moment]) -> Iterator[tuple[Pixels, int]]:
    """Yield pictures at the window's pace: several to a move at first, and later fewer than one."""
    surface = pygame.Surface(SIZE, depth=32)

    def shoot(moment: Moment, progress: float = 1) -> Pixels:
        draw_dashboard(surface, moment, progress)
        data = pygame.image.tobytes(surface, "RGBX")
        return np.frombuffer(data, np.uint8).reshape(*SIZE[::-1], 4)

    moment, ticks = None, 0
    for index, moment in enumerate(match):
        if index == 0:
            yield shoot(moment), OPENING_MS
        due = int(1000 * seconds_to(index) / TICK_MS) - ticks
        ticks += due
        for tick in range(due):
            yield shoot(moment, (tick + 1) / due), TICK_MS
    if moment is None:
        raise ValueError(NO_FRAMES)
    yield shoot(moment), CLOSING_MS
