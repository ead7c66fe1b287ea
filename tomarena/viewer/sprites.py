"""The art of each kind of sprite. Each takes a colour, and the (x, y) way that it faces."""

import math
from collections.abc import Callable, Sequence

from ..model.scene import Sprite
from . import palette
from .palette import BROWN, GREEN, GREY, INDIGO, INK, ORANGE, RED, SKY, WHITE, darker, lighter
from .pen import Pen, Spot
from .sketch import Sketch

Facing = tuple[int, int]
GLASS, BONE = "#dff1fc", "#5c4026"


def agent(s: Sketch, colour: str, facing: Facing) -> None:
    x, y = facing
    for side in (-1, 1):
        s.oval(darker(colour), 17 * side + 3 * x, 36, 13, 9)
    s.box(colour, -36, -40, 36, 36, radius=32)
    for side in (-1, 1):
        eye = 15 * side + 11 * x, -7 + 11 * y
        s.oval(WHITE, *eye, 13, 15)
        s.oval(INK, eye[0] + 5 * x, eye[1] + 6 * y, 7, 8)


def goal(s: Sketch, colour: str, _: Facing) -> None:
    s.oval(darker(colour, 0.25), 0, 0, 45)
    s.oval(colour, 0, 0, 40)


def token(s: Sketch, colour: str, _: Facing) -> None:
    s.box(darker(colour, 0.25), -35, -35, 35, 35, radius=16)
    s.box(colour, -30, -30, 30, 30, radius=12)


def stag(s: Sketch, colour: str, _: Facing) -> None:
    for x in (-1, 1):
        s.stroke(BONE, 6, 8 * x, -6, 22 * x, -22, 26 * x, -43)
        s.stroke(BONE, 5, 20 * x, -20, 36 * x, -25, 42 * x, -37)
        s.stroke(BONE, 5, 21 * x, -23, 10 * x, -37)
        s.shape(colour, 12 * x, 12, 30 * x, 10, 39 * x, -6, 20 * x, -5)
    s.oval(colour, 0, 8, 21, 18)
    s.shape(colour, -20, 14, 20, 14, 11, 38, -11, 38)
    s.oval(lighter(colour, 0.7), 0, 35, 12, 11)
    s.oval(INK, 0, 34, 6, 5)
    _eyes(s, 10, 11)


def rabbit(s: Sketch, colour: str, _: Facing) -> None:
    for x in (-12, 12):
        s.oval(colour, x, -17, 9, 26)
        s.oval("#f6d3de", x, -17, 4, 19)
    s.oval(colour, 0, 19, 27, 23)
    s.oval(lighter(colour, 0.8), 0, 29, 13, 10)
    s.oval(palette.WINE, 0, 25, 4, 3)
    _eyes(s, 11, 14)


def tiger(s: Sketch, colour: str, _: Facing) -> None:
    for x in (-27, 27):
        s.oval(colour, x, -27, 13)
        s.oval(INK, x, -28, 6)
    s.oval(colour, 0, 4, 41, 37)
    for x in (-1, 1):
        s.shape(INK, 41 * x, -3, 41 * x, 5, 24 * x, 4)
        s.shape(INK, 39 * x, 12, 36 * x, 20, 23 * x, 13)
        s.shape(INK, 9 * x, -32, 17 * x, -29, 9 * x, -17)
        s.oval(WHITE, 9 * x, 23, 13, 11)
    s.shape(INK, -4, -33, 4, -33, 0, -12)
    s.shape(INK, -8, 12, 8, 12, 0, 22)
    _eyes(s, 15, -3)


def _eyes(s: Sketch, apart: float, y: float) -> None:
    s.oval(INK, -apart, y, 4, 5)
    s.oval(INK, apart, y, 4, 5)


def car(s: Sketch, colour: str, facing: Facing) -> None:
    for x in (-31, 15):
        s.box(INK, x, -26, x + 16, 26, radius=4)
    s.box(colour, -45, -22, 45, 22, radius=14)
    s.box(GLASS, -30, -17, 23, 17, radius=9)
    s.box(darker(colour, 0.15), -22, -18, 8, 18, radius=4)
    for y in (-12, 12):
        s.oval(palette.YELLOW, 39, y, 3, 5)
    s.turn(math.degrees(math.atan2(-facing[1], facing[0])))


def truck(s: Sketch, colour: str, facing: Facing) -> None:
    s.box(colour, -45, -30, 18, 24, radius=6)
    s.box(darker(colour, 0.2), 14, -14, 45, 24, radius=8)
    s.box(GLASS, 23, -8, 39, 5, radius=3)
    s.box(WHITE, -36, -18, 9, 3, radius=3)
    for x in (-25, 27):
        s.oval(INK, x, 25, 11)
        s.oval(GLASS, x, 25, 4)
    if facing[0] < 0:
        s.mirror()


def apple(s: Sketch, colour: str, _: Facing) -> None:
    s.stroke(BONE, 5, 0, -14, -3, -32)
    s.shape(GREEN, 1, -22, 8, -35, 24, -36, 17, -23)
    s.oval(colour, -10, 8, 22, 27)
    s.oval(colour, 10, 8, 22, 27)
    s.oval(lighter(colour), -17, -2, 5, 8)


def berry(s: Sketch, colour: str, _: Facing) -> None:
    s.shape(GREEN, 0, -16, -24, -34, -4, -32, 0, -25, 4, -32, 24, -34)
    for x, y in ((-16, -5), (16, -5), (0, 20)):
        s.oval(darker(colour), x, y, 18)
        s.oval(colour, x, y, 15)
        s.oval(lighter(colour, 0.6), x - 5, y - 5, 4)


def flag(s: Sketch, colour: str, _: Facing) -> None:
    s.shape(colour, -22, -40, 40, -17, -22, 6)
    s.stroke(INK, 6, -23, -40, -23, 38)
    s.oval(INK, -23, 38, 13, 5)


def key(s: Sketch, colour: str, _: Facing) -> None:
    s.stroke(colour, 11, -10, 0, 38, 0, 38, 17)
    s.stroke(colour, 10, 21, 0, 21, 14)
    s.oval(colour, -23, 0, 21)
    s.oval(WHITE, -25, 0, 8)
    s.turn(-35)


def gem(s: Sketch, colour: str, _: Facing) -> None:
    s.shape(colour, -22, -31, 22, -31, 41, -9, 0, 39, -41, -9)
    s.shape(lighter(colour, 0.35), -22, -31, 22, -31, 41, -9, -41, -9)
    s.shape(lighter(colour, 0.7), 0, -31, 17, -9, -17, -9)
    s.shape(darker(colour, 0.25), 17, -9, 41, -9, 0, 39)


def door(s: Sketch, colour: str, _: Facing) -> None:
    arch = (True, True, False, False)
    s.box(darker(colour), -35, -44, 35, 44, radius=30, rounded=arch)
    s.box(colour, -28, -37, 28, 44, radius=24, rounded=arch)
    s.oval(INK, 0, -2, 9)
    s.shape(INK, 0, -6, 8, 22, -8, 22)


def box(s: Sketch, colour: str, _: Facing) -> None:
    s.box(darker(colour, 0.15), -35, -16, 35, 36, radius=4)
    s.box(colour, -32, -8, 32, 33, radius=3)
    s.box(lighter(colour, 0.25), -41, -32, 41, -13, radius=4)
    s.box(darker(colour, 0.5), -12, 1, 12, 10, radius=5)


def prize(s: Sketch, colour: str, _: Facing) -> None:
    for x in (-1, 1):
        s.stroke(darker(colour, 0.2), 6, 22 * x, -28, 37 * x, -28, 34 * x, -10, 18 * x, -1)
    s.box(darker(colour, 0.2), -6, 5, 6, 30)
    s.box(colour, -25, -38, 25, 12, radius=24, rounded=(False, False, True, True))
    s.box(BONE, -21, 27, 21, 39, radius=3)
    s.stroke(lighter(colour, 0.7), 5, -14, -29, -13, -11)


LOOKS: dict[str, tuple[Callable[[Sketch, str, Facing], None], str]] = {
    "agent": (agent, GREY),
    "goal": (goal, ORANGE),
    "stag": (stag, "#a9703c"),
    "rabbit": (rabbit, "#9a9187"),
    "tiger": (tiger, "#ee8f1c"),
    "car": (car, GREY),
    "truck": (truck, ORANGE),
    "apple": (apple, RED),
    "berry": (berry, INDIGO),
    "flag": (flag, RED),
    "key": (key, ORANGE),
    "gem": (gem, SKY),
    "door": (door, BROWN),
    "box": (box, "#c9975b"),
    "prize": (prize, "#f2b705"),
}


def figure(s: Sketch, kind: str, colour: str, facing: Facing = (0, 0)) -> None:
    (LOOKS[kind][0] if kind in LOOKS else token)(s, colour, facing)
    s.outline()


def colour_of(sprite: Sprite, goals: Sequence[str]) -> str:
    if sprite.player is not None:
        return palette.of_player(sprite.player)
    if sprite.kind in LOOKS and not sprite.label:
        return LOOKS[sprite.kind][1]
    return palette.of_name(sprite.label or sprite.kind, goals)


def draw_sprite(
    pen: Pen,
    sprite: Sprite,
    at: Spot,
    size: float,
    goals: Sequence[str],
    facing: Facing = (0, 0),
    crowded: bool = False,
) -> None:
    """Plain shapes carry their initials; pictures wear a badge, on the left if `crowded`."""
    colour = colour_of(sprite, goals)
    pen.stamp(figure, at, size, sprite.kind, colour, facing)
    name = sprite.label or ("" if sprite.kind in LOOKS else sprite.kind)
    initials = name if len(name) <= 2 else name[0].upper()
    if initials and sprite.kind in LOOKS and sprite.kind != "goal":
        x, y = at[0] + (-0.3 if crowded else 0.3) * size, at[1] + 0.3 * size
        at, size = (x, y), max(0.42 * size, 13)
        pen.stamp(figure, at, size, "goal", colour := INK)
    height = size * (0.56 if len(initials) == 1 else 0.44)
    pen.text(initials, at, height, palette.legible_on(colour), bold=True, align=0.5)
