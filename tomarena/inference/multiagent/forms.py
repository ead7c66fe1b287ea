"""Each method as a reading of the first step, so that batch and online use share it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats
from ...model.estimate import Estimate
from ...model.game import Game
from ...planning.joint import by_own_action
from . import ice
from .cone import feasible
from .full import FullLikelihood
from .pseudolikelihood import Pseudolikelihood, correlated
from .report import Correlated, Feasible, Tastes
from .two_step import TwoStep


class Reading(NamedTuple):
    """What a method makes of each player: an estimate, and a policy (S, A), on demand."""

    estimate: Callable[[int], Estimate]
    policy: Callable[[int], Floats]


def two_step(game: Game, first: TwoStep) -> Reading:
    def estimate(player: int) -> Estimate:
        misfit = "This player's moves stray from the model's, so the error bars may be too narrow."
        return Tastes(game, first.desire(player), notes=[misfit] * first.strays(player))

    return Reading(estimate, first.policy)


def full_likelihood(game: Game, first: TwoStep) -> Reading:
    full = FullLikelihood(first)
    return Reading(lambda player: Tastes(game, full.fits[player]), full.policy)


def pseudolikelihood(game: Game, first: TwoStep) -> Reading:
    found = Pseudolikelihood(first.future, correlated(first), first.tally.joint(), first.priors)
    note = "Moves are read as replies to the same round's, and later play as known exactly."
    return Reading(lambda player: Tastes(game, found.fits[player], notes=[note]), found.policy)


def maxent_ice(
    game: Game, first: TwoStep, slack: float | None = None, target: Game | None = None
) -> Reading:
    counts, totals = first.tally.joint(), _totals(first)
    seen, rounds = ice.regrets(game.tables, totals, counts), counts.sum()
    visits = counts.sum(1) / rounds if rounds else game.tables.start
    if target is not None:
        game, totals, visits = target, list(target.tables.features), target.tables.start
    # About the sampling error of a regret, which is in each feature's own unit.
    noise = abs(seen).mean(0) / np.sqrt(rounds) if rounds else np.inf
    allowed = np.broadcast_to(noise if slack is None else slack, seen.shape[1])
    joint, desire, entropy = ice.most_random(game.tables, totals, visits, seen, allowed)
    estimate = Correlated(game, joint, desire=desire, diagnostics={"entropy": entropy})
    return Reading(lambda _: estimate, lambda p: by_own_action(game.tables, joint, p).sum(1))


def inverse_game(game: Game, first: TwoStep) -> Reading:
    counts, totals = first.tally.joint(), _totals(first)
    payoff = game.weights(game.payoff)
    anchor = payoff / (payoff @ payoff or 1)

    def estimate(player: int) -> Estimate:
        return Feasible(game, feasible(game.tables, totals[player], counts, player, anchor))

    return Reading(estimate, first.policy)  # a cone predicts nothing by itself


def _totals(first: TwoStep) -> list[Floats]:
    """Return features with what follows added, so that a switch is a one-shot deviation."""
    return [total[..., :-1] for total in first.future.totals(correlated(first))]


FORMS: dict[str, Callable[[Game, TwoStep], Reading]] = {
    form.__name__: form
    for form in (two_step, full_likelihood, pseudolikelihood, maxent_ice, inverse_game)
}
