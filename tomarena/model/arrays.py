"""Array types, and the checks that users' arrays go through."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]
AnyArray = TypeVar("AnyArray", bound=NDArray[Any])

# Loose enough for probabilities that were computed in float32.
SUM_TOLERANCE = 1e-5


def frozen(array: AnyArray) -> AnyArray:
    """Make an array read-only, so that it can be shared with plug-ins."""
    array.flags.writeable = False
    return array


def first(mask: ArrayLike) -> list[int]:
    """Return the position of the first true entry, for an error message."""
    return [int(i) for i in np.argwhere(mask)[0]]


def finite(values: ArrayLike, name: str) -> Floats:
    """Return a float copy of `values`, or say where it holds something else."""
    try:
        array = np.array(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be a rectangular array of numbers ({error})") from None
    if not np.isfinite(array).all():
        where = first(~np.isfinite(array))
        found = None if values is None else array[tuple(where)]
        raise ValueError(f"{name}{where or ''} is {found}; it must be a finite number")
    return array


def probabilities(values: ArrayLike, name: str) -> Floats:
    """Return `values` as distributions along the last axis, or say why they are not."""
    array = finite(values, name)
    if array.ndim == 0 or array.size == 0:
        raise ValueError(f"{name} must be a list of probabilities, not {values!r}")
    if array.min() < 0:
        where = first(array < 0)
        raise ValueError(f"{name}{where} is {array[tuple(where)]:g}; it cannot be negative")
    totals = array.sum(-1, keepdims=True)
    wrong = abs(totals - 1) > SUM_TOLERANCE
    if wrong.any():
        where = first(wrong)
        raise ValueError(f"{name}{where[:-1] or ''} must sum to 1, not {totals[tuple(where)]:g}")
    array /= totals
    return array


def softmax(scores: Floats) -> Floats:
    """Normalise log-weights along the last axis; several times faster than SciPy's on few items."""
    weights: Floats = np.exp(scores - scores.max(-1, keepdims=True))
    weights /= weights.sum(-1, keepdims=True)
    return weights


def restrict(probs: Floats, legal: Bools) -> Floats:
    """Renormalise rows over the legal moves; a row with no weight on any becomes uniform."""
    kept = probs * legal
    totals = kept.sum(-1, keepdims=True)
    if not totals.all():
        kept = np.where(totals > 0, kept, legal)
        totals = kept.sum(-1, keepdims=True)
    return np.asarray(kept / totals)
