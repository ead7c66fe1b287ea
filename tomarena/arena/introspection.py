"""An agent runs an observer on itself, to see whether it acts as it believes that it does."""

import math
from collections import defaultdict
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import rel_entr

from ..inference.bayesian.branching import Branching
from ..inference.bayesian.trackers import Direct
from ..model.arrays import Floats, probabilities, restrict
from ..model.checks import number
from ..model.crowd import Crowd
from ..model.dynamics import Dynamics
from ..model.estimate import CHOICES, QUANTITIES, Estimate
from ..model.game import Game, State
from ..model.mdp import MDP
from ..model.mind import Mind
from ..model.prior import Prior
from ..model.sensor import Sensor
from ..model.step import Step, View
from .acquaintance import Relay
from .lookout import Lookout
from .observer import Briefing
from .plugins import make, make_observer, make_policy
from .watcher import Watcher

FLOOR = 1e-12  # under the chance of a move that the mind would never make
FADING = 0.98  # the divergence is a mean over about the last 50 moves


class Introspection(Relay):
    """Sets an observer's account of an agent's moves against the agent's own.

    Accounts are compared by the play that they predict, so desires that differ only by shaping
    agree. If the agent's account is right, the ratio of the observer's likelihood to its own is a
    martingale, which ever reaches 1 / alpha with chance at most alpha (Ville 1939).
    """

    def __init__(self, observer: Any, alpha: float) -> None:
        self.inner = make_observer(observer)
        self._threshold = -math.log(number(alpha, "alpha", 1e-300, 1))
        self._evidence = self._divergence = self._weight = 0.0
        self._flagged = False
        self._excess: dict[tuple[State, int], float] = defaultdict(float)

    def _outside(self, briefing: Briefing) -> Briefing:
        """The observer shares the agent's eyes, and is not told its mind."""
        public = briefing.sees_state and briefing.sees_actions
        return replace(briefing, mind=None, seat=None if public else briefing.seat)

    def lacks(self, briefing: Briefing) -> str | None:
        assert briefing.mind is not None
        own_needs = make_policy(briefing.mind.policy).needs
        return briefing.lacks(own_needs) or self.inner.lacks(self._outside(briefing))

    def start(self, briefing: Briefing) -> None:
        assert briefing.mind is not None
        self.briefing = briefing
        self.inner.start(self._outside(briefing))
        crowd = Crowd(briefing.game, briefing.player, [briefing.mind], make_policy)
        self._self = (
            Branching(crowd, briefing.lens, briefing.player) if crowd.whimsical else Direct(crowd)
        )

    def begin(self, game: Game) -> None:
        self.inner.begin(game)
        self._opening = True

    def predict(self, view: View) -> Floats:
        if self._opening:
            self._opening = False
            self._self.begin(view)
        self._theirs = restrict(probabilities(self.inner.predict(view), "predict"), view.legal)
        return self._theirs

    def act(self, view: View) -> int:
        """Move as the mind would."""
        return int(self.briefing.rng.choice(len(view.legal), p=self._self.probs()[0]))

    def observe(self, step: Step) -> None:
        if not step.before.forced:
            theirs, own = (np.maximum(p, FLOOR) for p in (self._theirs, self._self.probs()[0]))
            gain = math.log(theirs[step.action] / own[step.action])
            self._evidence += gain
            self._excess[step.before.percept, step.action] += gain
            self._flagged |= self._evidence >= self._threshold
            self._weight = FADING * self._weight + 1
            self._divergence += (rel_entr(theirs, own).sum() - self._divergence) / self._weight
        self._self.advance(step)
        self.inner.observe(step)

    def estimate(self) -> Estimate:
        found, game = self.inner.estimate() or Estimate(), self.briefing.game
        notes = list(found.notes)
        if self._flagged:
            state, action = max(self._excess, key=self._excess.__getitem__)
            notes.append(
                "a habit: the agent does not act as its own mind would, above all in playing "
                f"{game.actions[self.briefing.player][action]} in state {game.present(state)}"
            )
        figures = {
            "habit": self._flagged,
            "evidence of a habit": self._evidence,
            "divergence": self._divergence,
        }
        answers = {field: getattr(found, field) for field in (*QUANTITIES, *CHOICES)}
        return Estimate(**answers, diagnostics=figures, notes=notes)


def introspect(
    game: str | Game | MDP,
    mind: Mind,
    observer: Any = "auto",
    actor: str | int = "player_0",
    seed: int = 0,
    *,
    prior: Prior | None = None,
    alpha: float = 0.01,
) -> Watcher:
    """Set an agent to watch itself, as `watch` does, from its own seat.

    Args:
        mind: the agent's account of itself. The observer is not told it.
        prior: the observer's; by default the game's own.
        alpha: the most that the chance of ever flagging a habit may be, if the account is right.
    """
    if not isinstance(mind, Mind) or not isinstance(prior, Prior | None):
        raise ValueError("mind must be a ta.Mind, and prior a ta.Prior or None")
    dynamics = Dynamics(make(game))
    player = dynamics.game.seat(actor)
    published = (prior or dynamics.game.prior(player)).on(dynamics.game, player)
    mirror, eyes = Introspection(observer, alpha), Sensor(dynamics, player, player)
    return Watcher(dynamics, Lookout(mirror, eyes, published, seed, mind), seed)
