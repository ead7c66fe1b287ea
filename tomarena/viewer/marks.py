"""The signs that mean the same in every game."""

from .palette import INK, RED, WHITE, WINE
from .sketch import Sketch


def truth(s: Sketch) -> None:
    s.shape(INK, 0, -40, 36, 0, 0, 40, -36, 0)
    s.outline(8)


def dot(s: Sketch, colour: str) -> None:
    s.oval(WHITE, 0, 0, 50)
    s.oval(colour, 0, 0, 39)


def interval(s: Sketch, colour: str, band: str) -> None:
    s.box(band, -50, -14, 50, 14, radius=14)
    s.oval(colour, 0, 0, 22)


def arrow(s: Sketch, colour: str, degrees: float = 0) -> None:
    s.shape(colour, 42, 0, 0, -36, 0, -14, -34, -14, -34, 14, 0, 14, 0, 36)
    s.turn(degrees)
    s.outline(6)


def ring(s: Sketch, colour: str, width: float) -> None:
    s.ring(colour, 49, width)


def surprise(s: Sketch) -> None:
    s.oval(RED, 0, 0, 42)
    s.stroke(WHITE, 14, 0, -22, 0, 4)
    s.oval(WHITE, 0, 23, 8)
    s.outline(7)


def glow(s: Sketch, colour: str) -> None:
    s.oval(f"{colour}55", 0, 0, 50)


def hatching(s: Sketch) -> None:
    """Stripes that join up from one cell to the next."""
    s.box(f"{INK}14", -50, -50, 51, 51)
    for x in range(-100, 101, 50):
        s.stroke(f"{INK}70", 4, x - 60, 60, x + 60, -60)


def closed_eye(s: Sketch) -> None:
    s.oval(WINE, 0, 0, 46, 28)
    s.oval(WHITE, 0, 0, 36, 19)
    s.oval(WINE, 0, 0, 14)
    s.stroke(WINE, 10, -34, 38, 34, -38)
