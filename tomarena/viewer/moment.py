"""A frame with a bounded summary of its past, so that drawing costs the same at any step."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from ..arena.record import Frame, Header

RECENT = 40
COURSE = 96
LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class Surprise:
    """An observer's log loss in nats: on the move just made, unless forced, and on all so far."""

    last: float | None = None
    total: float = 0
    moves: int = 0

    def after(self, chance: float | None) -> "Surprise":
        if chance is None:
            return Surprise(None, self.total, self.moves)
        nats = abs(math.log(max(chance, LEAST_CHANCE)))
        return Surprise(nats, self.total + nats, self.moves + 1)


@dataclass(frozen=True, eq=False)
class Point:
    """A frame, its number in the match, each observer's surprise and each player's score."""

    index: int
    frame: Frame
    surprises: tuple[Surprise, ...]
    scores: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Moment:
    """All that one picture needs.

    Attributes:
        recent: the last frames, up to this one.
        earlier: evenly spaced points from the start of the match, thinned as it grows.
    """

    header: Header
    now: Point
    recent: tuple[Frame, ...]
    earlier: tuple[Point, ...]

    @property
    def frame(self) -> Frame:
        return self.now.frame

    @property
    def episode(self) -> tuple[Frame, ...]:
        """The recent frames of this episode."""
        return self.recent[-self.frame.step - 1 :]


def moments(header: Header, frames: Iterable[Frame]) -> Iterator[Moment]:
    surprises = (Surprise(),) * len(header.observers)
    scores = (0.0,) * len(header.players)
    recent: tuple[Frame, ...] = ()
    earlier: tuple[Point, ...] = ()
    stride = 1
    for index, frame in enumerate(frames):
        if recent:
            surprises = tuple(map(Surprise.after, surprises, _chances(header, recent[-1], frame)))
        if frame.payoffs:
            scores = tuple(map(sum, zip(scores, frame.payoffs, strict=True)))
        now = Point(index, frame, surprises, scores)
        recent = (*recent[1 - RECENT :], frame)
        yield Moment(header, now, recent, earlier)
        if index % stride == 0:
            if len(earlier) == COURSE:
                earlier, stride = earlier[::2], 2 * stride
            earlier = (*earlier, now)


def _chances(header: Header, before: Frame, after: Frame) -> Iterator[float | None]:
    """Yield the chance that each observer gave to the move between two frames."""
    for post, report in zip(header.observers, before.reports, strict=True):
        if after.actions and report.prediction and len(before.legal[post.actor]) > 1:
            yield report.prediction[after.actions[post.actor]]
        else:
            yield None
