"""The only route from a match to an observer or an actor."""

import numpy as np

from ..model.arrays import frozen
from ..model.checks import unknown
from ..model.dynamics import CACHE_LIMIT, Dynamics, Joint
from ..model.game import HIDDEN, State
from ..model.step import Step, View

SENSORS = ("public", "states")


class Sensor:
    """Shows one actor's play from a seat or, without one, to a spectator.

    A "public" sensor shows all that the game makes public; "states" leaves out others' actions.
    """

    def __init__(
        self, dynamics: Dynamics, actor: int, seat: int | None = None, kind: str = "public"
    ) -> None:
        if kind not in SENSORS:
            raise unknown("sensor", kind, SENSORS)
        self.game, self.actor, self.seat = dynamics.game, actor, seat
        shown = kind == "public" and not self.game.private_moves
        self._shown = [shown or player == seat for player in range(len(self.game.players))]
        self.sees_actions = all(self._shown)
        self._dynamics = dynamics
        # Keyed by percept: if states that look alike had views of their own, identity would tell.
        self._views: dict[State, View] = {}
        self._masks = not self.game.fully_observed

    def view(self, state: State) -> View:
        percept = self._percept(state) if self._masks else state
        return self._views.get(percept) or self._first_view(state, percept)

    def _percept(self, state: State) -> State:
        (row,) = np.asarray(self.game.percepts(np.array([state]), self.seat)).tolist()
        if len(row) != len(state) or any(
            a not in (b, HIDDEN) for a, b in zip(row, state, strict=True)
        ):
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

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_views": {}}

    def step(
        self, before: State, joint: Joint, after: State, terminated: bool, truncated: bool
    ) -> Step:
        if not self.sees_actions:
            joint = tuple(
                a if shown else HIDDEN for a, shown in zip(joint, self._shown, strict=True)
            )
        return Step(self.view(before), self.view(after), joint, self.actor, terminated, truncated)
