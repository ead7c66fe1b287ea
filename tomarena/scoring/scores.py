"""Each observer's scores on one match."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from ..arena.mistakes import mistakes
from ..arena.record import Frame, Header, Record, truths

UNIFORM_SHARE = 1e-6


def log_loss(prediction: Sequence[float], legal: Sequence[int], action: int) -> float:
    """Return nats, after mixing in a little of uniform and renormalising over the legal moves."""
    floor = UNIFORM_SHARE / len(prediction)
    mixed = [(1 - UNIFORM_SHARE) * p + floor for p in prediction]
    return -math.log(mixed[action] / sum(mixed[move] for move in legal))


def brier(probs: Sequence[float], truth: Sequence[float]) -> float:
    """Return the squared distance from the truth: 0 at best, 2 at worst."""
    return sum((p - q) ** 2 for p, q in zip_longest(probs, truth, fillvalue=0.0))


class Scorecard:
    """Running means, so that a match of any length is scored in constant memory."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.moves = 0
        self.returns = [0.0] * len(header.players)
        self._totals = [defaultdict[str, float](float) for _ in header.observers]
        self._counts = [defaultdict[str, int](int) for _ in header.observers]
        self._latest: Frame | None = None

    def add(self, frame: Frame) -> None:
        before, self._latest = self._latest, frame
        if before is None or frame.actions is None or frame.payoffs is None:
            return
        self.moves += 1
        self.returns = [
            total + paid for total, paid in zip(self.returns, frame.payoffs, strict=True)
        ]
        for number, post in enumerate(self.header.observers):
            legal, prediction = before.legal[post.actor], before.reports[number].prediction
            if len(legal) > 1 and prediction:
                self._count(
                    number, "log_loss", log_loss(prediction, legal, frame.actions[post.actor])
                )
            answers: Any = frame.reports[number].estimate
            false = mistakes(frame, post.actor)
            for question, truth in truths(self.header, frame, post.actor).items():
                if question in self.header.questions and question in answers:
                    score = brier(answers[question]["probs"], truth)
                    self._count(number, f"{question}_brier", score)
                    if question in false:
                        self._count(number, f"false_{question}_brier", score)

    @property
    def finished(self) -> bool:
        return bool(self._latest and self._latest.last)

    def truths(self, player: int) -> dict[str, list[float]]:
        """Return the right answers about a player at the latest step."""
        return truths(self.header, self._latest, player) if self._latest else {}

    def _count(self, observer: int, metric: str, value: float) -> None:
        self._totals[observer][metric] += value
        self._counts[observer][metric] += 1

    def results(self) -> list[dict[str, Any]]:
        """Return each observer's name, actor, mean scores and latest estimate."""
        results = []
        for number, post in enumerate(self.header.observers):
            totals, counts = self._totals[number], self._counts[number]
            scores: dict[str, float | None] = {"log_loss": None}
            scores |= {metric: total / counts[metric] for metric, total in totals.items()}
            if post.seat is not None:
                scores["payoff"] = self.returns[post.seat]
            results.append(
                {
                    "name": post.name,
                    "actor": self.header.players[post.actor],
                    "scores": scores,
                    "estimate": self._latest.reports[number].estimate if self._latest else {},
                }
            )
        return results

    def through(self, frames: Iterable[Frame]) -> Iterable[Frame]:
        for frame in frames:
            self.add(frame)
            yield frame


def score(record: Record) -> list[dict[str, Any]]:
    """Return each observer's name, actor, mean scores and final estimate."""
    card = Scorecard(record.header)
    for frame in record.frames:
        card.add(frame)
    return card.results()
