"""What was seen of an actor, in the form that methods read."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Self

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
        checked = tuple(_episode(mdp, pair, f"episode {i}") for i, pair in enumerate(episodes))
        moves = [states[: len(actions)] * mdp.n_actions + actions for states, actions in checked]
        tally = np.bincount(np.concatenate([np.zeros(0, int), *moves]), minlength=mdp.legal.size)
        return cls(frozen(tally.reshape(mdp.legal.shape).astype(np.float64)), checked)

    def doubts(self, mdp: MDP) -> list[str]:
        """Say where a state cannot follow the move before it, as after a slip in a log."""
        starts = [states[:-1] * mdp.n_actions + a[: len(states) - 1] for states, a in self.episodes]
        if not sum(map(len, starts)):
            return []
        ends = np.concatenate([states[1:] for states, _ in self.episodes])
        (wrong,) = (mdp.transitions[np.concatenate(starts), ends] == 0).nonzero()
        if not len(wrong):
            return []
        bounds = np.cumsum([0, *map(len, starts)])
        episode = bounds.searchsorted(wrong[0], "right") - 1
        return [
            f"{len(wrong)} of {len(ends)} steps lead where the transitions do not allow, the first "
            f"in episode {episode}, step {wrong[0] - bounds[episode]}; check the states and actions"
        ]


def _episode(mdp: MDP, pair: Any, name: str) -> Episode:
    try:
        states, actions = pair
    except (TypeError, ValueError):
        raise ValueError(
            f"{name} must be a pair (states, actions); put a single episode in a list"
        ) from None
    states = _indices(states, mdp.n_states, name, "state")
    actions = _indices(actions, mdp.n_actions, name, "action")
    if len(states) - len(actions) not in (0, 1):
        raise ValueError(
            f"{name} has {len(states)} states for {len(actions)} actions; it needs as many, or "
            "one more"
        )
    legal = mdp.legal[states[: len(actions)], actions]
    if not legal.all():
        (step,) = first(~legal)
        raise ValueError(f"{name}, step {step}: {illegal_move(mdp, states[step], actions[step])}")
    return states, actions


def illegal_move(mdp: MDP, state: int, action: int) -> str:
    """Say why a move that is in range cannot be made."""
    reason = ", which is terminal" if mdp.terminal[state] else ""
    return f"action {action} is illegal in state {state}{reason}"


def _indices(values: ArrayLike, count: int, episode: str, noun: str) -> Ints:
    array = finite(values, f"{episode}: {noun}s")
    if array.ndim != 1:
        raise ValueError(f"{episode}: {noun}s must be a flat list, not of shape {array.shape}")
    wrong = (array < 0) | (array >= count) | (array != np.floor(array))
    if wrong.any():
        (step,) = first(wrong)
        raise ValueError(
            f"{episode}, step {step}: {noun} {array[step]:g} must be a whole number from 0 to "
            f"{count - 1}"
        )
    return frozen(array.astype(np.int64))
