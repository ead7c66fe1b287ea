"""Keys to what a picture shows."""

import math
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from pygame import FRect

from ..model.scene import Scene, Sprite
from . import tiles
from .palette import MUTED, NAMED
from .pen import Art, Pen, Spot
from .sprites import draw_sprite

LINE, ICON, TEXT, SPACE, WIDEST = 24, 18, 13, 16, 240
MOST_LINES = 6


@dataclass(frozen=True)
class Entry:
    text: str
    draw_icon: Callable[[Pen, Spot], None]


def sign(text: str, art: Art, *details: Hashable) -> Entry:
    return Entry(text, lambda pen, at: pen.stamp(art, at, ICON, *details))


def likeness(text: str, sprite: Sprite, goals: Sequence[str] = ()) -> Entry:
    return Entry(text, lambda pen, at: draw_sprite(pen, sprite, at, ICON + 4, goals))


def board_entries(scenes: Sequence[Scene], goals: Sequence[str]) -> Iterator[Entry]:
    """Name the ground and the things on it, except the players, even those lately taken."""
    scene, sprites = scenes[-1], (*scenes[0].sprites, *scenes[-1].sprites)
    things = {_name(sprite): sprite for sprite in sprites if sprite.player is None}
    for name in tiles.survey(scene.tiles, (*scene.legend.items(),))[0]:
        if name != "floor":
            yield sign(name, tiles.tile, name)
    for text, sprite in sorted(things.items()):
        yield likeness(text, sprite, goals)


def _name(sprite: Sprite) -> str:
    words = [sprite.label, sprite.kind] if sprite.label in NAMED else [sprite.kind, sprite.label]
    return " ".join(words).strip()


class Legend:
    """Entries flowed into centred lines of a given width; each group starts a line."""

    def __init__(self, pen: Pen, width: float, *groups: Iterable[Entry]) -> None:
        self._pen = pen
        self._lines: list[list[tuple[Entry, float]]] = []
        for group in groups:
            used = math.inf
            for entry in group:
                need = ICON + 6 + min(pen.width(entry.text, TEXT), WIDEST) + SPACE
                if used + need > width + SPACE:
                    self._lines.append([])
                    used = 0
                self._lines[-1].append((entry, need))
                used += need
        del self._lines[MOST_LINES:]
        self.height = LINE * len(self._lines)

    def draw(self, area: FRect) -> None:
        for place, line in enumerate(self._lines):
            x = area.centerx - (sum(need for _, need in line) - SPACE) / 2
            y = area.y + (place + 0.5) * LINE
            for entry, need in line:
                entry.draw_icon(self._pen, (x + ICON / 2, y))
                self._pen.text(entry.text, (x + ICON + 6, y), TEXT, MUTED, room=WIDEST)
                x += need
