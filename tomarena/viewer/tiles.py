"""The ground: the art of each kind of tile, and a whole board of them."""

from collections.abc import Callable
from functools import lru_cache
from itertools import product

import numpy as np
import pygame

from . import palette
from .palette import BLUE, BROWN, GREEN, OLIVE, ORANGE, PINK, WHITE, darker, lighter
from .pen import drawing
from .sketch import Corners, Sketch

FLOOR, SEAM, FOG, FOG_DEPTH = "#faf8f3", "#ece8de", "#2c3a60", 0.4
DETAILED = 7  # pixels to a cell, below which tiles are flat colour
Legend = tuple[tuple[str, str], ...]


def _blades(s: Sketch, colour: str) -> None:
    for x, y in ((-18, -8), (20, 26)):
        s.stroke(lighter(colour, 0.4), 4, x - 8, y - 11, x, y, x + 7, y - 14)


def _blooms(s: Sketch, colour: str) -> None:
    for x, y in ((-17, -15), (19, 18)):
        for turn in range(0, 360, 72):
            petal = pygame.Vector2(0, -10).rotate(turn)
            s.oval(colour, x + petal.x, y + petal.y, 7)
        s.oval(palette.YELLOW, x, y, 5)


def _tree(s: Sketch, colour: str) -> None:
    s.box(BROWN, -4, 20, 4, 35)
    s.shape(colour, 0, -16, 26, 23, -26, 23)
    s.shape(colour, 0, -35, 19, 0, -19, 0)


def _waves(s: Sketch, _: str) -> None:
    for x, y in ((-32, -15), (-12, 17)):
        s.stroke(WHITE, 5, *[v for i in range(12) for v in (x + 4 * i, y + 4 * np.sin(i * 1.1))])


def _clods(s: Sketch, colour: str) -> None:
    for x, y, wide in ((-16, -18, 15), (19, 6, 11), (-12, 25, 8)):
        s.oval(lighter(colour, 0.3), x, y, wide, wide / 2)


def _specks(s: Sketch, colour: str) -> None:
    for x, y in ((-22, -22), (20, -12), (-10, 14), (26, 28)):
        s.oval(lighter(colour, 0.35), x, y, 4)


def _stripes(s: Sketch, colour: str) -> None:
    for shift in (-14, 14):
        s.stroke(lighter(colour, 0.25), 5, shift - 14, shift + 14, shift + 14, shift - 14)


def _cross(s: Sketch, colour: str) -> None:
    s.stroke(lighter(colour, 0.25), 5, -14, 0, 14, 0)
    s.stroke(lighter(colour, 0.25), 5, 0, -14, 0, 14)


def _loop(s: Sketch, colour: str) -> None:
    s.ring(lighter(colour, 0.25), 17, 5)


def _bare(s: Sketch, colour: str) -> None:
    pass


# Each tile's own colour, how much paler its ground is, and what grows on it.
LOOKS: dict[str, tuple[str, float, Callable[[Sketch, str], None]]] = {
    "floor": (FLOOR, 0, _bare),
    "wall": ("#46516a", 0, _bare),
    "road": ("#69717f", 0, _bare),
    "offroad": (ORANGE, 0.72, _specks),
    "grass": (OLIVE, 0.72, _blades),
    "flowers": (PINK, 0.72, _blooms),
    "forest": (darker(GREEN, 0.1), 0.68, _tree),
    "water": (BLUE, 0.58, _waves),
    "mud": (BROWN, 0.55, _clods),
}
MOTIFS = (_stripes, _cross, _loop)


def _look(name: str) -> tuple[str, float, Callable[[Sketch, str], None]]:
    return LOOKS.get(name) or (palette.of_name(name), 0.65, MOTIFS[len(name) % len(MOTIFS)])


def colour_of(name: str) -> str:
    return _look(name)[0]


def _ground_colour(name: str) -> str:
    return lighter(*_look(name)[:2])


def tile(
    s: Sketch, name: str, rounded: Corners = (True,) * 4, lane: str = "", on: str = "floor"
) -> None:
    """Draw a tile `on` another. `lane` is the edge, "right" or "bottom", where two lanes meet."""
    colour, _, motif = _look(name)
    s.box(SEAM if name == "floor" else _ground_colour(on), -50, -50, 51, 51)
    far = 47 if name == "floor" else 51
    s.box(_ground_colour(name), -50, -50, far, far, radius=26 * (far > 50), rounded=rounded)
    motif(s, colour)
    if lane:
        s.box(WHITE, *((45, -22, 51, 22) if lane == "right" else (-22, 45, 22, 51)))


def tile_name(character: str, legend: dict[str, str]) -> str:
    return legend.get(character) or {"#": "wall", ".": "floor", " ": "floor"}.get(
        character, character
    )


@lru_cache(4)
def survey(rows: tuple[str, ...], legend: Legend) -> tuple[list[str], np.ndarray]:
    """Return the names of the tiles in use, and each cell's place among them."""
    width = max(map(len, rows))
    text = "".join(row.ljust(width) for row in rows).encode("utf-32-le", "replace")
    codes, cells = np.unique(np.frombuffer(text, "<u4"), return_inverse=True)
    names, places = np.unique([tile_name(chr(c), dict(legend)) for c in codes], return_inverse=True)
    return names.tolist(), places[cells].reshape(len(rows), width)


@lru_cache(4)
def ground(rows: tuple[str, ...], legend: Legend, size: tuple[int, int]) -> pygame.Surface:
    names, cells = survey(rows, legend)
    (height, width), side = cells.shape, size[0] // cells.shape[1]
    if side < DETAILED:
        colours = np.array([pygame.Color(_ground_colour(name)) for name in names], np.uint8)
        return _spread(colours[cells], size)
    surface = pygame.Surface(size, depth=32)
    base = "floor" if "floor" in names else names[np.bincount(cells.ravel()).argmax()]
    around = np.pad(cells, 1, "edge").tolist()
    for row, col in np.ndindex(height, width):
        above, (left, here, right), below = (line[col : col + 3] for line in around[row : row + 3])
        rounded = tuple(here not in (v, h) for v in (above[1], below[1]) for h in (left, right))
        lane = ""
        if names[here] == "road" and height >= width:
            lane = "right" * (right == here and col + 1 < width)
        elif names[here] == "road":
            lane = "bottom" * (below[1] == here and row + 1 < height)
        surface.blit(
            drawing(tile, side, names[here], rounded, lane, base), (col * side, row * side)
        )
    return surface


@lru_cache(8)
def fog(
    cells: tuple[tuple[int, int], ...],
    shape: tuple[int, int],
    size: tuple[int, int],
    speckles: str | None = None,
) -> pygame.Surface:
    inside = [(row, col) for row, col in cells if 0 <= row < shape[0] and 0 <= col < shape[1]]
    if speckles and (side := size[0] // shape[1]) >= DETAILED:
        surface, image = pygame.Surface(size, pygame.SRCALPHA), drawing(_speckled, side, speckles)
        surface.fblits([(image, (col * side, row * side)) for row, col in inside])
        return surface
    veil = np.zeros((*shape, 4), np.uint8)
    colour = (*pygame.Color(speckles or FOG).rgb, 255 * FOG_DEPTH)
    veil[tuple(np.array(inside, int).reshape(-1, 2).T)] = colour
    return _spread(veil, size)


def _speckled(s: Sketch, colour: str) -> None:
    s.tint(colour)
    _dots(s, colour, 3.5)


def _dots(s: Sketch, colour: str, radius: float) -> None:
    for x, y in product((-25, 25), repeat=2):
        s.oval(colour, x, y, radius)


def fog_swatch(s: Sketch, speckles: str | None) -> None:
    s.box(palette.mix(FLOOR, FOG, 0 if speckles else FOG_DEPTH), -50, -50, 50, 50, radius=26)
    if speckles:
        _dots(s, speckles, 11)


def _spread(colours: np.ndarray, size: tuple[int, int]) -> pygame.Surface:
    """Stretch one RGBA pixel for each cell over the board."""
    cells = pygame.image.frombytes(colours.tobytes(), (colours.shape[1], len(colours)), "RGBA")
    resize = pygame.transform.smoothscale if size[0] < cells.width else pygame.transform.scale
    return resize(cells, size)
