"""What one viewpoint shows of play. Observers and policies learn of a match only through these."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import Bools, Floats, frozen
from .checks import Hidden
from .game import HIDDEN, Game, State


@dataclass(frozen=True, eq=False)
class View:
    """One moment, as seen from a viewpoint on one actor.

    Attributes:
        percept: the state's row, with `HIDDEN` in the columns that cannot be seen.
        legal: the actor's legal moves; all true where they depend on something hidden.
        own_legal: the viewer's own legal moves, if it has a seat.
        noisy: whether the percept's numbers may be wrong.
    """

    game: Game
    percept: State
    legal: Bools
    own_legal: Bools | None = None
    noisy: bool = False

    @property
    def row(self) -> State:
        """The whole state, as a tuple of integers."""
        if HIDDEN in self.percept:
            raise Hidden("part of the state is hidden from this viewpoint; read view.percept")
        if self.noisy:
            raise Hidden("this sensor is noisy, so the state is not known; read view.percept")
        return self.percept

    @property
    def state(self) -> Any:
        """The whole state: a tuple of integers or, in an MDP, one integer."""
        return self.game.present(self.row)

    @cached_property
    def forced(self) -> bool:
        """Whether the actor has no choice, so that its move says nothing of its mind."""
        return int(np.count_nonzero(self.legal)) == 1

    @cached_property
    def index(self) -> int:
        """The state's row in the game's tables."""
        return int(self.game.tables.index([self.row])[0])

    @property
    def vector(self) -> NDArray[np.float32]:
        """The percept as flat floats, for networks."""
        return self.game.vector(self.percept)


class Step(NamedTuple):
    """One move of the game, as seen from a viewpoint on one actor.

    Attributes:
        seen: each player's action, or `HIDDEN`.
        actor: the number of the player whom the viewpoint is on.
        truncated: the episode was cut short, so the actor still expected a future.
    """

    before: View
    after: View
    seen: tuple[int, ...]
    actor: int
    terminated: bool = False
    truncated: bool = False

    @property
    def action(self) -> int:
        """The actor's action."""
        if (action := self.seen[self.actor]) == HIDDEN:
            raise Hidden("this viewpoint does not show the actor's actions, only views")
        return action

    @property
    def joint(self) -> tuple[int, ...]:
        """Every player's action, in seat order."""
        if HIDDEN in self.seen:
            raise Hidden("this viewpoint does not show every player's action; read step.seen")
        return self.seen

    @property
    def actions(self) -> dict[str, int]:
        """Every player's action, by name."""
        return dict(zip(self.before.game.players, self.joint, strict=True))

    def features(self, player: int | None = None) -> Floats:
        """Work out a player's features (by default the actor's) from what was seen."""
        rows = (np.array([row]) for row in (self.before.row, self.joint, self.after.row))
        before, joint, after = rows
        seat = self.actor if player is None else player
        return frozen(np.array(self.before.game.measure(before, joint, after, seat)[0], float))


class Percept(NamedTuple):
    """What a policy is told: its view now, and the step that led there (None as episodes open)."""

    view: View
    step: Step | None = None
