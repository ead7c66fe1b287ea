"""Where sprites are between two scenes, which way they face, and where they have been."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pygame import Vector2, Vector3

from ..model.scene import Scene, Sprite
from .sprites import Facing

LONGEST_MOVE = 3  # cells; anything further is a jump
ROOTED = ("apple", "berry", "goal", "door")


@dataclass(frozen=True)
class Pose:
    """A sprite's centre, in cells from the board's top left, and its share of a cell's size."""

    sprite: Sprite
    centre: Vector2
    size: float
    facing: Facing


def board_shape(scene: Scene) -> tuple[int, int]:
    return len(scene.tiles), max(map(len, scene.tiles), default=0)


def poses(scenes: Sequence[Scene], progress: float) -> list[Pose]:
    """Pose the last scene's sprites, `progress` of the way from the scene before; players last."""
    now = _places(scenes[-1])
    before = _places(scenes[-2]) if len(scenes) > 1 and progress < 1 else []
    staying = {sprite for sprite, _ in now}
    stood = dict(before)
    left = [sprite for sprite in stood if sprite not in staying and sprite.kind not in ROOTED]
    posed = []
    for sprite, place in now:
        origin = sprite if sprite in stood else _origin(sprite, left)
        x, y, size = stood[origin].lerp(place, progress) if origin else place
        posed.append(Pose(sprite, Vector2(x, y), size, _facing(sprite, scenes)))
    return sorted(posed, key=lambda pose: pose.sprite.player is not None)


def _places(scene: Scene) -> list[tuple[Sprite, Vector3]]:
    """Give each sprite on the board its (x, y, size); those that share a cell stand in a ring."""
    rows, cols = board_shape(scene)
    cells = defaultdict(list)
    for sprite in scene.sprites:
        if 0 <= sprite.row < rows and 0 <= sprite.col < cols:
            cells[sprite.row, sprite.col].append(sprite)
    places = []
    for (row, col), crowd in cells.items():
        reach, size = (0, 1.0) if len(crowd) == 1 else (0.27, max(0.96 - 0.1 * len(crowd), 0.45))
        for place, sprite in enumerate(crowd):
            x, y = Vector2(reach, 0).rotate(215 + 360 * place / len(crowd))
            places.append((sprite, Vector3(col + 0.5 + x, row + 0.5 + y, size)))
    return places


def _origin(sprite: Sprite, left: list[Sprite]) -> Sprite | None:
    """Sprites have no identity, so take the nearest lookalike that has left its cell."""
    alike = [s for s in left if _same(s, sprite) and _distance(s, sprite) <= LONGEST_MOVE]
    return min(alike, key=lambda other: _distance(other, sprite), default=None)


def _same(one: Sprite, other: Sprite) -> bool:
    named_alike = one.player is not None or one.label == other.label
    return one.player == other.player and one.kind == other.kind and named_alike


def _distance(one: Sprite, other: Sprite) -> float:
    return math.hypot(one.row - other.row, one.col - other.col)


def trail(sprite: Sprite, scenes: Sequence[Scene]) -> Iterator[Sprite]:
    """Yield a player's sprite in each earlier scene, latest first, back to its last jump."""
    for scene in scenes[-2::-1]:
        earlier = _origin(sprite, [s for s in scene.sprites if s.player == sprite.player])
        if earlier is None:
            return
        yield (sprite := earlier)


def in_lane(points: Sequence[Vector2], aside: float) -> list[Vector2]:
    """Shift a path to the right of its way, so that going and coming back do not overlap."""
    legs = [(start, end) for start, end in pairwise(points) if start != end]
    if not legs:
        return [points[0], points[-1]]
    sides = [(end - start).normalize().rotate(90) for start, end in legs]
    path = [points[0] + aside * sides[0]]
    for (_, corner), (before, after) in zip(legs, pairwise(sides), strict=False):
        turn = before.dot(after)
        shifts = [(before + after) / (1 + turn)] if turn > -0.5 else [before, after]
        path += [corner + aside * shift for shift in shifts]
    return [*path, points[-1] + aside * sides[-1]]


def _facing(sprite: Sprite, scenes: Sequence[Scene]) -> Facing:
    if sprite.kind == "car":
        # A road scrolls past its cars, so their shifts say nothing of their heading.
        rows, cols = board_shape(scenes[-1])
        return (0, -1) if rows >= cols else (1, 0)
    if sprite.player is not None:
        for earlier in trail(sprite, scenes):
            if distance := _distance(earlier, sprite):
                x, y = sprite.col - earlier.col, sprite.row - earlier.row
                return round(x / distance), round(y / distance)
    return 0, 0
