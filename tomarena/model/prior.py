"""Distributions over minds."""

import dataclasses
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats
from .checks import TooLarge, unknown
from .distributions import Choice, Distribution, Normal
from .estimate import Gaussian
from .mind import Mind, Minds, over_worlds

if TYPE_CHECKING:
    from .game import Game

DESIRE_SPREAD = 3.0
MAX_SUPPORT = 100_000
FIELDS = tuple(field.name for field in dataclasses.fields(Mind))

Kind = dict[str, Any]


class Prior:
    """A mixture of kinds of mind. Within a kind, the fields are independent.

    Each field of `Mind` takes a value or a distribution. A `desire` may also hold one for each
    feature, and `goal="any"` picks evenly among the game's goals:

        Prior(policy="soft", desire={"mud": Normal(-1, 1)}, rationality=Choice([1, 2, 4]))
    """

    def __init__(self, **fields: Any) -> None:
        for name in fields:
            if name not in FIELDS:
                raise unknown("field of a mind", name, FIELDS)
        self.kinds = Choice([fields])

    @classmethod
    def mixture(cls, parts: Iterable["Prior | Mind"], probs: ArrayLike | None = None) -> "Prior":
        """Mix priors, or list minds one by one."""
        mixed = Choice((p if isinstance(p, Prior) else cls(**vars(p)) for p in parts), probs)
        shares = zip(mixed.options, mixed.probs, strict=True)
        prior = cls()
        prior.kinds = Choice(
            (kind for part in mixed.options for kind in part.kinds.options),
            np.concatenate([part.kinds.probs * share for part, share in shares]),
        )
        return prior

    def overridden(self, fields: Kind) -> "Prior":
        """Return this prior with some fields replaced in every kind."""
        return Prior.mixture((Prior(**k | fields) for k in self.kinds.options), self.kinds.probs)

    def on(self, game: "Game", player: int) -> "Prior":
        """Spell out what depends on the game, and check the prior against it."""
        kinds = [_spelt_out(kind, game) for kind in self.kinds.options]
        for kind in kinds:
            # Each option once, and the far ends of each range.
            tried = [
                leaf.options if isinstance(leaf, Choice) else leaf.at(np.array([-8.0, 8.0]))
                for leaf in _leaves(kind)
            ]
            rounds = range(max(map(len, tried), default=1))
            minds = [_mind(kind, [values[i % len(values)] for values in tried]) for i in rounds]
            Minds(game, player, minds)
        return Prior.mixture((Prior(**kind) for kind in kinds), self.kinds.probs)

    @property
    def finite(self) -> bool:
        return all(isinstance(leaf, Choice) for k in self.kinds.options for leaf in _leaves(k))

    @property
    def size(self) -> float:
        """The number of minds; infinite unless every field is fixed or a choice."""
        if not self.finite:
            return math.inf
        return sum(math.prod(len(c.options) for c in _leaves(k)) for k in self.kinds.options)

    @property
    def policies(self) -> list[Any]:
        given = [kind.get("policy", Mind.policy) for kind in self.kinds.options]
        return [p for g in given for p in (g.options if isinstance(g, Choice) else [g])]

    def support(self) -> tuple[list[Mind], Floats]:
        """Return every mind of a finite prior, with its probability."""
        if self.size > MAX_SUPPORT:
            raise TooLarge(
                f"the prior holds {self.size:,} minds, and at most {MAX_SUPPORT:,} can be listed; "
                "use the smc observer"
            )
        minds, probs = [], []
        for kind, share in zip(self.kinds.options, self.kinds.probs, strict=True):
            choices = list(_leaves(kind))
            minds += [_mind(kind, values) for values in product(*(c.options for c in choices))]
            probs += [share * math.prod(p) for p in product(*(c.probs for c in choices))]
        return [m for m, p in zip(minds, probs, strict=True) if p], np.array([*filter(None, probs)])

    @property
    def dimension(self) -> int:
        """How many standard normal numbers make one mind."""
        counts = [len(list(_leaves(kind))) for kind in self.kinds.options]
        return max(counts) + (len(counts) > 1)

    def at(self, normals: Floats) -> list[Mind]:
        """Turn rows of standard normal numbers (K, dimension) into minds drawn from the prior."""
        which = Choice(range(len(self.kinds.options)), self.kinds.probs)
        picked = np.array(which.at(normals[:, -1] if self.dimension else np.zeros(len(normals))))
        minds: dict[int, Mind] = {}
        for number in np.unique(picked):
            kind, rows = self.kinds.options[number], np.flatnonzero(picked == number)
            columns = [leaf.at(normals[rows, j]) for j, leaf in enumerate(_leaves(kind))]
            for row, *values in zip(rows, *columns, strict=True):
                minds[row] = _mind(kind, values)
        return [minds[row] for row in range(len(normals))]

    def sample(self, rng: np.random.Generator, n: int = 1) -> list[Mind]:
        return self.at(rng.standard_normal((n, self.dimension)))

    def fixed(self, field: str) -> Any:
        """Return the value that every mind gives a field, or None if they differ or give none."""
        value, *rest = (kind.get(field) for kind in self.kinds.options)
        return None if isinstance(value, Distribution) or any(v != value for v in rest) else value

    def gaussian_desire(self, game: "Game") -> Gaussian | None:
        """Return the desire's distribution, if the minds differ in nothing but normal weights."""
        kind = _spelt_out(self.kinds.options[0], game)
        desire = kind.get("desire")
        if len(self.kinds.options) > 1 or not isinstance(desire, Mapping):
            return None
        if any(kind.get(name) is not None for name in FIELDS if name not in ("policy", "desire")):
            return None
        parts = [desire.get(name, 0.0) for name in game.features]
        if any(isinstance(p, Distribution) and not isinstance(p, Normal) for p in parts):
            return None
        normals = [part if isinstance(part, Normal) else Normal(part, 0) for part in parts]
        return Gaussian([n.mean for n in normals], np.diag([n.std**2 for n in normals]))

    def __repr__(self) -> str:
        return f"Prior({self.kinds})"


def _spelt_out(kind: Kind, game: "Game") -> Kind:
    kind = dict(kind)
    desire = kind.get("desire")
    if isinstance(desire, Distribution) and not (
        isinstance(desire, Choice) and not np.isscalar(desire.options[0])
    ):
        kind["desire"] = dict.fromkeys(game.features, desire)
    elif isinstance(desire, list | tuple) and len(desire) == len(game.features):
        kind["desire"] = dict(zip(game.features, desire, strict=True))
    if isinstance(goal := kind.get("goal"), str) and goal == "any":
        if not game.goals:
            raise ValueError(f"{game.name} has no goals for goal = 'any' to pick from")
        kind["goal"] = Choice(game.goals)
    if "belief" in kind and game.worlds:
        kind["belief"] = _as_vectors(kind["belief"], game.worlds)
    return kind


def _as_vectors(belief: Any, worlds: Sequence[str]) -> Any:
    if isinstance(belief, Choice):
        return Choice((_as_vectors(option, worlds) for option in belief.options), belief.probs)
    named = isinstance(belief, str | Mapping)
    return over_worlds(belief, worlds, "belief").tolist() if named else belief


def _leaves(tree: Any) -> Iterator[Any]:
    if isinstance(tree, Distribution):
        yield tree
    elif isinstance(tree, dict):
        for branch in tree.values():
            yield from _leaves(branch)


def _mind(kind: Kind, values: Sequence[Any]) -> Mind:
    """Fill a kind's distributions with values, in the order of `_leaves`."""
    remaining = iter(values)

    def fill(tree: Any) -> Any:
        if isinstance(tree, dict):
            return {key: fill(branch) for key, branch in tree.items()}
        return next(remaining) if isinstance(tree, Distribution) else tree

    return Mind(**fill(kind))
