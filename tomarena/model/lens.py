"""An observer's own limits. Observers are told these, so that they can allow for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import reduce
from typing import Any

import numpy as np

from . import rules
from .arrays import Bools, Floats, Ints
from .checks import number, unknown, whole
from .game import HIDDEN, Game, State


@dataclass(frozen=True)
class Lens:
    """What a sensor loses, over and above what the game keeps private.

    Attributes:
        actions: whether others' actions are shown at all.
        blind: rectangles of the board, each (top, left, bottom, right) inclusive. While the actor
            is in one, neither the state nor the move made from it is seen.
        dropout: the chance that a moment is missed in the same way.
        noise: the chance that each number read, of a state or an action, is replaced at random.
    """

    actions: bool = True
    blind: Sequence[Sequence[int]] = ()
    dropout: float = 0.0
    noise: float = 0.0

    def __post_init__(self) -> None:
        if not isinstance(self.actions, bool):
            raise ValueError(f"a sensor's actions must be true or false, not {self.actions!r}")
        number(self.dropout, "a sensor's dropout", 0, 1)
        number(self.noise, "a sensor's noise", 0, 1)
        for box in self.blind if isinstance(self.blind, list | tuple) else [None]:
            if not isinstance(box, list | tuple) or len(box) != 4:
                raise ValueError("blind must list rectangles: [[top, left, bottom, right], ...]")
            whole(box[2], "a blind rectangle's bottom", whole(box[0], "a blind rectangle's top"))
            whole(box[3], "a blind rectangle's right", whole(box[1], "a blind rectangle's left"))

    @classmethod
    def of(cls, given: "Lens | str | Mapping[str, Any]") -> "Lens":
        """Return a lens from "public", "states" (no actions) or a table of its attributes."""
        if isinstance(given, Lens):
            return given
        if isinstance(given, Mapping):
            for key in given:
                if key not in (known := [field.name for field in fields(cls)]):
                    raise unknown("key of a sensor:", key, known)
            return cls(**given)
        if given not in ("public", "states"):
            raise unknown("sensor", given, ("public", "states"))
        return cls(actions=given == "public")

    def check(self, game: Game) -> None:
        """Refuse a blind rectangle that covers none of the game's board."""
        if not self.blind:
            return
        tiles = game.scene(tuple(rules.openings(game)[0][0].tolist())).tiles
        height, width = len(tiles), max(map(len, tiles), default=0)
        for box in self.blind:
            if tiles and (box[0] >= height or box[1] >= width):
                raise ValueError(
                    f"the blind rectangle {list(box)} is off the map, which has rows 0 to "
                    f"{height - 1} and columns 0 to {width - 1}; write [top, left, bottom, right]"
                )

    @property
    def has_gaps(self) -> bool:
        return bool(self.blind or self.dropout)

    @property
    def lossy(self) -> bool:
        """Whether a reading may fail to give the state."""
        return bool(self.has_gaps or self.noise)

    def occluded(self, game: Game, actor: int, states: Ints) -> Bools:
        if not self.blind:
            return np.zeros(len(states), bool)
        places = np.array([_place(game, actor, tuple(row)) for row in states.tolist()])[:, None]
        boxes = np.array(self.blind)
        inside = np.all((boxes[:, :2] <= places) & (places <= boxes[:, 2:]), axis=2)
        return np.asarray(np.any(inside, axis=1))

    def likelihood(
        self, game: Game, reading: State, percepts: Ints, occluded: Bools | Floats
    ) -> Floats:
        """Return the chance of a reading, for each row of what a clear sensor would show.

        `occluded` says whether each row is in a blind spot, or gives the chance that it is.
        """
        read = np.array(reading)
        garbled = self.noise / np.array(game.sizes) + (1 - self.noise) * (percepts == read)
        columns = np.where((percepts == HIDDEN) | (read == HIDDEN), percepts == read, garbled)
        missed = occluded + (1.0 - occluded) * self.dropout
        return np.asarray((1 - missed) * columns.prod(1) + missed * (read == HIDDEN).all())

    def action_likelihood(self, seen: int, n_actions: int) -> Floats:
        """Return the chance of what was read of a move, under each action."""
        if seen == HIDDEN:
            return np.ones(n_actions)
        chances = np.full(n_actions, self.noise / n_actions)
        chances[seen] += 1 - self.noise
        return chances

    def joint_likelihood(self, seen: Sequence[int], n_actions: Sequence[int]) -> Floats:
        """Return the chance of what was read of all players' moves, under each joint action."""
        each = map(self.action_likelihood, seen, n_actions)
        return np.asarray(reduce(np.multiply.outer, each)).ravel()


def _place(game: Game, actor: int, state: State) -> tuple[int, int]:
    if place := game.scene(state).place(actor):
        return place
    raise ValueError(f"{game.name} puts {game.players[actor]} on no board; use dropout, not blind")


CLEAR = Lens()
