"""What an observer is told, and what it answers."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..model.checks import unknown
from ..model.estimate import Estimate
from ..model.game import Game
from ..model.lens import CLEAR, Lens
from ..model.mind import Mind
from ..model.prior import Prior
from ..model.step import Step, View


@dataclass(frozen=True)
class Briefing:
    """All that an observer knows before play.

    Attributes:
        actor: the name of the player to report on.
        prior: the published prior over that player's mind.
        rng: the observer's own random numbers.
        sees_actions: whether every player's actions are shown.
        seat: the name of the observer's own player, if it plays.
        mind: its own mind, if it plays.
        lens: what its sensor loses.
    """

    game: Game
    actor: str
    prior: Prior
    rng: np.random.Generator
    sees_actions: bool = True
    seat: str | None = None
    mind: Mind | None = None
    lens: Lens = CLEAR

    @property
    def player(self) -> int:
        """The actor's number."""
        return self.game.seat(self.actor)

    @property
    def n_actions(self) -> int:
        return len(self.game.actions[self.player])

    @property
    def goals(self) -> Sequence[str]:
        return tuple(self.game.goals)

    @property
    def vector_size(self) -> int:
        return self.game.vector_size

    @property
    def sees_state(self) -> bool:
        return self.game.fully_observed and not self.lens.lossy

    def lacks(self, needs: Collection[str]) -> str | None:
        """Return the first of the needs that is not met, and why, or None."""
        game = self.game
        met: Mapping[str, tuple[object, str]] = {
            "state": (self.sees_state, "the whole state, and part of it is hidden"),
            "actions": (self.sees_actions, "the players' actions, which this viewpoint hides"),
            "goals": (game.goals, f"goals, and {game.name} has none"),
            "finite prior": (self.prior.finite, "a finite prior, and this one is continuous"),
        }
        for need in needs:
            if need == "tables":
                if game.refusal:
                    return f"tables, but {game.refusal}"
            elif need not in met:
                raise unknown("need", need, ["tables", *met])
            elif not met[need][0]:
                return met[need][1]
        return None


class Observer(ABC):
    """Watches one actor. Each match gets a fresh instance, and only `predict` is required.

    The arena calls `start` once and `begin` before each episode. At each move it calls `predict`
    once, then `act` if the observer plays, and then `observe`. It may call `estimate` at any time
    after `begin`.

    Attributes:
        needs: any of "tables", "state", "actions", "goals" and "finite prior". A match that
            lacks one is refused before it starts.
    """

    needs: Collection[str] = ()

    def lacks(self, briefing: Briefing) -> str | None:
        """Complete the sentence "It needs ...", or return None if this match suits the observer."""
        return briefing.lacks(self.needs)

    def start(self, briefing: Briefing) -> None:
        self.briefing = briefing

    def begin(self, game: Game) -> None:  # noqa: B027
        pass

    @abstractmethod
    def predict(self, view: View) -> ArrayLike:
        """Return the probability of each of the actor's actions."""

    def observe(self, step: Step) -> None:  # noqa: B027
        pass

    def estimate(self) -> Estimate | None:
        return None

    def hindsight(self) -> Sequence[Estimate] | None:
        """Return an estimate for each moment of the episode so far, knowing all of it."""
        return None

    def policy(self) -> ArrayLike | None:
        """Return how the actor is expected to play in every state of the tables, (S, A).

        A responder can then plan ahead against it. By default it is the mean of `hypotheses`.
        """
        rivals = self.hypotheses()
        return (
            None
            if rivals is None
            else np.tensordot(np.asarray(rivals[0]), np.asarray(rivals[1]), 1)
        )

    def hypotheses(self) -> tuple[ArrayLike, ArrayLike] | None:
        """Return the chances (K,) of rival accounts of the actor, and their policies (K, S, A).

        A responder can then seek out the states in which they disagree.
        """
        return None

    def act(self, view: View) -> int | str:
        """Choose the observer's own move, if it has a seat. Without this, a responder does."""
        raise NotImplementedError("this observer has no act method; give it a responder")
