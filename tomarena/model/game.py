"""The rules of a game, written once; tables, simulators and environments derive from them."""

import copy
import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .arrays import Bools, Floats, Ints, finite
from .checks import TooLarge, number, position, whole
from .distributions import Normal
from .prior import DESIRE_SPREAD, Prior
from .scene import Scene
from .tables import MAX_STATES, Tables, too_large

State = tuple[int, ...]

HIDDEN = -1
MAX_ONE_HOT = 1024


class Game(ABC):
    """Rules as pure functions over batches: `states` is (N, columns) and `actions` (N, players).

    All players move at once; in a turn-based game, give the waiting ones a single legal move.

    Attributes:
        actions: the names of each player's actions.
        features: the names of the reward features.
        sizes: column j of a state lies in range(sizes[j]).
        payoff: the weights that environments pay, by feature name.
        goals: the names of the goals that an actor may have; see `goal_desire`.
        worlds: the names of what an actor may believe, such as where a prize is; see `world`.
        max_steps: where an episode is cut short, unless a scenario says otherwise.
        private_moves: whether each player's move is hidden from everyone else.
        numeraire: the feature, such as money, that other weights are reported relative to.
        caveats: by feature, what a reader of its fitted weight must know.
    """

    actions: Sequence[Sequence[str]]
    features: Sequence[str]
    sizes: Sequence[int]
    payoff: Mapping[str, float] = {}
    goals: Sequence[str] = ()
    worlds: Sequence[str] = ()
    discount: float = 0.95
    max_steps: int = 100
    private_moves: bool = False
    numeraire: str | None = None
    caveats: Mapping[str, str] = {}

    @abstractmethod
    def start(self) -> tuple[ArrayLike, ArrayLike]:
        """Return the opening states (N, columns) and their chances (N,)."""

    @abstractmethod
    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        """Return the next states (N, outcomes, columns) and their chances (N, outcomes)."""

    @abstractmethod
    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        """Return the player's features (N, d) for each step from `states` to `after`."""

    def legal(self, states: Ints, player: int) -> Bools:
        """Return which of the player's actions are allowed, (N, actions)."""
        return np.ones((len(states), len(self.actions[player])), bool)

    def terminal(self, states: Ints) -> Bools:
        return np.zeros(len(states), bool)

    def percepts(self, states: Ints, player: int | None) -> Ints:
        """Return the states with `HIDDEN` wherever the player (None: a spectator) cannot see."""
        return states

    def scene(self, state: State) -> Scene:
        return Scene(caption=f"state {self.present(state)}")

    def goal_desire(self, goal: int, player: int) -> Floats:
        """Return the feature weights of an actor who pursues the goal."""
        raise ValueError(f"{self.name} lists goals but does not define goal_desire")

    def world(self, states: Ints) -> Ints:
        """Return which of `worlds` holds in each state."""
        raise ValueError(f"{self.name} lists worlds but does not define world")

    def prior(self, player: int) -> Prior:
        """Return what observers assume about the player when a scenario does not say."""
        if self.goals:
            return Prior(policy="boltzmann", goal="any")
        return Prior(policy="soft", desire=Normal(0, DESIRE_SPREAD))

    def states(self) -> Ints:
        """List the states to tabulate. Override this where few combinations of columns occur."""
        if (count := math.prod(self.sizes)) > MAX_STATES:
            raise too_large(self, f"{count:,} states (the limit is {MAX_STATES:,})")
        return np.indices(self.sizes).reshape(len(self.sizes), -1).T

    def present(self, state: State) -> Any:
        """Return a state as observers get it."""
        return state

    def discounted(self, discount: float) -> "Game":
        """Return the same game with another discount."""
        twin = copy.copy(self)
        twin.discount = discount
        return twin

    # The rest is derived.

    @property
    def name(self) -> str:
        return type(self).__name__

    @cached_property
    def players(self) -> tuple[str, ...]:
        return tuple(f"player_{i}" for i in range(len(self.actions)))

    @property
    def fully_observed(self) -> bool:
        return type(self).percepts is Game.percepts

    @cached_property
    def tables(self) -> Tables:
        """The game as sparse arrays; raises `TooLarge` where it cannot be enumerated."""
        return Tables(self)

    @cached_property
    def refusal(self) -> str | None:
        """Why the game has no tables, or None if it has; this does not build them."""
        try:
            Tables.states_within_limits(self)
        except TooLarge as error:
            return str(error)
        return None

    def seat(self, player: str | int) -> int:
        """Return the number of a player given by name or number."""
        return position(player, self.players, "player")

    def state(self, given: Any) -> State:
        """Return a state that a user typed as a checked tuple."""
        row = np.atleast_1d(np.asarray(given, object)).tolist()
        if len(row) != len(self.sizes):
            raise ValueError(f"a state of {self.name} has {len(self.sizes)} numbers, not {given!r}")
        name = "a state" if len(row) == 1 else f"each column of the state {given!r}"
        return tuple(whole(v, name, 0, size - 1) for v, size in zip(row, self.sizes, strict=True))

    def weights(self, desire: Mapping[str, float] | ArrayLike) -> Floats:
        """Return a desire as a vector; features that a mapping leaves out weigh 0."""
        if isinstance(desire, Mapping):
            weights = np.zeros(len(self.features))
            for name, value in desire.items():
                weights[position(name, self.features, "feature")] = number(value, f"desire {name}")
            return weights
        weights = finite(desire, "desire")
        if weights.shape != (len(self.features),):
            raise ValueError(f"a desire needs one weight for each of: {', '.join(self.features)}")
        return weights

    @cached_property
    def vector_size(self) -> int:
        return sum(size if size <= MAX_ONE_HOT else 1 for size in self.sizes)

    def vector(self, percept: State) -> NDArray[np.float32]:
        """Encode a percept in [0, 1]: each column one-hot (scaled, if wide), and 0 where hidden."""
        vector = np.zeros(self.vector_size, np.float32)
        offset = 0
        for value, size in zip(percept, self.sizes, strict=True):
            if size > MAX_ONE_HOT:
                vector[offset] = (value + 1) / size
                offset += 1
            else:
                vector[offset + max(value, 0)] = value != HIDDEN
                offset += size
        return vector

    def __getstate__(self) -> dict[str, Any]:
        return {key: value for key, value in vars(self).items() if key != "tables"}
