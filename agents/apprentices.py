"""Observers that learn to play as well as the actor whom they watch, or better."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import tomarena as ta
from tomarena.inference.apprenticeship import methods
from tomarena.inference.apprenticeship.hedge import RATES
from tomarena.inference.apprenticeship.problem import checked_signs
from tomarena.inference.refitting import Method
from tomarena.model.arrays import Floats
from tomarena.model.checks import position
from tomarena.planning.zero_sum import maximin

from .refit import Refit

PRIOR_DRAWS = 500


class _Signed(Refit):
    """Takes the signs that it is not given from the published prior, where all its minds agree."""

    def __init__(self, method: Method, signs: ArrayLike | None, **settings: Any) -> None:
        super().__init__(method, **settings)
        self._signs = signs

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        game, signs = briefing.game, self._signs
        if signs is None:
            minds = briefing.prior.sample(np.random.default_rng(0), PRIOR_DRAWS)
            desires = ta.Minds(game, briefing.player, minds).desire
            signs = 1.0 * (desires > 0).any(0) - (desires < 0).any(0)
        listed = game.weights(signs) if isinstance(signs, Mapping) else signs
        return {"signs": checked_signs(listed, len(game.features))}


class MWAL(_Signed):
    """Streaming multiplicative weights for apprenticeship learning (Syed & Schapire 2007).

    Args:
        signs: of the actor's weights, each 1, -1 or 0 for unknown: one for all, a list, or by
            feature name. By default, from the published prior.
        zero_sum: whether to learn maximin policies, for a game in which the others are hostile.
        rate: "adaptive", "anytime" or "fixed"; see `Hedge`.
        settings: those of `Refitter`.
    """

    def __init__(
        self,
        signs: ArrayLike | None = None,
        zero_sum: bool = False,
        rate: str = "adaptive",
        **settings: Any,
    ) -> None:
        super().__init__(methods.mwal, signs, **settings)
        self._zero_sum, self._rate = zero_sum, RATES[position(rate, RATES, "rate")]

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        return super().options(briefing) | {"rate": self._rate, "zero_sum": bool(self._zero_sum)}

    def play(self, mdp: ta.MDP, desire: Floats, discount: float) -> Floats:
        if not self._zero_sum or self._seat is None:
            return super().play(mdp, desire, discount)
        return maximin(self.briefing.game.tables, self._seat, desire, discount=discount).policy


class LPAL(_Signed):
    """Linear programming apprenticeship learning (Syed, Bowling & Schapire 2008), online.

    Args:
        signs: as for `MWAL`.
        settings: those of `Refitter`.
    """

    def __init__(self, signs: ArrayLike | None = None, **settings: Any) -> None:
        super().__init__(methods.lpal, signs, **settings)


class Projection(Refit):
    """Matches the actor's feature expectations by projection (Abbeel & Ng 2004), online."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(methods.projection, **settings)


class MaxMargin(Refit):
    """Matches the actor's feature expectations by maximum margin (Abbeel & Ng 2004), online."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(methods.max_margin, **settings)
