"""Many copies of a game, stepped together."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import rules
from .arrays import Bools, Floats, Ints, first
from .checks import whole
from .game import Game
from .lookup import Lookup

MAX_COPIES = 100_000_000


class Results(NamedTuple):
    payoffs: Floats  # (copies, players)
    terminated: Bools
    truncated: Bools


class Simulator:
    """Steps `copies` matches at once: by table look-up in a small game, else by the rules.

    A copy whose episode ends starts another at once, so `states` then shows its new start.
    """

    def __init__(
        self, game: Game, copies: int, seed: int = 0, max_steps: int | None = None
    ) -> None:
        self.game, self.copies = game, whole(copies, "copies", 1, MAX_COPIES)
        self._limit = game.max_steps if max_steps is None else whole(max_steps, "max_steps", 1)
        self._rng = np.random.default_rng(whole(seed, "seed"))
        self._n_actions = np.array([len(names) for names in game.actions])
        openings, chances = rules.openings(game)
        live = ~rules.options(game, openings)[1]
        if not live.any():
            raise ValueError(f"every episode of {game.name} is over before it starts")
        self._openings, self._thresholds = openings[live], _thresholds(chances[live])

        self._lookup = Lookup(game) if Lookup.suits(game) else None
        if self._lookup:
            self._openings = game.tables.index(self._openings)
        self.reset()

    def reset(self) -> None:
        self._places = self._starts(self.copies)
        self._steps = np.zeros(self.copies, np.min_scalar_type(self._limit))

    def _starts(self, count: int) -> Ints:
        return self._openings[self._thresholds.searchsorted(self._rng.random(count), "right")]

    @property
    def states(self) -> Ints:
        """Each copy's state, (copies, columns)."""
        return (
            self.game.tables.states.take(self._places, 0) if self._lookup else self._places.copy()
        )

    def legal(self, player: str | int = 0) -> Bools:
        """Return one player's legal moves in each copy, (copies, actions)."""
        seat = self.game.seat(player)
        if self._lookup:
            return self.game.tables.legal[seat].take(self._places, 0)
        return rules.options(self.game, self._places)[0][seat]

    def step(self, actions: ArrayLike) -> Results:
        """Play `actions`, (copies, players) or for one player (copies,); all must be legal."""
        joints = np.asarray(actions)
        joints = joints[:, None] if joints.ndim == 1 else joints
        if joints.shape != (self.copies, len(self._n_actions)) or joints.dtype.kind not in "iu":
            raise ValueError(
                f"actions must be integers of shape ({self.copies}, {len(self._n_actions)}), not "
                f"{joints.dtype} of shape {np.shape(actions)}"
            )
        joints = np.ascontiguousarray(joints, np.int64)
        places, payoffs, terminated = (self._look_up if self._lookup else self._apply)(joints)
        self._steps += 1
        ended = terminated | (self._steps == self._limit)
        (rows,) = ended.nonzero()
        places[rows], self._steps[rows] = self._starts(len(rows)), 0
        self._places = places
        return Results(payoffs, terminated, ended ^ terminated)

    def _look_up(self, joints: Ints) -> tuple[Ints, Floats, Bools]:
        assert self._lookup
        found = self._lookup.step(self._places, joints, self._rng)
        if found is None:
            self._check(joints)
        assert found
        return found

    def _apply(self, joints: Ints) -> tuple[Ints, Floats, Bools]:
        self._check(joints)
        found = rules.outcomes(self.game, self._places, joints)
        # Each copy's chances sum to 1, so copy i's outcomes cover [i, i + 1) of the running sum.
        ends = np.bincount(found.source).cumsum()
        points = np.arange(self.copies) + self._rng.random(self.copies)
        picked = found.chances.cumsum().searchsorted(points).clip(np.append(0, ends[:-1]), ends - 1)
        after = found.after[picked]
        payoffs = np.array(found.features)[:, picked] @ self.game.weights(self.game.payoff)
        return after, payoffs.T, rules.options(self.game, after)[1]

    def _check(self, joints: Ints) -> None:
        for seat, moves in enumerate(joints.T):
            legal = self.legal(seat)
            known = (moves >= 0) & (moves < legal.shape[1])
            if not (allowed := known & legal[np.arange(self.copies), moves * known]).all():
                (copy,) = first(~allowed)
                raise ValueError(
                    f"in copy {copy}, {self.game.players[seat]} cannot play action {moves[copy]}"
                )


def _thresholds(chances: Floats) -> Floats:
    return np.asarray(chances.cumsum()[:-1] / chances.sum())
