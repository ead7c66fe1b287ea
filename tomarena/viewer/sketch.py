"""Small antialiased drawings, made large and then shrunk."""

from itertools import pairwise

import pygame

from .palette import WHITE

CLEAR = (255, 255, 255, 0)
Corners = tuple[bool, bool, bool, bool]


class Sketch:
    """A square from (-50, -50) at the top left to (50, 50). Paths are x, y, x, y and so on."""

    def __init__(self, pixels: int) -> None:
        self._pixels = pixels = max(pixels, 1)
        side = pixels * (4 if pixels < 100 else 2)
        self._unit = side / 100
        self._surface = pygame.Surface((side, side), pygame.SRCALPHA)
        self._surface.fill(CLEAR)

    def _points(self, *path: float) -> list[pygame.Vector2]:
        pairs = zip(path[::2], path[1::2], strict=True)
        return [pygame.Vector2(x + 50, y + 50) * self._unit for x, y in pairs]

    def _rect(self, *corners: float) -> tuple[pygame.Vector2, pygame.Vector2]:
        start, end = self._points(*corners)
        return start, end - start

    def tint(self, colour: str) -> None:
        """Make edges fade from this colour, not from white."""
        self._surface.fill(f"{colour}00")

    def oval(self, colour: str, x: float, y: float, wide: float, tall: float = 0) -> None:
        tall = tall or wide
        pygame.draw.ellipse(
            self._surface, colour, self._rect(x - wide, y - tall, x + wide, y + tall)
        )

    def ring(self, colour: str, radius: float, width: float) -> None:
        centre, thickness = self._points(0, 0)[0], max(round(width * self._unit), 1)
        pygame.draw.circle(self._surface, colour, centre, radius * self._unit, thickness)

    def box(
        self, colour: str, *ends: float, radius: float = 0, rounded: Corners = (True,) * 4
    ) -> None:
        """`rounded` picks corners: top left, top right, bottom left, bottom right."""
        radii = [round(radius * self._unit * corner) for corner in rounded]
        pygame.draw.rect(self._surface, colour, self._rect(*ends), 0, 0, *radii)

    def shape(self, colour: str, *path: float) -> None:
        pygame.draw.polygon(self._surface, colour, self._points(*path))

    def stroke(self, colour: str, width: float, *path: float) -> None:
        points, reach = self._points(*path), width * self._unit / 2
        for start, end in pairwise(points):
            side = (end - start).normalize().rotate(90) * reach
            pygame.draw.polygon(
                self._surface, colour, [start + side, end + side, end - side, start - side]
            )
        for point in points:
            pygame.draw.circle(self._surface, colour, point, reach)

    def turn(self, degrees: float) -> None:
        """Rotate what is drawn so far, anticlockwise."""
        turned, frame = pygame.transform.rotate(self._surface, degrees), self._surface.get_rect()
        self._surface = turned.subsurface(frame.move_to(center=turned.get_rect().center))

    def mirror(self) -> None:
        self._surface = pygame.transform.flip(self._surface, True, False)

    def outline(self, width: float = 3) -> None:
        """Edge what is drawn so far in white, to stand out on any ground."""
        shadow = pygame.mask.from_surface(self._surface).to_surface(
            setcolor=WHITE, unsetcolor=CLEAR
        )
        edged = shadow.copy()
        for degrees in range(0, 360, 30):
            edged.blit(shadow, round(pygame.Vector2(width * self._unit, 0).rotate(degrees)))
        edged.blit(self._surface)
        self._surface = edged

    def finish(self) -> pygame.Surface:
        return pygame.transform.smoothscale(self._surface, (self._pixels, self._pixels))
