"""Observers that allow for an actor who is wrong about what its moves do."""

from typing import Any

import numpy as np

import tomarena as ta
from tomarena.inference.dynamics import methods
from tomarena.inference.dynamics.families import n_odds, too_large
from tomarena.inference.refitting import Method
from tomarena.model.checks import number
from tomarena.model.prior import DESIRE_SPREAD

from .refit import Refit

PRIOR_DRAWS = 200
STEPS_PER_REFIT = 3
SLOPES_PER_MOVE = 4_000
LONGEST_WAIT = 100


class _Doubting(Refit):
    def __init__(
        self,
        method: Method,
        family: methods.Candidates,
        spread: float | None = None,
        **settings: Any,
    ) -> None:
        usual = {"likelihood": "soft", "iterations": STEPS_PER_REFIT}
        super().__init__(method, **usual | settings)
        self._family = family
        self._spread = None if spread is None else number(spread, "spread", 1e-9)

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if lack := super().lacks(briefing):
            return lack
        mdp = briefing.game.tables.mdp(briefing.player)
        return too_large(mdp, n_odds(mdp, self._family))

    def start(self, briefing: ta.Briefing) -> None:
        mdp = briefing.game.tables.mdp(briefing.player)
        slopes = mdp.legal.size * (n_odds(mdp, self._family) + mdp.n_features)
        self._settings.setdefault("every", min(1 + slopes // SLOPES_PER_MOVE, LONGEST_WAIT))
        super().start(briefing)

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        game = briefing.game
        prior = self._spread or briefing.prior.gaussian_desire(game) or DESIRE_SPREAD
        return {"family": self._family, "prior": prior, "actions": game.actions[briefing.player]}


class BelievedDynamics(_Doubting):
    """Fits a desire together with the dynamics that the actor believes in (Herman et al. 2016).

    Args:
        family: "controls", "slip", or candidate dynamics by name.
        tied: whether the actor's belief is right, and the real dynamics are to be learned.
        settings: `spread`, as for `MaxCausal`, and those of `Refitter`.
    """

    def __init__(
        self, family: methods.Candidates = "controls", tied: bool = False, **settings: Any
    ) -> None:
        super().__init__(methods.believed_dynamics, family, **settings)
        self._tied = tied

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        return super().options(briefing) | {"tied": self._tied}


class InternalDynamics(_Doubting):
    """Learns what the actor thinks its moves do, where its desire is known (Reddy et al. 2018).

    Args:
        family: as for `BelievedDynamics`.
        tasks: earlier (desire, episodes), as for `ta.fit`; it then infers the present desire.
            Without them, the published prior must say what the actor wants.
        settings: `spread`, as for `MaxCausal`, and those of `Refitter`.
    """

    def __init__(
        self, family: methods.Candidates = "controls", tasks: Any = (), **settings: Any
    ) -> None:
        super().__init__(methods.internal_dynamics, family, **settings)
        self._tasks = tasks

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if not self._tasks and not _known(briefing):
            return "a prior that fixes the actor's desire, or tasks in which it was known"
        return super().lacks(briefing)

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        return super().options(briefing) | {"tasks": self._tasks} | _known(briefing)


def _known(briefing: ta.Briefing) -> dict[str, Any]:
    """Return the desire and any rationality that the prior's minds share, if they share one."""
    drawn = briefing.prior.sample(np.random.default_rng(0), PRIOR_DRAWS)
    minds = ta.Minds(briefing.game, briefing.player, drawn)
    if np.ptp(minds.desire, 0).any():
        return {}
    rationality = None if np.ptp(minds.rationality) else minds.rationality[0]
    return {"desire": minds.desire[0], "rationality": rationality}
