"""A frame with a bounded summary of its past, so that drawing costs the same at any step."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from ..arena.record import Frame, Header

RECENT = 40
COURSE = 96
LEAST_CHANCE = 1e-6


@dataclass(frozen=True)
class Surprise:
    """An observer's log loss in nats. Forced moves do not count.

    Attributes:
        latest: on the last move that counts, which is `fresh` if it was just made.
        total, blind: its sum over all `moves`, and that of a uniform guess.
    """

    latest: float = 0
    fresh: bool = False
    total: float = 0
    blind: float = 0
    moves: int = 0

    def after(self, prediction: list[float] | None, action: int | None, legal: int) -> "Surprise":
        if prediction is None or action is None or legal < 2:
            return replace(self, fresh=False)
        nats = abs(math.log(max(prediction[action], LEAST_CHANCE)))
        return Surprise(nats, True, self.total + nats, self.blind + math.log(legal), self.moves + 1)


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
    def course(self) -> tuple[Point, ...]:
        return (*self.earlier, self.now)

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
            surprises = tuple(_judge(header, surprises, recent[-1], frame))
        if frame.payoffs:
            scores = tuple(map(sum, zip(scores, frame.payoffs, strict=True)))
        now = Point(index, frame, surprises, scores)
        recent = (*recent[1 - RECENT :], frame)
        yield Moment(header, now, recent, earlier)
        if index % stride == 0:
            if len(earlier) == COURSE:
                earlier, stride = earlier[::2], 2 * stride
            earlier = (*earlier, now)


def _judge(
    header: Header, past: Iterable[Surprise], before: Frame, frame: Frame
) -> Iterator[Surprise]:
    for post, report, surprise in zip(header.observers, before.reports, past, strict=True):
        action = frame.actions[post.actor] if frame.actions else None
        yield surprise.after(report.prediction, action, len(before.legal[post.actor]))
