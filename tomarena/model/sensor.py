"""The only route from a match to an observer or an actor."""

from collections.abc import Sequence

import numpy as np

from .arrays import frozen
from .dynamics import CACHE_LIMIT, Dynamics, Joint
from .game import HIDDEN, State
from .lens import CLEAR, Lens
from .step import Step, View


class Sensor:
    """Shows one actor's play from a seat or, without one, to a spectator."""

    def __init__(
        self, dynamics: Dynamics, actor: int, seat: int | None = None, lens: Lens = CLEAR
    ) -> None:
        self.game, self.actor, self.seat, self.lens = dynamics.game, actor, seat, lens
        shown = lens.actions and not self.game.private_moves
        self._shown = [shown or player == seat for player in range(len(self.game.players))]
        self.sees_actions = all(self._shown) and not lens.has_gaps
        self._dynamics = dynamics
        # Keyed by percept: if states that look alike had views of their own, identity would tell.
        self._views: dict[State, View] = {}
        self._masks = not self.game.fully_observed

    def begin(self, state: State) -> None:
        """Note the state that an episode opens in."""

    def view(self, state: State) -> View:
        percept = self._percept(state) if self._masks else state
        return self._views.get(percept) or self._first_view(state, percept)

    def _percept(self, state: State) -> State:
        (row,) = np.asarray(self.game.percepts(np.array([state]), self.seat)).tolist()
        pairs = zip(row, state, strict=False)
        if len(row) != len(state) or any(seen not in (value, HIDDEN) for seen, value in pairs):
            raise ValueError(
                f"{self.game.name}.percepts turned {state} into {row}; it may only put HIDDEN in"
            )
        return tuple(row)

    def _first_view(self, state: State, percept: State) -> View:
        legal = self._dynamics.options(state).legal
        # Copies, because the masks are slices of a batch that holds other states' too.
        own = None if self.seat is None else frozen(legal[self.seat].copy())
        knowable = percept == state or self.seat == self.actor
        actors = legal[self.actor].copy() if knowable else np.ones_like(legal[self.actor])
        view = View(self.game, percept, frozen(actors), own)
        if len(self._views) > CACHE_LIMIT:
            self._views.clear()
        # A seat's own moves are part of what it perceives, so they may differ within one percept.
        if percept == state or self.seat is None:
            self._views[percept] = view
        return view

    def _seen(self, joint: Joint) -> Joint:
        return tuple(a if shown else HIDDEN for a, shown in zip(joint, self._shown, strict=True))

    def step(
        self, before: State, joint: Joint, after: State, terminated: bool, truncated: bool
    ) -> Step:
        seen = joint if self.sees_actions else self._seen(joint)
        return Step(self.view(before), self.view(after), seen, self.actor, terminated, truncated)

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_views": {}}


class LossySensor(Sensor):
    """A spectator's sensor with gaps or noise. Each moment is read once, however often viewed."""

    def __init__(
        self, dynamics: Dynamics, actor: int, lens: Lens, rng: np.random.Generator
    ) -> None:
        super().__init__(dynamics, actor, None, lens)
        self._rng = rng
        self._any_move = frozen(np.ones(len(self.game.actions[actor]), bool))

    def begin(self, state: State) -> None:
        occluded = self.lens.occluded(self.game, self.actor, np.array([state]))[0]
        self._missed = occluded or self._rng.random() < self.lens.dropout
        if self._missed:
            self._now = View(self.game, (HIDDEN,) * len(state), self._any_move)
        elif self.lens.noise:
            reading = self._garbled(self._percept(state), self.game.sizes)
            self._now = View(self.game, reading, self._any_move, noisy=True)
        else:
            self._now = super().view(state)

    def _garbled(self, values: Sequence[int], sizes: Sequence[int]) -> tuple[int, ...]:
        kept = (self._rng.random(len(values)) >= self.lens.noise) | np.equal(values, HIDDEN)
        return tuple(np.where(kept, values, self._rng.integers(sizes)).tolist())

    def view(self, state: State) -> View:
        return self._now

    def step(
        self, before: State, joint: Joint, after: State, terminated: bool, truncated: bool
    ) -> Step:
        shown = (HIDDEN,) * len(joint) if self._missed else self._seen(joint)
        seen, earlier = self._garbled(shown, [len(names) for names in self.game.actions]), self._now
        self.begin(after)
        return Step(earlier, self._now, seen, self.actor, terminated, truncated)


def spectator(dynamics: Dynamics, actor: int, lens: Lens, rng: np.random.Generator) -> Sensor:
    return (
        LossySensor(dynamics, actor, lens, rng)
        if lens.lossy
        else Sensor(dynamics, actor, None, lens)
    )
