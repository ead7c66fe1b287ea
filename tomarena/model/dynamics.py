"""Steps one match by look-up. The rules are asked once for each state and move that comes up."""

import math
from bisect import bisect
from collections.abc import Collection
from itertools import accumulate, compress, pairwise, product
from typing import Any, NamedTuple

import numpy as np

from . import rules
from .arrays import Bools, Floats, frozen
from .game import Game, State

CACHE_LIMIT = 1 << 16
MAX_BATCH = 32

Joint = tuple[int, ...]


class Options(NamedTuple):
    legal: tuple[Bools, ...]
    terminal: bool


class Outcome(NamedTuple):
    state: State
    terminal: bool
    payoffs: tuple[float, ...]
    features: Floats  # (players, d)


class Lottery(NamedTuple):
    outcomes: list[Outcome]
    chances: list[float]
    thresholds: list[float]

    def draw(self, rng: np.random.Generator) -> Outcome:
        return self.outcomes[bisect(self.thresholds, rng.random()) if self.thresholds else 0]


class Dynamics:
    """A game's rules for single states.

    Its memo shows where play has been, so it belongs to whoever runs the match and never to the
    game, which observers are handed.
    """

    def __init__(self, game: Game) -> None:
        self.game = game
        self.openings, chances = rules.openings(game)
        self._thresholds = chances.cumsum()[:-1]
        self._payoff = game.weights(game.payoff)
        self._options: dict[State, Options] = {}
        self._lotteries: dict[tuple[State, Joint], Lottery] = {}
        self._visited: set[State] = set()

    def start(self, rng: np.random.Generator) -> State:
        row = self._thresholds.searchsorted(rng.random(), "right") if len(self._thresholds) else 0
        return tuple(self.openings[row].tolist())

    def options(self, state: State) -> Options:
        return self._options.get(state) or self._learn_options([state])[0]

    def lottery(self, state: State, joint: Joint) -> Lottery:
        """Return what may follow a joint action, which must be legal."""
        return self._lotteries.get((state, joint)) or self._learn_lottery(state, joint)

    def reachable(self, state: State, joint: Joint) -> Collection[State]:
        return {outcome.state for outcome in self.lottery(state, joint).outcomes}

    def _learn_options(self, states: list[State]) -> list[Options]:
        legal, terminal = rules.options(self.game, np.array(states))
        masks = zip(*map(frozen, legal), strict=True)
        found = list(map(Options, masks, terminal.tolist()))
        if len(self._options) > CACHE_LIMIT:
            self._options.clear()
        self._options.update(zip(states, found, strict=True))
        return found

    def _learn_lottery(self, state: State, joint: Joint) -> Lottery:
        game = self.game
        legal, terminal = self.options(state)
        if terminal:
            raise ValueError("the episode is over; reset to start another")
        for player, names, mask, action in zip(
            game.players, game.actions, legal, joint, strict=True
        ):
            if not mask[action]:
                allowed = ", ".join(compress(names, mask))
                raise ValueError(
                    f"{player} cannot play {names[action]} in state {game.present(state)}; "
                    f"legal moves: {allowed}"
                )
        if len(self._lotteries) > CACHE_LIMIT:
            self._lotteries.clear()
            self._visited.clear()
        # A state that comes up twice will come up again, and a batch costs little more than a row.
        moves = [mask.nonzero()[0].tolist() for mask in legal]
        again = state in self._visited and math.prod(map(len, moves)) <= MAX_BATCH
        self._visited.add(state)
        self._learn_lotteries(state, list(product(*moves)) if again else [joint])
        return self._lotteries[state, joint]

    def _learn_lotteries(self, state: State, joints: list[Joint]) -> None:
        found = rules.outcomes(self.game, np.array([state] * len(joints)), np.array(joints))
        after = [tuple(row) for row in found.after.tolist()]
        ends = [options.terminal for options in self._learn_options(after)]
        features = frozen(np.array(found.features)).swapaxes(0, 1)
        payoffs = map(tuple, (features * self._payoff).sum(2).tolist())
        outcomes, chances = (
            list(map(Outcome, after, ends, payoffs, features)),
            found.chances.tolist(),
        )
        bounds = found.source.searchsorted(np.arange(len(joints) + 1)).tolist()
        for joint, (begin, end) in zip(joints, pairwise(bounds), strict=True):
            odds = chances[begin:end]
            lottery = Lottery(outcomes[begin:end], odds, list(accumulate(odds[:-1])))
            self._lotteries[state, joint] = lottery

    def __reduce__(self) -> tuple[Any, ...]:
        return Dynamics, (self.game,)
