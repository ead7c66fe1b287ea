"""What there is to show of one actor's mind, as numbers and names with no geometry."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Any, Literal

import numpy as np

from ..arena.mistakes import mistakes
from ..arena.record import Frame, Header, truths
from ..model.arrays import Floats
from ..model.estimate import CHOICES, NAMED_BY, QUANTITIES
from . import palette, tiles
from .diagnostics import families, tidied
from .moment import Moment, Point

Kind = Literal["chance", "move", "amount", "spread", "number"]
Reader = Callable[[Point, int], Any]

HINTS = {
    "goal": "where it is heading",
    "level": "how deeply it thinks about others",
    "belief": "what it takes to be so",
    "attribution": "what it thinks that {other} thinks",
    "world": "what is really so",
    "desire": "the weight it gives each feature",
    "rationality": "how surely it takes its best move",
    "discount": "how much it cares for the future",
}


@dataclass(frozen=True)
class Row:
    """A line of a topic. Its truth is a value, or for one option among several, 1 if it holds."""

    label: str
    colour: str
    truth: float | None = None
    index: int = 0


@dataclass(frozen=True)
class Topic:
    """Rows that belong together.

    Attributes:
        course: (observers, points, parts, rows), with NaN for no answer. The parts are a value and,
            for a "spread", the low and high ends of its interval.
        minor: whether it gets less room, and is shortened first.
        omitted: how many rows were dropped.
        truths: (points, rows), the true chances over time, if they ever changed.
    """

    title: str
    hint: str
    kind: Kind
    rows: list[Row]
    course: Floats = field(repr=False)
    minor: bool = False
    omitted: int = 0
    truths: Floats | None = field(default=None, repr=False)

    def shortened(self, most: int) -> "Topic":
        """Keep the rows with the largest values, true or estimated, in their order."""
        if len(self.rows) <= most or self.kind == "amount":
            return self
        weights = np.nan_to_num(abs(self.course[:, -1, 0])).max(0)
        weights = np.maximum(weights, [abs(row.truth or 0) for row in self.rows])
        kept = np.sort(np.argsort(-weights, kind="stable")[:most])
        rows = [self.rows[place] for place in kept]
        truths = None if self.truths is None else self.truths[:, kept]
        omitted = len(self.rows) - most
        return replace(
            self, rows=rows, course=self.course[..., kept], omitted=omitted, truths=truths
        )


class Dossier:
    """All that an actor's observers have said of it, up to a moment."""

    def __init__(self, moment: Moment, actor: int, truth: bool) -> None:
        self.moment, self.actor, self._header = moment, actor, moment.header
        self.observers = [
            i for i, post in enumerate(moment.header.observers) if post.actor == actor
        ]
        self._revealing = truth
        self.truth: Any = self._truth(moment.now)
        self._answers: list[Any] = [moment.frame.reports[i].estimate for i in self.observers]

    def _truth(self, point: Point) -> dict[str, Any]:
        header, actor = self._header, self.actor
        now = {**header.truths[actor], **truths(header, point.frame, actor)}
        return now if self._revealing else {}

    @cached_property
    def names(self) -> list[str]:
        """Name the observers, and the seats of those that play."""
        posts, players = [self._header.observers[i] for i in self.observers], self._header.players
        return [p.name if p.seat is None else f"{p.name} ({players[p.seat]})" for p in posts]

    def notes(self, point: Point) -> str:
        return "\n".join(
            f"{name}: {note}" if len(self.observers) > 1 else note
            for name, observer in zip(self.names, self.observers, strict=True)
            for note in _answer(point, observer, "notes") or ()
        )

    def choices(self) -> list[tuple[Frame, int]]:
        """Return the recent frames in which the actor had a choice, each with the move it made."""
        steps = pairwise(self.moment.recent)
        return [(a, b.actions[self.actor]) for a, b in steps if b.actions and self._chooses(a)]

    def _chooses(self, frame: Frame) -> bool:
        return len(frame.legal[self.actor]) > 1 and not (frame.terminated or frame.truncated)

    def topics(self) -> list[Topic]:
        fields = [
            self._choice(name) if name in CHOICES else self._quantity(name)
            for name in (*CHOICES, *QUANTITIES)
            if name in self._header.questions
            and (name in self.truth or any(name in answers for answers in self._answers))
        ]
        topics = [*fields, self._next_move(), self._surprise(), *self._diagnostics()]
        return sorted((topic for topic in topics if topic.rows), key=lambda topic: topic.minor)

    def _course(self, read: Reader, rows: int, parts: int = 1) -> Floats:
        """Collect what `read` returns: a list for each part, or None."""
        points, blank = self.moment.course, [[math.nan] * rows] * parts
        found = [read(point, observer) or blank for observer in self.observers for point in points]
        padded = [f if len(f[0]) == rows else [[*p, *blank[0]][:rows] for p in f] for f in found]
        course = np.array(padded, float).reshape(len(self.observers), len(points), parts, rows)
        return np.where(abs(course) < 1e100, course, math.nan)

    def _choice(self, name: str) -> Topic:
        def read(point: Point, observer: int) -> Any:
            answer = _answer(point, observer, name)
            return answer and [answer["probs"]]

        truth = self.truth.get(name, [])
        given = [len(answers[name]["probs"]) for answers in self._answers if name in answers]
        names = getattr(self._header, NAMED_BY[name]) if name in NAMED_BY else ()
        count = max(len(truth), len(names), *given)
        word = "level" if name == "level" else "option"
        labels = [*names, *(f"{word} {i}" for i in range(len(names), count))]
        rows = [
            Row(label, palette.of_name(label, labels), chance or None)
            for label, chance in zip_longest(labels, truth)
        ]
        past = [self._truth(point).get(name, []) for point in self.moment.course]
        changed = any(earlier != truth for earlier in past)
        course = np.array([[*p, *[0] * count][:count] for p in past], float) if changed else None
        hint = self._hint(name)
        return Topic(name.title(), hint, "chance", rows, self._course(read, count), truths=course)

    def _hint(self, name: str) -> str:
        frame = self.moment.frame
        hint = HINTS[name].format(other=other_than(self._header, self.actor))
        if name in self.truth and name in mistakes(frame, self.actor):
            return f"{hint}, wrongly"
        opening = name == "belief" and name not in truths(self._header, frame, self.actor)
        return hint + "; the truth is its first belief" * (opening and name in self.truth)

    def _quantity(self, name: str) -> Topic:
        def read(point: Point, observer: int) -> Any:
            answer = _answer(point, observer, name)
            return answer and [_listed(answer[part]) for part in ("mean", "low", "high")]

        labels = self._header.features if name == "desire" else ("estimate",)
        truths = _listed(self.truth.get(name, [None] * len(labels)))
        rows = [*map(Row, labels, self._colours(labels), truths)]
        return Topic(name.title(), HINTS[name], "spread", rows, self._course(read, len(rows), 3))

    def _colours(self, labels: Sequence[str]) -> list[str]:
        """Features that are terrains take the colours of their tiles."""
        if len(labels) == 1:
            return [palette.of_player(self.actor)]
        header, scene = self._header, self.moment.course[0].frame.scene
        terrains = {*self.moment.frame.scene.legend.values()} - {"floor"}
        own = palette.of_features(labels, palette.ranked(scene, header.goals, header.worlds), scene)
        return [
            tiles.colour_of(n) if n in terrains else c for n, c in zip(labels, own, strict=True)
        ]

    def _next_move(self) -> Topic:
        names, frame = self._header.actions[self.actor], self.moment.frame
        own = palette.of_player(self.actor) if frame.scene.moves else None
        rows = [Row(n, own or palette.of_action(a, names), index=a) for a, n in enumerate(names)]
        # While it cannot choose, its last choice says more than a certainty or a blank would.
        hint, choices = "as predicted", self.choices()
        if not self._chooses(frame):
            hint = "its last choice, as predicted" if choices else "it has no choice"
            frame = choices[-1][0] if choices else frame
        blank = [math.nan] * len(names)
        course = np.array([[[frame.reports[i].prediction or blank]] for i in self.observers])

        return Topic("Next move", hint, "move", rows, course, minor=True)

    def _surprise(self) -> Topic:
        def read(point: Point, observer: int) -> Any:
            s = point.surprises[observer]
            return s.moves and [[s.latest, s.total / s.moves, s.blind / s.moves]]

        last = "last move"
        if choices := self.choices():
            last = f"last: {self._header.actions[self.actor][choices[-1][1]]}"
        colours = palette.lighter(palette.RED, 0.45), palette.RED, palette.GREY
        rows = [*map(Row, (last, "average", "blind guess"), colours)]
        return Topic(
            "Surprise", "log loss, in nats", "amount", rows, self._course(read, 3), minor=True
        )

    def _diagnostics(self) -> Iterator[Topic]:
        """Numbers that sum to 1 are drawn as chances; the others each on a scale of its own."""
        groups: dict[tuple[Kind, str], dict[str, None]] = defaultdict(dict)
        for answers in self._answers:
            for kind, prefix, names in families(answers.get("diagnostics", {})):
                groups[kind, prefix] |= dict.fromkeys(names)
        for group, members in groups.items():
            yield self._family(*group, [*members])

    def _family(self, kind: Kind, prefix: str, names: list[str]) -> Topic:
        def read(point: Point, observer: int) -> Any:
            numbers = _answer(point, observer, "diagnostics")
            return numbers and [[numbers.get(name) for name in names]]

        policy = self.truth.get("policy")
        labels = tidied([name.removeprefix(prefix) for name in names])
        rows = [
            Row(labels[i], palette.series(i), 1 if name == policy else None)
            for i, name in enumerate(names)
        ]
        title, minor = prefix.strip().capitalize(), bool(prefix) or kind == "number"
        title = title or ("Diagnostics" if minor else "Hypotheses")
        hint = "as the observer weighs them" if kind == "chance" else "the observer's own figures"
        return Topic(title, hint, kind, rows, self._course(read, len(rows)), minor)


def other_than(header: Header, player: int) -> str:
    """Name the player whom an attribution is about, where only one can be meant."""
    others = [name for seat, name in enumerate(header.players) if seat != player]
    return others[0] if len(others) == 1 else "another"


def _answer(point: Point, observer: int, name: str) -> Any:
    return point.frame.reports[observer].estimate.get(name)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
