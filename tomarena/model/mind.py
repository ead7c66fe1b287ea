"""What drives an actor."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Floats, Ints, frozen, probabilities
from .checks import number, position, whole

if TYPE_CHECKING:
    from .game import Game
    from .prior import Prior

MAX_LEVEL = 32


@dataclass(frozen=True, kw_only=True, eq=False)
class Mind:
    """One mind. A field left as None plays no part in it.

    Attributes:
        policy: the name of the actor that turns this mind into moves, or a `Policy`.
        desire: feature weights, as a vector or by name. They add to those of the goal. With
            neither a desire nor a goal, the mind wants the game's own payoff.
        goal: one of the game's goals, by name or number.
        belief: its opening probabilities of the game's `worlds`, as a vector or by name; or the
            name of the one that it is sure of.
        rationality: the inverse temperature; 1 by default.
        discount: by default the game's.
        level: the depth of its reasoning about others.
        game: the rules as it believes them to be, over the same states and actions.
        others: its prior over the other players' minds.
        peers: the mind in every seat, where a scenario makes them common knowledge.
    """

    policy: Any = "boltzmann"
    desire: Mapping[str, float] | ArrayLike | None = None
    goal: str | int | None = None
    belief: Any = None
    rationality: float | None = None
    discount: float | None = None
    level: int | None = None
    game: "Game | None" = None
    others: "Prior | None" = None
    peers: "Sequence[Mind] | None" = None


def over_worlds(given: Any, worlds: Sequence[str], name: str) -> Floats:
    """Return a probability for each world, from a vector, a table by name, or one world's name."""
    if isinstance(given, str | Mapping):
        named = {given: 1} if isinstance(given, str) else given
        numbered = {position(world, worlds, f"world in {name}:"): p for world, p in named.items()}
        given = [numbered.get(world, 0) for world in range(len(worlds))]
    wanted = f"{name} needs one probability for each of: {', '.join(worlds)}"
    try:
        chances = probabilities(given, name)
    except ValueError as error:
        raise ValueError(f"{error}; {wanted}") from None
    if chances.shape != (len(worlds),):
        raise ValueError(wanted)
    return chances


def _with_checked_beliefs(minds: Sequence[Mind], game: "Game") -> tuple[Mind, ...]:
    """Check each distinct belief once, and turn those given by name into vectors."""
    given = {id(mind.belief): mind.belief for mind in minds if mind.belief is not None}
    if given and not game.worlds:
        raise ValueError(f"{game.name} names no worlds, so a mind cannot have a belief")
    vectors = {key: over_worlds(belief, game.worlds, "belief") for key, belief in given.items()}
    named = {key for key, belief in given.items() if isinstance(belief, str | Mapping)}
    return tuple(
        replace(m, belief=vectors[id(m.belief)].tolist()) if id(m.belief) in named else m
        for m in minds
    )


class Minds(Sequence[Mind]):
    """K minds in one seat of one game, as checked columns with their defaults filled in.

    Attributes:
        desire: (K, d), with the goal's weights included.
        goal: (K,), -1 where there is none.
        rationality, discount, level: (K,).
    """

    def __init__(self, game: "Game", player: int, minds: Sequence[Mind]) -> None:
        self.game, self.player, self._minds = game, player, _with_checked_beliefs(minds, game)
        for mind in minds:
            if not isinstance(mind.policy, str | type) and not hasattr(mind.policy, "probs"):
                raise ValueError(f"policy must be an actor's name or a Policy, not {mind.policy!r}")
            if mind.peers is not None and not _fills_seats(mind.peers, game):
                raise ValueError(
                    "peers must hold a Mind for each seat; a scenario fills it in if it says "
                    "common_knowledge = true"
                )
        self.n_actions = len(game.actions[player])
        goals = [-1 if m.goal is None else position(m.goal, game.goals, "goal") for m in minds]
        self.goal: Ints = frozen(np.array(goals))
        self.desire: Floats = frozen(np.array(list(map(self._desire, minds, goals))))
        self.rationality = self._column("rationality", 1.0, math.inf)
        self.discount = self._column("discount", game.discount, 1)
        levels = [whole(mind.level or 0, "level", 0, MAX_LEVEL) for mind in minds]
        self.level: Ints = frozen(np.array(levels))

    def _desire(self, mind: Mind, goal: int) -> Floats:
        if goal < 0:
            return self.game.weights(self.game.payoff if mind.desire is None else mind.desire)
        tastes = self.game.weights({} if mind.desire is None else mind.desire)
        return tastes + self.game.goal_desire(goal, self.player)

    def _column(self, field: str, default: float, high: float) -> Floats:
        given = [getattr(mind, field) for mind in self._minds]
        return frozen(
            np.array([default if v is None else number(v, field, 0, high) for v in given])
        )

    def summary(self, row: int) -> dict[str, Any]:
        """Return the fields that one mind sets, JSON-ready, as records keep the truth."""
        mind = self._minds[row]
        policy = mind.policy if isinstance(mind.policy, str) else type(mind.policy).__name__
        fields = {"policy": policy}
        for name in ("desire", "rationality", "discount", "goal", "level"):
            if getattr(mind, name) is not None:
                fields[name] = getattr(self, name)[row].tolist()
        if mind.belief is not None:
            fields["belief"] = probabilities(mind.belief, "belief").tolist()
        return fields

    def __len__(self) -> int:
        return len(self._minds)

    def __getitem__(self, row: Any) -> Any:
        return self._minds[row]


def _fills_seats(peers: object, game: "Game") -> bool:
    listed = peers if isinstance(peers, Sequence) else ()
    return [type(peer) for peer in listed] == [Mind] * len(game.players)
