"""The options that a method takes from the game, chosen alike for `ta.fit` and for observers."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from ..model.checks import number
from ..model.estimate import Gaussian
from ..model.game import Game
from ..model.prior import DESIRE_SPREAD, Prior

USUAL = "usual"  # as a `prior`: that of `usual_prior`
FLAT = 1e3 / DESIRE_SPREAD  # times the usual spread, which only keeps unidentified weights finite


def usual_prior(game: Game, player: int, published: Prior | None = None) -> Gaussian:
    """Return the published prior over a desire if it is Gaussian, else the game's, else a weak one.

    The game's comes before a fixed spread because it knows the units of the features.
    """
    found = published and published.gaussian_desire(game)
    found = found or game.prior(player).gaussian_desire(game)
    return found or _around_zero(np.full(len(game.features), DESIRE_SPREAD))


def gaussians(game: Game, prior: Any = USUAL) -> list[Gaussian]:
    """Return each player's prior over its desire, from any form of the `prior` option."""
    by_seat = dict.fromkeys(range(len(game.players)), prior)
    if isinstance(prior, Mapping):
        by_seat = dict.fromkeys(by_seat, USUAL)
        by_seat |= {game.seat(player): given for player, given in prior.items()}
    return [_gaussian(game, player, given) for player, given in by_seat.items()]


def _gaussian(game: Game, player: int, given: Any) -> Gaussian:
    d = len(game.features)
    if isinstance(given, str) and given == USUAL:
        return usual_prior(game, player)
    if given is None:
        spreads = usual_prior(game, player).std
        return _around_zero(FLAT * np.where(spreads > 0, spreads, DESIRE_SPREAD))
    if isinstance(given, Prior):
        given = given.on(game, player).gaussian_desire(game)
        if given is None:
            raise ValueError("the prior's minds may differ only in a desire with normal weights")
    if not isinstance(given, Gaussian):
        return _around_zero(np.full(d, number(given, "prior (as a spread)", 1e-9)))
    if len(given.mean) != d:
        raise ValueError(f"the prior has {len(given.mean)} weights for {d} features")
    return given


def _around_zero(spreads: Any) -> Gaussian:
    return Gaussian(np.zeros(len(spreads)), np.diag(spreads**2))


def for_seat(
    method: Callable[..., Any],
    options: Mapping[str, Any],
    game: Game,
    player: int,
    published: Prior | None = None,
) -> dict[str, Any]:
    """Return a single-agent method's options, with what they leave to the game filled in."""
    options, accepted = dict(options), inspect.signature(method).parameters
    default = accepted["prior"].default if "prior" in accepted else None
    if isinstance(default, float) and default == DESIRE_SPREAD:  # it stands in for the game's
        if "prior" not in options:
            options["prior"] = usual_prior(game, player, published)
        elif isinstance(options["prior"], Mapping | Prior | str):
            options["prior"] = gaussians(game, options["prior"])[player]
    if isinstance(options.get("signs"), Mapping):
        options["signs"] = game.weights(options["signs"])
    match options.get("zero_sum"):
        case True:
            options["zero_sum"] = game.tables, player
        case (_, seat) if seat != player:
            raise ValueError(
                f"zero_sum names seat {seat!r}, but {game.players[player]} is being fitted; with "
                "a game, zero_sum=True gives each player its own seat"
            )
    return options
