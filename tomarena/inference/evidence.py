"""What was seen of an actor, in the form that methods read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats, Ints, finite, first, frozen
from ..model.mdp import MDP

Episode = tuple[Ints, Ints]


@dataclass(frozen=True, eq=False)
class Evidence:
    """Recorded play in one MDP.

    Attributes:
        counts: (S, A), how often each action was taken in each state.
        episodes: (states, actions) pairs; `states` keeps the final state if it was given.
    """

    counts: Floats
    episodes: tuple[Episode, ...] = ()

    @classmethod
    def from_episodes(cls, mdp: MDP, episodes: Iterable[Any]) -> Self:
        """Check and count a list of (states, actions), with or without the final state."""
        if not isinstance(episodes, Iterable):
            raise ValueError(f"episodes must be a list of (states, actions), not {episodes!r}")
        pairs = [_pair(pair, number) for number, pair in enumerate(episodes)]
        states = _Run.of([pair[0] for pair in pairs], mdp.n_states, "state")
        actions = _Run.of([pair[1] for pair in pairs], mdp.n_actions, "action")
        acted = states.values[actions.positions_in(states)]
        moves = acted * mdp.n_actions + actions.values
        if not (legal := mdp.legal.take(moves)).all():
            (at,) = first(~legal)
            reason = illegal_move(mdp, acted[at], actions.values[at])
            raise ValueError(f"{actions.place(at)}: {reason}")
        tally = np.bincount(moves, minlength=mdp.legal.size).reshape(mdp.legal.shape)
        checked = tuple(zip(states.parts(), actions.parts(), strict=True))
        return cls(frozen(tally.astype(np.float64)), checked)

    def doubts(self, mdp: MDP) -> list[str]:
        """Say where a state cannot follow the move before it, as after a slip in a log."""
        states, actions = (_Run.joined([pair[side] for pair in self.episodes]) for side in (0, 1))
        before = actions.positions_in(states)
        (steps,) = (before + 1 < states.bounds[1:].repeat(np.diff(actions.bounds))).nonzero()
        if not len(steps):
            return []
        rows = states.values[before[steps]] * mdp.n_actions + actions.values[steps]
        wrong = steps[mdp.transitions[rows, states.values[before[steps] + 1]] == 0]
        if not len(wrong):
            return []
        return [
            f"{len(wrong)} of {len(steps)} steps lead where the transitions do not allow, the "
            f"first in {actions.place(wrong[0])}; check the states and actions"
        ]


class _Run(NamedTuple):
    """All episodes' states, or actions, end to end; checked one by one, they cost half a fit."""

    values: Ints
    bounds: Ints

    @classmethod
    def joined(cls, parts: Sequence[Any]) -> "_Run":
        values = np.concatenate([np.zeros(0, np.int64), *parts])
        return cls(values, np.cumsum([0, *map(len, parts)]))

    @classmethod
    def of(cls, parts: Sequence[Any], count: int, noun: str) -> "_Run":
        try:
            run = cls.joined(parts)
        except (TypeError, ValueError):
            run = None
        if run is None or run.values.dtype.kind not in "iuf" or not np.isfinite(run.values).all():
            run = cls.joined([_flat(part, f"episode {i}: {noun}s") for i, part in enumerate(parts)])
        values = run.values
        if not (right := (values >= 0) & (values < count) & (values == np.floor(values))).all():
            (at,) = first(~right)
            raise ValueError(
                f"{run.place(at)}: {noun} {values[at]:g} must be a whole number from 0 to "
                f"{count - 1}"
            )
        return cls(frozen(values.astype(np.int64)), run.bounds)

    def place(self, at: int) -> str:
        episode = self.bounds.searchsorted(at, "right") - 1
        return f"episode {episode}, step {at - self.bounds[episode]}"

    def positions_in(self, other: "_Run") -> Ints:
        """Return where each value's episode and step lie in another run."""
        shifts = (other.bounds - self.bounds)[:-1].repeat(np.diff(self.bounds))
        return np.arange(len(self.values)) + shifts

    def parts(self) -> list[Ints]:
        return [self.values[begin:end] for begin, end in pairwise(self.bounds.tolist())]


def _pair(pair: Any, number: int) -> tuple[Any, Any]:
    try:
        states, actions = pair
    except (TypeError, ValueError):
        raise ValueError(
            f"episode {number} must be a pair (states, actions); put a single episode in a list"
        ) from None
    try:
        spare = len(states) - len(actions)
    except TypeError:
        raise ValueError(
            f"episode {number}: states and actions must each be a flat list; put a single episode "
            "in a list"
        ) from None
    if spare not in (0, 1):
        raise ValueError(
            f"episode {number} has {len(states)} states for {len(actions)} actions; it needs as "
            "many, or one more"
        )
    return states, actions


def _flat(values: ArrayLike, name: str) -> Floats:
    array = finite(values, name)
    if array.ndim != 1:
        raise ValueError(f"{name} must be a flat list, not of shape {array.shape}")
    return array


def illegal_move(mdp: MDP, state: int, action: int) -> str:
    """Say why a move that is in range cannot be made."""
    reason = ", which is terminal" if mdp.terminal[state] else ""
    return f"action {action} is illegal in state {state}{reason}"
