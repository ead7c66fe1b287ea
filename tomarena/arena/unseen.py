"""Follows the true states that fit what a user saw of a partially observable game."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from ..model.arrays import Ints
from ..model.checks import TooLarge
from ..model.dynamics import Dynamics
from ..model.game import HIDDEN, State

MAX_FITTING_STATES = 10_000


class Fit(NamedTuple):
    """States that look alike to the observer, so that any of them can stand for the truth.

    Attributes:
        unexplained: whether none was expected, so that they were sought among all the states.
    """

    states: list[State]
    unexplained: bool = False


class Unseen:
    """Matches readings, which are states with `HIDDEN` where a seat or a spectator cannot see."""

    def __init__(self, dynamics: Dynamics, seat: int | None) -> None:
        self._game, self._dynamics, self._seat = dynamics.game, dynamics, seat

    def reading(self, given: Any) -> State:
        row = np.atleast_1d(np.asarray(given, object)).tolist()
        if len(row) != len(self._game.sizes) or HIDDEN not in row:
            return self._game.state(given)
        known = self._game.state([0 if value == HIDDEN else value for value in row])
        return tuple(HIDDEN if v == HIDDEN else k for v, k in zip(row, known, strict=True))

    def alike(self, states: Iterable[State]) -> Fit | None:
        """Return the states, if the observer cannot tell them apart.

        Where an end would not show, the episode is taken to go on.
        """
        options, states = self._dynamics.options, list(states)
        if len(states) > MAX_FITTING_STATES:
            raise TooLarge(f"over {MAX_FITTING_STATES:,} hidden states fit; give more of the state")
        percepts = np.asarray(self._game.percepts(np.array(states), self._seat))
        if (percepts != percepts[0]).any():
            return None
        states = [state for state in states if not options(state).terminal] or states
        seat = self._seat
        if seat is not None and len({options(s).legal[seat].tobytes() for s in states}) > 1:
            return None
        return Fit(states)

    def fit(self, reading: State, expected: Iterable[State]) -> Fit:
        """Return the expected states that give the reading or, failing those, any that do."""
        game, rows = self._game, np.array(list(expected))
        found = self._giving(reading, rows)
        if unexplained := not found:
            corrected = np.where(np.equal(reading, HIDDEN), rows, reading)
            found = self._giving(reading, corrected if game.refusal else game.states())
        if not found:
            example = tuple(np.asarray(game.percepts(rows[:1], self._seat))[0].tolist())
            raise ValueError(
                f"no state of {game.name} looks like {reading} to this observer. Put ta.HIDDEN "
                f"({HIDDEN}) only where it cannot see, as in {example}"
            )
        if (fit := self.alike(found)) is None:
            raise ValueError(
                f"{reading} leaves open what the observer sees, or its legal moves; "
                "give more of the state"
            )
        return Fit(fit.states, unexplained)

    def _giving(self, reading: State, rows: Ints) -> list[State]:
        hidden = np.equal(reading, HIDDEN)
        if not len(rows := rows[((rows == reading) | hidden).all(1)]):
            return []
        unseen = np.asarray(self._game.percepts(rows, self._seat)) == HIDDEN
        # That a column shows, or does not, is itself something seen.
        same = (unseen == hidden).all(1)
        rows = rows[same if same.any() else unseen[:, hidden].all(1)]
        return list(dict.fromkeys(map(tuple, rows.tolist())))
