"""Where in a match the viewer is, and how fast it moves on."""

import math
from dataclasses import dataclass

OPENING_PACE = 3  # frames a second
DOUBLING = 60  # frames, after which the pace is twice that
SPEED_LIMIT = 64


def seconds_to(position: float) -> float:
    """Return when a frame is due.

    A live match's length is unknown, and most is learnt early, so the pace rises as play goes on.
    """
    return DOUBLING / OPENING_PACE * math.log1p(position / DOUBLING)


def _position_at(seconds: float) -> float:
    return DOUBLING * math.expm1(seconds * OPENING_PACE / DOUBLING)


@dataclass
class Playback:
    """A position among the frames up to `end`; at 2.5, sprites are halfway from frame 2 to 3."""

    position: float = 0
    end: int = 0
    speed: float = 1
    paused: bool = False

    @property
    def index(self) -> int:
        return math.ceil(self.position)

    @property
    def progress(self) -> float:
        return 1 - (self.index - self.position)

    def advance(self, seconds: float) -> None:
        """Play on; when paused, only finish the move in hand."""
        reached = _position_at(seconds_to(self.position) + seconds * self.speed)
        self.position = min(max(reached, self.position), self.index if self.paused else self.end)

    def seek(self, index: float) -> None:
        self.position = min(max(round(index), 0), self.end)

    def step(self, frames: int) -> None:
        self.paused = True
        self.seek(self.index + frames)

    def hasten(self, factor: float) -> None:
        self.speed = min(max(self.speed * factor, 1 / SPEED_LIMIT), SPEED_LIMIT)
