"""The product's errors, and the checks that users' names and numbers go through."""

import math
from collections.abc import Iterable, Sequence
from difflib import get_close_matches
from numbers import Integral, Real


class TooLarge(ValueError):
    """The request is past a stated limit."""


class Hidden(ValueError):
    """Someone asked for what their viewpoint does not show."""


def unknown(kind: str, name: object, known: Iterable[str]) -> ValueError:
    """Return the error for a misspelt name, with the nearest right one."""
    names = list(known)
    by_lower = {known_name.lower(): known_name for known_name in names}
    near = get_close_matches(str(name).lower(), by_lower, 1)
    hint = f" Did you mean {by_lower[near[0]]!r}?" if near else ""
    listed = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return ValueError(f"unknown {kind} {name!r}.{hint} Known: {listed or 'none'}")


def position(item: object, names: Sequence[str], kind: str) -> int:
    """Return the number of an item that was given by name or by number."""
    if isinstance(item, str):
        if item not in names:
            raise unknown(kind, item, names)
        return names.index(item)
    if not names:
        raise unknown(kind, item, names)
    return whole(item, kind, 0, len(names) - 1)


def number(value: object, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    """Return a finite number within its bounds, or say what was expected."""
    if isinstance(value, Real) and not isinstance(value, bool):
        result = float(value)
        if low <= result <= high and math.isfinite(result):
            return result
    raise ValueError(f"{name} must be a finite number{_bounds(low, high)}, not {value!r}")


def whole(value: object, name: str, low: float = 0, high: float = math.inf) -> int:
    """Return an integer within its bounds, or say what was expected."""
    value = value.item() if getattr(value, "shape", None) == () else value  # type: ignore[attr-defined]
    if isinstance(value, Integral) and not isinstance(value, bool) and low <= int(value) <= high:
        return int(value)
    raise ValueError(f"{name} must be a whole number{_bounds(low, high)}, not {value!r}")


def _bounds(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""
