"""An observer in the user's own loop."""

import copy
import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import getitem
from typing import Any

import numpy as np

from ..model.arrays import Floats, restrict
from ..model.checks import position, unknown
from ..model.dynamics import Dynamics, Joint
from ..model.estimate import Estimate
from ..model.game import HIDDEN, Game, State
from ..model.lens import Lens
from ..model.mdp import MDP
from ..model.mind import Mind, Minds
from ..model.prior import Prior
from ..model.sensor import Sensor, spectator
from . import seeds
from .lookout import Lookout
from .observer import Observer
from .plugins import make
from .responder import Responder
from .unseen import Fit, Unseen

MAX_LISTED = 500_000
CHANCE_DECIDES = "chance decides this step, so say how: step(actions, next_state)"


class Watcher:
    """Follows a game from the moves that it is told. A call that is refused changes nothing."""

    def __init__(self, dynamics: Dynamics, lookout: Lookout, seed: int = 0) -> None:
        self.game, self.observer = dynamics.game, lookout.observer
        self._dynamics, self._lookout = dynamics, lookout
        self._rng = seeds.stream(seed, "moves")
        self._state: State | None = None
        self._unseen = None if self.game.fully_observed else Unseen(dynamics, lookout.sensor.seat)
        self._fitting: list[State] = []  # what the truth may be, unless it was given whole
        self._unexplained = 0
        self._numbers: list[dict[Any, int]] = [
            {key: number for number, name in enumerate(names) for key in (number, name)}
            for names in self.game.actions
        ]

    def reset(self, state: Any = None) -> None:
        """Open a new episode. Give its state, or what is seen of it, where the start is random."""
        unseen, fit = self._unseen, None
        if state is None:
            if len(self._dynamics.openings) > 1:
                fit = unseen.alike(self._openings) if unseen else None
                if fit is None:
                    raise ValueError("this game starts at random, so say where: reset(state)")
            row = self._openings[0]
        elif unseen and HIDDEN in (row := unseen.reading(state)):
            fit = unseen.fit(row, self._openings)
        else:
            row = self.game.state(state)
            if self._listed is not None and row not in self._listed:
                raise ValueError(f"{row} is not among the states of {self.game.name}")
        self._state = fit.states[0] if fit else row
        self._hold(fit)
        self._lookout.begin(self._state)

    def _hold(self, fit: Fit | None) -> None:
        self._fitting = fit.states if fit else []
        self._unexplained += bool(fit and fit.unexplained)

    @cached_property
    def _openings(self) -> list[State]:
        return list(dict.fromkeys(map(tuple, self._dynamics.openings.tolist())))

    @cached_property
    def _listed(self) -> set[State] | None:
        """The game's states, where it leaves some combinations out and is small enough to list."""
        if type(self.game).states is Game.states or math.prod(self.game.sizes) > MAX_LISTED:
            return None
        return None if self.game.refusal else set(map(tuple, self.game.states().tolist()))

    def _current(self) -> State:
        if self._state is None:
            self.reset()
        assert self._state is not None
        if self._dynamics.options(self._state).terminal:
            raise ValueError("the episode is over; reset to start another")
        return self._state

    def predict(self) -> Floats:
        """Return the probability of each of the actor's actions; illegal ones get 0."""
        state = self._current()
        return restrict(self._lookout.predict(state), self._lookout.sensor.view(state).legal)

    def act(self) -> int:
        """Choose a move for the observer's seat. It is played only when you pass it to `step`."""
        if self._lookout.sensor.seat is None:
            raise ValueError('only a seated observer can act, as in watch(..., seat="player_1")')
        return self._lookout.act(self._current(), self._rng)

    def step(self, actions: Any, next_state: Any = None, truncated: bool = False) -> None:
        """Reveal one move.

        Args:
            actions: by player, or in seat order; each a number or a name. A player with one
                legal move may be left out.
            next_state: needed where chance decides something that the observer sees. It may have
                `HIDDEN` in the columns that the observer cannot see.
            truncated: whether the episode is being cut short here.
        """
        state = self._current()
        if (unseen := self._unseen) is not None:
            reading = None if next_state is None else unseen.reading(next_state)
            if self._fitting or reading is None or HIDDEN in reading:
                self._step_unseen(unseen, actions, reading, truncated)
                return
        joint = self._joint(actions, state)
        possible = self._dynamics.reachable(state, joint)
        if next_state is not None:
            after = self.game.state(next_state)
            if after not in possible:
                shown = self.game.present
                raise ValueError(
                    f"state {shown(after)} cannot follow state {shown(state)} after {actions}; "
                    "to jump there, call reset(state)"
                )
        elif len(possible) > 1:
            raise ValueError(CHANCE_DECIDES)
        else:
            (after,) = possible
        ended = self._dynamics.options(after).terminal
        self._lookout.observe(state, joint, after, ended, truncated and not ended)
        self._state = after

    def _step_unseen(
        self, unseen: Unseen, actions: Any, reading: State | None, truncated: bool
    ) -> None:
        """Take the step from every state that may be the truth."""
        state, refusals = self._current(), []
        ways: dict[State, Joint] = {}
        for before in self._fitting or [state]:
            try:
                joint = self._joint(actions, before)
                ways |= dict.fromkeys(self._dynamics.reachable(before, joint), joint)
            except ValueError as error:  # the move may yet be legal in another of them
                refusals.append(error)
        if not ways:
            raise refusals[0]
        if (fit := unseen.alike(ways) if reading is None else unseen.fit(reading, ways)) is None:
            raise ValueError(CHANCE_DECIDES)
        after = fit.states[0]
        joint = ways.get(after) or next(iter(ways.values()))
        ended = self._dynamics.options(after).terminal
        self._lookout.observe(state, joint, after, ended, truncated and not ended)
        self._state = after
        self._hold(fit)

    def _joint(self, actions: Any, state: State) -> Joint:
        players = self.game.players
        if isinstance(actions, Mapping):
            given = [actions.get(player) for player in players]
            if len(actions) != len(players) or None in given:
                for player in actions:
                    if player not in players:
                        raise unknown("player", player, players)
        else:
            given = np.atleast_1d(np.asarray(actions, object)).tolist()
            if len(given) != len(players):
                raise ValueError(f"give one action for each of {', '.join(players)}, not {actions}")
        try:
            return tuple(map(getitem, self._numbers, given))
        except (KeyError, TypeError):
            return tuple(self._action(action, seat, state) for seat, action in enumerate(given))

    def _action(self, given: Any, seat: int, state: State) -> int:
        player = self.game.players[seat]
        if given is not None:
            return position(given, self.game.actions[seat], f"action of {player}")
        legal = np.flatnonzero(self._dynamics.options(state).legal[seat])
        if len(legal) > 1:
            raise ValueError(f"the action of {player} is missing")
        return int(legal[0])

    def estimate(self) -> Estimate:
        """Return what the observer now makes of the actor's mind."""
        estimate = self._lookout.estimate()
        if self._unexplained:
            estimate = copy.copy(estimate)
            note = f"{self._unexplained} of the readings could not follow from those before"
            estimate.notes = (*estimate.notes, note)
        return estimate

    def hindsight(self) -> Sequence[Estimate]:
        """Return an estimate for each moment of this episode, knowing all of it."""
        if (estimates := self.observer.hindsight()) is None:
            raise ValueError(f"{self._lookout.name} has no hindsight; 'exact(hindsight=True)' has")
        return estimates


def watch(
    game: str | Game | MDP,
    observer: str | Observer | type[Observer] = "auto",
    actor: str | int = "player_0",
    seed: int = 0,
    *,
    prior: Prior | None = None,
    sensor: str | Lens | Mapping[str, Any] = "public",
    seat: str | int | None = None,
    responder: str | Responder | type[Responder] | None = None,
    mind: Mind | None = None,
) -> Watcher:
    """Set an observer to watch one actor, online, in a game whose moves you supply.

    Args:
        prior: over the actor's mind; by default the game's own.
        sensor: "public", "states" to keep the actions from the observer, or a `Lens`.
        seat: the observer's own player, for whom `act` then chooses moves.
        responder: how it chooses; by default its own `act`, or else "best_response".
        mind: what that player wants; by default the game's payoff.
    """
    dynamics = Dynamics(make(game))
    player = dynamics.game.seat(actor)
    if not isinstance(prior, Prior | None):
        raise ValueError(f"prior must be a ta.Prior, not {type(prior).__name__}")
    published = (prior or dynamics.game.prior(player)).on(dynamics.game, player)
    own = None if seat is None else dynamics.game.seat(seat)
    if own is None:
        if responder is not None or mind is not None:
            raise ValueError('a responder or a mind needs a seat, as in seat="player_1"')
    elif own == player:
        raise ValueError(f"the observer cannot sit in the seat of its actor, {actor}; change one")
    elif isinstance(mind, Mind | None):
        mind = mind or Mind()
        Minds(dynamics.game, own, [mind])
    else:
        raise ValueError(f"mind must be a ta.Mind, not {type(mind).__name__}")
    lens = Lens.of(sensor)
    lens.check(dynamics.game)
    if own is None:
        viewpoint = spectator(dynamics, player, lens, seeds.stream(seed, "sensor", player))
    elif lens.lossy:
        raise ValueError("a seat sees what the game shows it; gaps and noise are for spectators")
    else:
        viewpoint = Sensor(dynamics, player, own, lens)
    return Watcher(dynamics, Lookout(observer, viewpoint, published, seed, mind, responder), seed)
