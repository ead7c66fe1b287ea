"""The methods that `ta.fit` runs on a whole game. Each returns an estimate for every player.

They share these options:

    prior: over the desire: a spread around 0, a `Gaussian`, a `Prior` with normal weights, or any
        of those by player. By default it is the game's; None gives maximum likelihood.
    discount: by default the game's; 0 reads the players as myopic.
"""

from typing import Any

from ...model.checks import number, whole
from ...model.estimate import Estimate
from ...model.game import Game
from ..options import USUAL, gaussians
from . import forms
from .regret import check_size
from .tally import Tally
from .two_step import PASSES, TwoStep

UNSETTLED = "The estimated policies had not settled; treat this as a rough estimate."

Estimates = dict[str, Estimate]


def two_step(
    game: Game,
    tally: Tally,
    prior: Any = USUAL,
    discount: float | None = None,
    passes: int = PASSES,
) -> Estimates:
    """Multi-agent maximum causal entropy, by the two-step estimator; one pass is the textbook's."""
    first = TwoStep(tally, gaussians(game, prior), discount)
    settled = first.settle(whole(passes, "passes", 1) - 1) or passes == 1
    estimates = _each(game, forms.two_step(game, first))
    for estimate in () if settled else estimates.values():
        estimate.notes += (UNSETTLED,)
    return estimates


def full_likelihood(
    game: Game, tally: Tally, prior: Any = USUAL, discount: float | None = None
) -> Estimates:
    """Multi-agent maximum causal entropy, by the full likelihood of the logit equilibrium."""
    return _each(game, forms.full_likelihood(game, _first(game, tally, prior, discount)))


def pseudolikelihood(
    game: Game, tally: Tally, prior: Any = USUAL, discount: float | None = None
) -> Estimates:
    """The pseudolikelihood of MA-AIRL, for players who answer each other within a round."""
    return _each(game, forms.pseudolikelihood(game, _first(game, tally, prior, discount)))


def maxent_ice(
    game: Game,
    tally: Tally,
    discount: float | None = None,
    slack: float | None = None,
    target: Game | None = None,
) -> Estimates:
    """Maximum entropy inverse correlated equilibrium: the most random play with no more regret.

    Args:
        slack: by how much regrets may pass those seen; by default, about their sampling error.
        target: a one-shot game with the same features, whose play is predicted instead.
    """
    if target is not None and list(getattr(target, "features", ())) != list(game.features):
        raise ValueError(f"target must be a ta.Game with the features {', '.join(game.features)}")
    check_size(game.tables)
    check_size((target or game).tables)
    slack = None if slack is None else number(slack, "slack", 0)
    reading = forms.maxent_ice(game, _first(game, tally, USUAL, discount), slack, target)
    return _each(target or game, reading)


def inverse_game(game: Game, tally: Tally, discount: float | None = None) -> Estimates:
    """The inverse-game linear program: every desire that makes the play seen an equilibrium."""
    return _each(game, forms.inverse_game(game, _first(game, tally, USUAL, discount)))


def _first(game: Game, tally: Tally, prior: Any, discount: float | None) -> TwoStep:
    first = TwoStep(tally, gaussians(game, prior), discount)
    first.settle()
    return first


def _each(game: Game, reading: forms.Reading) -> Estimates:
    return {name: reading.estimate(player) for player, name in enumerate(game.players)}
