"""Antialiased drawing in layout units, whatever the size of the surface."""

import math
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pygame
from numpy.typing import ArrayLike
from pygame import FRect

from .fonts import lettering, measure
from .palette import INK
from .sketch import Sketch

Spot = tuple[float, float]
Art = Callable[..., None]


@lru_cache(1024)
def drawing(art: Art, pixels: int, *details: Hashable) -> pygame.Surface:
    """Return what `art(sketch, *details)` draws."""
    sketch = Sketch(pixels)
    art(sketch, *details)
    return sketch.finish()


def disc(sketch: Sketch, colour: str) -> None:
    sketch.tint(colour)
    sketch.oval(colour, 0, 0, 50)


@dataclass(frozen=True)
class Pen:
    """Draws on `surface`, with `scale` pixels to a unit."""

    surface: pygame.Surface
    scale: float

    @classmethod
    def fitting(cls, surface: pygame.Surface, size: Spot) -> "Pen":
        """Make a pen for which the surface is at least `size` units."""
        return cls(surface, min(surface.width / size[0], surface.height / size[1]))

    @property
    def area(self) -> FRect:
        return FRect(0, 0, self.surface.width / self.scale, self.surface.height / self.scale)

    def pixels(self, area: FRect) -> pygame.Rect:
        left, top, right, bottom = (
            round(v * self.scale) for v in (*area.topleft, *area.bottomright)
        )
        return pygame.Rect(left, top, max(right - left, 0), max(bottom - top, 0))

    def within(self, area: FRect, zoom: float = 1) -> "Pen":
        """Make a pen whose origin is the corner of `area`, and that cannot draw outside it."""
        inside = self.pixels(area).clip(self.surface.get_rect())
        return Pen(self.surface.subsurface(inside if inside else (0, 0, 0, 0)), self.scale * zoom)

    def paste(self, image: pygame.Surface, centre: Spot) -> None:
        x, y = centre[0] * self.scale - image.width / 2, centre[1] * self.scale - image.height / 2
        self.surface.blit(image, (round(x), round(y)))

    def stamp(self, art: Art, centre: Spot, size: float, *details: Hashable) -> None:
        self.paste(drawing(art, round(size * self.scale), *details), centre)

    def box(self, area: FRect, colour: str, radius: float = 0) -> None:
        rect = self.pixels(area)
        r = min(round(radius * self.scale), rect.w // 2, rect.h // 2)
        if not r:
            self.surface.fill(colour, rect.clip(self.surface.get_rect()))
            return
        for body in (rect.inflate(-2 * r, 0), rect.inflate(0, -2 * r)):
            self.surface.fill(colour, body.clip(self.surface.get_rect()))
        corners = drawing(disc, 2 * r, colour)
        for x, u in ((rect.left, 0), (rect.right - r, r)):
            for y, v in ((rect.top, 0), (rect.bottom - r, r)):
                self.surface.blit(corners, (x, y), (u, v, r, r))

    def line(self, points: ArrayLike, colour: str, width: float = 1) -> None:
        """Join two or more points. pygame smooths only hairlines, so this lays several."""
        path, reach = np.multiply(points, self.scale), max(width * self.scale - 1, 0) / 2
        if len(path) == 2:  # pygame's aalines draws a lone segment differently from run to run
            path = np.linspace(path[0], path[1], 3)
        count = math.ceil(2 * math.pi * reach / 1.2) if reach else 1
        for turn in range(count):
            shift = pygame.Vector2(reach, 0).rotate(360 * turn / count + 45)
            pygame.draw.aalines(self.surface, colour, False, (path + tuple(shift)).tolist())
        if reach >= 1:
            pygame.draw.lines(self.surface, colour, False, path.round().tolist(), int(2 * reach))

    def shape(self, points: ArrayLike, colour: str) -> None:
        path = np.multiply(points, self.scale).tolist()
        pygame.draw.polygon(self.surface, colour, path)
        pygame.draw.aalines(self.surface, colour, True, path)

    def _letters(self, size: float) -> int:
        return max(round(size * self.scale), 2)

    def width(self, text: str, size: float, bold: bool = False) -> float:
        return measure(text, self._letters(size), bold) / self.scale

    def text(
        self,
        text: str,
        at: Spot,
        size: float = 13,
        colour: str = INK,
        *,
        bold: bool = False,
        align: float = 0,
        room: float = 4000,
    ) -> float:
        """Write a line with its left (`align` 0), middle (0.5) or right (1) `at` a spot, shortened
        to fit the `room`, and return its width.
        """
        if room < size / 2:
            return 0
        image = lettering(text, self._letters(size), bold, colour, math.ceil(room * self.scale))
        width = image.width / self.scale
        self.paste(image, (at[0] + (0.5 - align) * width, at[1]))
        return width

    def wrap(self, text: str, size: float, room: float, most: int) -> list[str]:
        """Break text into at `most` lines; the last takes all that is left."""
        lines: list[str] = []
        for paragraph in text.splitlines():
            for place, word in enumerate(paragraph.split()):
                if not lines or (
                    len(lines) < most
                    and (not place or self.width(f"{lines[-1]} {word}", size) > room)
                ):
                    lines.append(word)
                else:
                    lines[-1] += f" {word}"
        return lines


def cut_top(area: FRect, height: float) -> FRect:
    """Take a strip off `area`, and return it."""
    strip = FRect(area.x, area.y, area.w, min(height, area.h))
    area.update(area.x, strip.bottom, area.w, area.h - strip.h)
    return strip


def cut_bottom(area: FRect, height: float) -> FRect:
    rest = cut_top(strip := area.copy(), max(area.h - height, 0))
    area.update(rest)
    return strip


def cut_left(area: FRect, width: float) -> FRect:
    strip = FRect(area.x, area.y, min(width, area.w), area.h)
    area.update(strip.right, area.y, area.w - strip.w, area.h)
    return strip


def grid(area: FRect, rows: int, cols: int, gap: float = 0) -> list[FRect]:
    """Divide an area evenly, row by row."""
    w, h = (area.w + gap) / cols, (area.h + gap) / rows
    return [
        FRect(area.x + col * w, area.y + row * h, w - gap, h - gap)
        for row in range(rows)
        for col in range(cols)
    ]
