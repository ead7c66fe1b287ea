"""A board: its ground, fog, trails and sprites, and what an observer expects of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np
from pygame import FRect, Vector2

from ..model.scene import Scene
from . import marks, palette, tiles
from .motion import Pose, board_shape, in_lane, poses, trail
from .pen import Art, Pen, Spot, drawing, grid
from .sprites import colour_of, draw_sprite

LARGEST_CELL, SMALLEST_SPRITE, HATCH = 96, 22, 28
UNLIKELY = 0.03


@dataclass(frozen=True)
class Overlay:
    """What a match adds to a scene.

    Attributes:
        moves: for each watched player, the predicted chance of each action, by name.
        goal_chances: the estimated chance of each goal, by name.
        surprising: the players whose last move was a surprise.
        blind: the rectangles that observers cannot see into, as (top, left, bottom, right).
    """

    goals: Sequence[str] = ()
    moves: dict[int, dict[str, float]] = field(default_factory=dict)
    goal_chances: dict[str, float] = field(default_factory=dict)
    true_goals: Sequence[str] = ()
    surprising: Sequence[int] = ()
    blind: Sequence[Sequence[int]] = ()
    watched: Sequence[int] = ()

    def speckles(self, scene: Scene, player: int) -> str | None:
        """One fog is grey, a watched player's if possible; the rest are speckled in a colour."""
        grey = next(p for p in (*self.watched, *scene.fog) if p in scene.fog)
        return None if player == grey else palette.of_player(player)


def board_area(pen: Pen, area: FRect, scene: Scene) -> FRect:
    """Fit the board in the middle of an area, on whole pixels unless its cells are tiny."""
    rows, cols = board_shape(scene)
    side = min(area.w / cols, area.h / rows, LARGEST_CELL) * pen.scale
    side = (math.floor(side + 1e-3) if side >= tiles.DETAILED else side) / pen.scale
    return FRect(0, 0, cols * side, rows * side).move_to(center=area.center)


class Board:
    """The last of `scenes`, drawn in a `board_area`; the earlier ones give movement and trails.

    Trails on a board of one row would hide each other, so they sink into a `wake` of this height.
    """

    def __init__(
        self, pen: Pen, area: FRect, scenes: Sequence[Scene], overlay: Overlay, wake: float
    ) -> None:
        self._pen, self._area, self._overlay = pen, area, overlay
        self._scenes, self._scene, self._wake = scenes, scenes[-1], wake
        self._cell = area.h / len(self._scene.tiles)
        self._size = max(min(1.08 * self._cell, 0.7 * self._cell + 16), SMALLEST_SPRITE)

    def draw(self, progress: float) -> None:
        posed = poses(self._scenes, progress)
        players = [(p.sprite.player, p) for p in posed if p.sprite.player is not None]
        self._ground()
        for pose in posed:
            self._glow(pose)
        for player, pose in players:
            self._trail(player, pose, progress)
        for pose in posed:
            at, size = self._at(pose.centre), pose.size * self._size
            draw_sprite(
                self._pen, pose.sprite, at, size, self._overlay.goals, pose.facing, pose.size < 1
            )
            if pose.sprite.player is None and pose.sprite.label in self._overlay.true_goals:
                self._badge(marks.truth, pose, -1)
        for player, pose in dict(players[::-1]).items():
            self._prediction(player, pose)
            if player in self._overlay.surprising:
                self._badge(marks.surprise, pose, 1)

    def _at(self, cells: Vector2, sizes: Vector2 | None = None) -> Spot:
        x, y = self._area.topleft + cells * self._cell + (sizes or Vector2()) * self._size
        return x, y

    def _ground(self) -> None:
        pen, scene, area = self._pen, self._scene, self._area
        size = max(round(area.w * pen.scale), 1), max(round(area.h * pen.scale), 1)
        if self._wake:
            wake = FRect(area.bottomleft, (area.w, self._wake))
            for lane in grid(wake, 1, len(scene.tiles[0]))[::2]:
                pen.box(lane, tiles.FLOOR)
            pen.text(
                "earlier steps, further down", (wake.x + 6, wake.bottom - 10), 12, palette.MUTED
            )
        pen.box(area.inflate(3, 3), palette.RULE, 2)
        pen.paste(tiles.ground(scene.tiles, (*scene.legend.items(),), size), area.center)
        for player, cells in scene.fog.items():
            colour = self._overlay.speckles(scene, player)
            veil = tiles.fog((*map(tuple, cells),), board_shape(scene), size, colour)
            pen.paste(veil, area.center)
        for top, left, bottom, right in self._overlay.blind:
            corner = Vector2(left, top)
            extent = (Vector2(right + 1, bottom + 1) - corner) * self._cell
            self._hatch(FRect(self._at(corner), extent).clip(area))

    def _hatch(self, area: FRect) -> None:
        pen = self._pen.within(area)
        image = drawing(marks.hatching, round(HATCH * pen.scale))
        across, down = (range(0, side, image.width) for side in pen.surface.size)
        pen.surface.fblits([(image, spot) for spot in product(across, down)])

    def _glow(self, pose: Pose) -> None:
        if chance := round(self._overlay.goal_chances.get(pose.sprite.label, 0), 2):
            colour, size = colour_of(pose.sprite, self._overlay.goals), min(self._size, 40)
            self._pen.stamp(
                marks.glow, self._at(pose.centre), self._size + 1.6 * chance * size, colour
            )

    def _trail(self, player: int, pose: Pose, progress: float) -> None:
        sinking = max(self._wake - 20, 0) / self._cell / max(len(self._scenes), 12)
        cells = [
            Vector2(sprite.col + 0.5, sprite.row + 0.5 + sinking * (age + progress))
            for age, sprite in enumerate(trail(pose.sprite, self._scenes))
        ]
        if cells and pose.sprite.kind != "car":
            # Each player has its own lane, so that shared paths all show.
            points = in_lane([*cells[::-1], pose.centre], 0.1 + 0.09 * (player % 4))
            colour = palette.lighter(palette.of_player(player), 0.35)
            width = float(np.clip(0.11 * self._cell, 2, 4))
            self._pen.line([*map(self._at, points)], colour, width)
            self._pen.stamp(marks.dot, self._at(points[0]), 3.4 * width, colour)

    def _prediction(self, player: int, pose: Pose) -> None:
        """An arrow's area is the chance of going that way; a ring's weight, that of staying."""
        chances: dict[tuple[int, ...], float] = {}
        for action, chance in self._overlay.moves.get(player, {}).items():
            if shift := tuple(self._scene.moves.get(action, ())):
                chances[shift] = chances.get(shift, 0) + chance
        colour = palette.of_player(player)
        for (rows, cols), chance in chances.items():
            if chance < UNLIKELY:
                continue
            if rows or cols:
                way, size = Vector2(cols, rows).normalize(), 1.1 * math.sqrt(chance)
                at = self._at(pose.centre, way * (0.44 * pose.size + 0.38 * size))
                degrees = round(way.angle_to((1, 0)))
                self._pen.stamp(marks.arrow, at, size * self._size, colour, degrees)
            else:
                size, width = 1.2 * pose.size * self._size, math.ceil(10 * chance)
                self._pen.stamp(marks.ring, self._at(pose.centre), size, colour, width)

    def _badge(self, art: Art, pose: Pose, side: int) -> None:
        at = self._at(pose.centre, Vector2(side, -1) * 0.4 * pose.size)
        self._pen.stamp(art, at, float(np.clip(0.5 * self._size, 15, 24)))
