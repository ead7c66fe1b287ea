"""Fits a method to episodes with something missing: actions, moments, or the truth of a reading."""

from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..inference.bayesian.chain import Chain
from ..inference.bayesian.trellis import Trellis
from ..inference.entropy import latent
from ..inference.options import for_seat
from ..model.arrays import Floats, finite
from ..model.checks import position
from ..model.estimate import Estimate
from ..model.game import HIDDEN, Game, State
from ..model.lens import Lens
from . import registry
from .blame import blaming

METHODS: Mapping[str, Callable[..., Estimate]] = {"maxcausal": latent.fit}
OPTIONS = ("sensor", "unseen")
ANY_DROPOUT = 0.5  # gaps that fall at random favour no desire, whatever their rate


def incomplete(episodes: Any, options: Mapping[str, Any]) -> bool:
    """Return whether a sensor is named, or (states, actions) pairs have None for anything seen."""
    if any(name in options for name in OPTIONS):
        return True
    given = episodes if isinstance(episodes, Iterable) else ()
    pairs = [pair for pair in given if isinstance(pair, list | tuple) and len(pair) == 2]
    return any(
        actions is None or _has_gap(states) or _has_gap(actions)
        for states, actions in pairs
        if states is not None
    )


def _has_gap(part: Any) -> bool:
    listed = isinstance(part, list | tuple) or getattr(part, "dtype", None) == np.dtype(object)
    return listed and type(None) in map(type, part)


def fit(
    spec: registry.Spec,
    game: Game,
    episodes: Any,
    actor: str | int | None,
    /,
    sensor: Any = "public",
    unseen: ArrayLike | None = None,
    **options: Any,
) -> Estimate | dict[str, Estimate]:
    """Fit minds to what a sensor read, as `ta.fit` does to what was so."""
    if (method := METHODS.get(spec.name)) is None or spec.source:
        raise ValueError(
            f"{spec.name} needs every state and action; with gaps or a sensor, use "
            f"{' or '.join(METHODS)}"
        )
    if not game.fully_observed:
        raise ValueError(f"{spec.name} needs players who see the whole state, unlike {game.name}'s")
    if not isinstance(episodes, Iterable):
        raise ValueError(
            "with a sensor, episodes must be a list of the (states, actions) that it read; a "
            "record holds the true ones"
        )
    lens = Lens.of(sensor)
    lens.check(game)
    if not lens.has_gaps and unseen is None:
        lens = replace(lens, dropout=ANY_DROPOUT)
    chances = None if unseen is None else _chances(game, unseen)
    estimates = {}
    for player in range(len(game.players)) if actor is None else [game.seat(actor)]:
        trellis = Trellis(Chain(game, player, lens, chances))
        for number, pair in enumerate(episodes):
            with blaming(f"episode {number}"):
                _read(trellis, pair, lens.actions)
        keywords = for_seat(method, options, game, player)
        found = registry.call(method, spec.name, trellis, *spec.positional, **keywords)
        estimates[game.players[player]] = found
    return estimates if len(estimates) > 1 else estimates.popitem()[1]


def _chances(game: Game, unseen: ArrayLike) -> Floats:
    chances, n = finite(unseen, "unseen"), game.tables.n_states
    if chances.shape != (n,) or chances.min() < 0 or chances.max() > 1:
        raise ValueError(f"unseen must hold a chance from 0 to 1 for each of the {n} states")
    return chances


def _read(trellis: Trellis, pair: Any, shows_actions: bool) -> None:
    game = trellis.chain.game
    if not (isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[0], Sized)):
        raise ValueError("it must be a pair (states, actions); put one episode in a list")
    states, actions = pair
    if actions is None:
        actions = [None] * max(len(states) - 1, 0)
    if not isinstance(actions, Sized) or len(states) - len(actions) not in (0, 1):
        raise ValueError(f"its {len(states)} states need as many actions, one fewer, or None")
    readings: list[State | None] = []
    for step, state in enumerate(states):
        with blaming(f"step {step}"):
            readings.append((HIDDEN,) * len(game.sizes) if state is None else game.state(state))
    readings.append(None)
    if len(actions) and not trellis.begin(readings[0]):
        raise ValueError("step 0: no move can be made from a state that this sensor reads so")
    for step, (move, reading) in enumerate(zip(actions, readings[1:], strict=False)):  # type: ignore[call-overload]
        with blaming(f"step {step}"):
            if not trellis.advance(_seen(game, move if shows_actions else None), reading, None):
                raise ValueError(
                    "the rules and the sensor do not allow this move and the reading after it; if "
                    'readings may be wrong, say so, as in sensor={"noise": 0.1}'
                )


def _seen(game: Game, move: Any) -> list[int]:
    if move is None or isinstance(move, Mapping):
        by_seat = {game.seat(player): action for player, action in (move or {}).items()}
        move = [by_seat.get(player) for player in range(len(game.players))]
    given = np.atleast_1d(np.asarray(move, object)).tolist()
    if len(given) != len(game.players):
        raise ValueError(f"give one action for each of {', '.join(game.players)}, not {move}")
    return [
        HIDDEN if action is None else position(action, names, "action")
        for action, names in zip(given, game.actions, strict=True)
    ]
