"""The minds that an observer of levels chooses between, and what it cannot tell apart."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.distributions import Choice
from ...model.estimate import Estimate
from ...model.game import Game
from ...model.mind import Mind
from ...model.prior import Prior

# One level is separated from the next likeliest once it is this many times as likely.
CLEAR_ODDS = 3.0
# Desires are alike when they differ by less than this share of their size.
ALIKE = 0.1
DRAWN = (
    "Only a few draws from the prior are compared, too few to measure desire, rationality or "
    "discount; the smc observer does."
)


class Candidates(NamedTuple):
    """Minds that each have a level. If `drawn`, they stand in for a larger prior."""

    minds: list[Mind]
    probs: Floats
    drawn: bool

    def only(self, rows: Sequence[int]) -> "Candidates":
        """Keep some of the minds. A level that keeps any keeps its share of the prior."""
        levels = np.array([mind.level for mind in self.minds])
        kept, probs = levels[list(rows)], self.probs[list(rows)]
        probs = probs * np.bincount(levels, self.probs)[kept] / np.bincount(kept, probs)[kept]
        return Candidates([self.minds[row] for row in rows], probs / probs.sum(), self.drawn)

    def reportable(self, estimate: Estimate) -> Estimate:
        """Withhold intervals that rest on draws: the weight soon falls on one, right or wrong."""
        if self.drawn:
            estimate.desire = estimate.rationality = estimate.discount = None
            estimate.notes += (DRAWN,)
        return estimate


def level_choices(prior: Prior, levels: Sequence[int] | None, usual: Sequence[int]) -> list[Choice]:
    """Return the levels for each kind of mind: those asked for, or its own, or the usual ones."""
    own = [None if levels else kind.get("level") for kind in prior.kinds.options]
    return [
        level
        if isinstance(level, Choice)
        else Choice((levels or usual) if level is None else [level])
        for level in own
    ]


def candidates(
    game: Game,
    prior: Prior,
    choices: Sequence[Choice],
    rng: np.random.Generator,
    listed: int,
    draws: int,
) -> Candidates:
    """Cross the prior's minds, whatever their policies, with levels.

    A kind with more than `listed` minds at each level is represented by `draws` of them, and if it
    is unsure of the desire, by the game's payoff too.
    """
    minds, probs, drawn = [], [], False
    for kind, share, levels in zip(prior.kinds.options, prior.kinds.probs, choices, strict=True):
        rest = Prior(**kind | {"policy": "level_k", "level": None})
        if rest.size <= listed:
            bases, chances = rest.support()
        else:
            drawn, bases, chances = True, rest.sample(rng, draws), np.ones(draws) / draws
            if game.payoff and not Prior(desire=kind.get("desire")).finite:
                bases[0] = replace(bases[0], desire=game.payoff)
        for level, chance in zip(levels.options, levels.probs, strict=True):
            if share * chance:
                minds += [replace(mind, level=level) for mind in bases]
                probs += [share * chance * chances]
    return Candidates(minds, np.concatenate(probs), drawn)


def rivals(levels: Ints, weights: Floats) -> tuple[int, int] | None:
    """Return the best candidates of the two likeliest levels, unless one level is well ahead."""
    shares = np.bincount(levels, weights, 2)
    first, second = np.argsort(-shares, kind="stable")[:2]
    if shares[first] >= CLEAR_ODDS * shares[second]:
        return None
    low, high = (int((weights * (levels == level)).argmax()) for level in sorted([first, second]))
    return low, high


def doubt(game: Game, pair: tuple[int, int], levels: Ints, desires: Floats) -> str:
    """Say what the evidence leaves open between two rival candidates."""
    low, high = pair
    size = max(abs(desires[low]).max(), abs(desires[high]).max())
    gaps = abs(desires[low] - desires[high])
    if gaps.max() <= ALIKE * size:
        return f"The moves so far do not separate level {levels[low]} from level {levels[high]}."
    feature = gaps.argmax()
    first, second = (
        f"level {levels[row]} with {game.features[feature]} at {desires[row, feature]:.2g}"
        for row in pair
    )
    return f"The moves so far do not separate level from desire: {first} fits like {second}."
