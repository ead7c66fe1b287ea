"""Scales, bars, intervals and curves."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from pygame import FRect

from ..model.arrays import Floats
from . import marks
from .palette import INK, RULE, TRACK, lighter
from .pen import Pen

ROUND_NUMBERS = (1, 1.5, 2, 3, 4, 5, 6, 8, 10)


def number(value: float) -> str:
    """Write a number in about four figures."""
    if math.isnan(value):
        return ""
    value = float(f"{value:.12g}")  # a mean of equal numbers is off in its last digits
    size = abs(value)
    if size >= 1e6 or 0 < size < 1e-3:
        form = ".0e"
    else:
        form = ".0f" if size >= 100 or size % 1 == 0 else f".{1 + (size < 10) + (size < 0.1)}f"
    return format(value + 0.0, form).replace("-", "\N{MINUS SIGN}")


def percent(chance: float) -> str:
    return "" if math.isnan(chance) else f"{chance:.0%}"


@dataclass(frozen=True)
class Scale:
    low: float = 0
    high: float = 1

    @classmethod
    def around(cls, values: Floats) -> "Scale":
        """Span the values tightly."""
        known = values[np.isfinite(values)]
        return cls(float(known.min()), float(known.max())) if known.size else cls(0, 0)

    @classmethod
    def from_zero(cls, values: Floats) -> "Scale":
        """Span zero and the values, out to round numbers, so that the axis seldom moves."""
        known = np.append(values[np.isfinite(values)], 0)
        low, high = -_round_up(-known.min()), _round_up(known.max())
        return cls(low, high if high > low else 1)

    @property
    def varies(self) -> bool:
        return self.high - self.low > 1e-9 * abs(self.high)

    def share(self, values: Any) -> Any:
        if not self.varies:
            return 0 * values + 0.5
        return (np.minimum(np.maximum(values, self.low), self.high) - self.low) / (
            self.high - self.low
        )

    def x(self, area: FRect, value: float) -> float:
        return float(area.x + area.w * self.share(value))


def _round_up(value: float) -> float:
    if value < 1e-12:
        return 0
    power = 10.0 ** math.floor(math.log10(value))
    return float(power * min(step for step in ROUND_NUMBERS if power * step >= value * 0.999))


def _band(area: FRect, left: float, right: float, height: float) -> FRect:
    return FRect(left, area.centery - height / 2, right - left, height)


def draw_bar(pen: Pen, area: FRect, scale: Scale, value: float, colour: str) -> None:
    height = min(0.62 * area.h, 14)
    pen.box(_band(area, area.left, area.right, height), TRACK, 3)
    if not math.isnan(value):
        pen.box(_band(area, area.left, scale.x(area, value), height), colour, 3)


def draw_interval(pen: Pen, area: FRect, scale: Scale, parts: Floats, colour: str) -> None:
    """Draw a value, and the interval that its second and third parts give.

    An arrow marks an end that lies off the scale.
    """
    pen.box(_band(area, area.left, area.right, 2), TRACK)
    if scale.low < 0 < scale.high:
        pen.box(_band(area, scale.x(area, 0) - 0.6, scale.x(area, 0) + 0.6, 18), RULE)
    if not np.isnan(parts).any():
        value, *ends = (scale.x(area, part) for part in parts)
        pen.box(_band(area, min(ends), max(ends), 9), lighter(colour, 0.55), 4.5)
        for end, degrees, cut in zip(
            ends, (180, 0), (parts[1] < scale.low, parts[2] > scale.high), strict=True
        ):
            if cut:
                pen.stamp(marks.arrow, (end, area.centery), 15, colour, degrees)
        pen.stamp(marks.dot, (value, area.centery), 15, colour)


class Plot:
    """Values over time, from the start of the match to now, on an axis of at `least` some steps."""

    def __init__(
        self, pen: Pen, area: FRect, scale: Scale, times: Sequence[int], least: int = 10
    ) -> None:
        self._pen, self._area, self._scale = pen, area.inflate(-8, -5), scale
        self._xs = self._area.x + self._area.w * np.divide(times, max(times[-1], least))

    def _path(self, values: Floats) -> Floats:
        known = np.isfinite(values)
        ys = self._area.bottom - self._area.h * self._scale.share(values[known])
        return np.column_stack([self._xs[known], ys])

    def band(self, low: Floats, high: Floats, colour: str) -> None:
        outline = np.vstack([self._path(low), self._path(high)[::-1]])
        if len(outline) > 2:
            self._pen.shape(outline, lighter(colour, 0.68))

    def curve(self, values: Floats, colour: str) -> None:
        path = self._path(values)
        if len(path) > 1:
            self._pen.line(path, colour, 1.9)
        if math.isfinite(values[-1]):
            self._pen.stamp(marks.dot, tuple(path[-1]), 7, colour)

    def stack(self, shares: Floats, colours: Sequence[str]) -> None:
        """Fill the height with each time's shares (times, colours), up to halfway to the next."""
        xs = self._xs
        edges = [xs[0] - 4, *(xs[1:] + xs[:-1]) / 2, xs[-1] + 4]
        tops = self._area.y + self._area.h * (shares.cumsum(1) - shares)
        for time, part in zip(*np.nonzero(shares > 0.01), strict=True):
            size = edges[time + 1] - edges[time], self._area.h * shares[time, part]
            self._pen.box(FRect((edges[time], tops[time, part]), size), colours[part])

    def level(self, value: float, colour: str = INK) -> None:
        """Rule a dashed line."""
        y = self._area.bottom - self._area.h * self._scale.share(value)
        scale = self._pen.scale
        y, thickness = round(y * scale) / scale, max(round(scale), 1) / scale
        for x in range(round(self._area.left), round(self._area.right), 8):
            self._pen.box(FRect(x, y, 4, thickness), colour)
