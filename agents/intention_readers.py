"""Observers that explain an actor by several intentions, and follow which one is at work."""

from collections import deque
from typing import Any

import numpy as np

import tomarena as ta
from tomarena.inference.discounting import usable_discount
from tomarena.inference.entropy.posterior import WEAK
from tomarena.inference.intentions import methods
from tomarena.inference.intentions.restaurant import checked_concentration
from tomarena.inference.intentions.waypoints import MAX_ENTRIES
from tomarena.inference.refitting import LONGEST_WAIT, TRANSITIONS_PER_MOVE, Method
from tomarena.model.arrays import Floats
from tomarena.model.checks import number, whole

from .refit import Refit

RECENT_MOVES = 200
DOUBT = 0.01  # that any member explains the next move; the intention may be a new one
SHOWN = 4
LANDMARKS = 128
LANDMARK_BUDGET = 1_000_000  # landmarks times transitions


def _transitions(briefing: ta.Briefing) -> int:
    return int(briefing.game.tables.mdp(briefing.player).transitions.nnz)


class _Follower(Refit):
    """Refits a mixture now and then, and weighs its members by Bayes' rule at every move."""

    wait = 5  # moves between refits, in a small game
    # It has no play of its own, so a responder takes the seat.
    act = ta.Observer.act  # type: ignore[assignment]

    def __init__(self, method: Method, options: dict[str, Any], **settings: Any) -> None:
        super().__init__(method, **settings)
        self._options = options
        self._recent: deque[tuple[int, int, int]] = deque(maxlen=RECENT_MOVES)

    def start(self, briefing: ta.Briefing) -> None:
        # A refit plans for many minds, so it comes less often than for a method that has one.
        wait = self.wait * (1 + _transitions(briefing) // TRANSITIONS_PER_MOVE)
        self._settings = {"every": min(wait, LONGEST_WAIT)} | self._settings
        super().start(briefing)

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        return self._options | {"seed": int(briefing.rng.integers(2**31))}

    def lapses(self, state: int) -> Floats | float:
        """Return the chance that the actor drops each member in a state, and draws again."""
        return 0

    def begin(self, game: ta.Game) -> None:
        super().begin(game)
        self._recent.clear()
        self._chances = self.refitter.mixture.weights

    def predict(self, view: ta.View) -> Floats:
        expected = self._chances @ self.refitter.mixture.tables[:, view.index]
        return np.asarray((1 - DOUBT) * expected + DOUBT * view.legal / view.legal.sum())

    def observe(self, step: ta.Step) -> None:
        before = self.refitter.mixture
        moves = [(step.before.index, step.action, step.after.index)]
        super().observe(step)
        self._recent += moves
        if (mixture := self.refitter.mixture) is not before:
            self._chances, moves = mixture.weights, list(self._recent)
        for state, action, after in moves:
            joint = self._chances * mixture.tables[:, state, action] + 1e-300
            joint /= joint.sum()
            dropped = joint * self.lapses(after)
            self._chances = joint - dropped + dropped.sum() * mixture.weights

    def hypotheses(self) -> tuple[Floats, Floats]:
        return self._chances, self.refitter.mixture.tables

    def policy(self) -> Floats:
        return np.tensordot(*self.hypotheses(), 1)


class Subgoals(_Follower):
    """Finds the states that an actor heads for, untold, by a CRP (Michini & How 2012).

    Args:
        concentration, rationality, landmarks: those of the method `subgoals`. Without landmarks,
            it could never expect the actor to break new ground; by default there are 128, or fewer
            in a large game.
        rate: the chance, after each move, that the actor picks a subgoal again before it arrives.
        settings: those of `Refitter`.
    """

    wait = 2

    def __init__(
        self,
        concentration: float = 1.0,
        rationality: float = 2.0,
        landmarks: int | None = None,
        rate: float = 0.1,
        **settings: Any,
    ) -> None:
        options = {
            "concentration": checked_concentration(concentration),
            "rationality": number(rationality, "rationality", 0),
            "landmarks": None if landmarks is None else whole(landmarks, "landmarks"),
        }
        super().__init__(methods.subgoals, options, **{"window": 400} | settings)
        self._rate = number(rate, "rate", 0, 1)

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if lack := super().lacks(briefing):
            return lack
        states, moves = briefing.game.tables.n_states, whole(self._settings["window"], "window")
        candidates = min(states, 2 * moves + (self._options["landmarks"] or LANDMARKS))
        if candidates * (moves + states * briefing.n_actions) > MAX_ENTRIES:
            return f"a smaller game or window, to plan for {candidates:,} of {states:,} states"
        return None

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        options = super().options(briefing)
        if options["landmarks"] is None:
            options["landmarks"] = min(LANDMARKS, LANDMARK_BUDGET // _transitions(briefing))
        return options

    def lapses(self, state: int) -> Floats | float:
        if (fitted := self.refitter.estimate) is None or self.refitter.mdp.terminal[state]:
            return 0
        return np.where(fitted.checkpoint.candidates == state, 1, self._rate)

    def estimate(self) -> ta.Estimate:
        if (fitted := self.refitter.estimate) is None:
            return super().estimate()
        game, found = self.briefing.game, fitted.checkpoint
        shown = np.sort(found.subgoals[:SHOWN])
        names = [game.present(tuple(row)) for row in game.tables.states[shown].tolist()]
        chances = self._chances[found.candidates.searchsorted(shown)]
        heading = {f"heading for {name}": p for name, p in zip(names, chances, strict=True)}
        heading["heading for somewhere else"] = max(1 - chances.sum(), 0)
        return ta.Estimate(diagnostics=fitted.diagnostics | heading, checkpoint=found)


class _Sorter(_Follower):
    """Takes each episode to have a desire of its own, and reports that of the present one."""

    def __init__(
        self, method: Method, options: dict[str, Any], prior: float | None, **settings: Any
    ) -> None:
        super().__init__(method, options, **{"iterations": 4} | settings)
        self._spread = None if prior is None else number(prior, "prior", 0)

    def options(self, briefing: ta.Briefing) -> dict[str, Any]:
        prior = self._spread or briefing.prior.gaussian_desire(briefing.game) or WEAK
        return super().options(briefing) | {"prior": prior}

    def estimate(self) -> ta.Estimate:
        fitted, desires = self.refitter.estimate, self.refitter.mixture.desires
        if fitted is None or desires is None:
            return super().estimate()
        found, chances = fitted.checkpoint, self._chances
        offsets = desires - (mean := chances @ desires)
        within = np.tensordot(chances[: len(found.covariances)], found.covariances, 1)
        desire = ta.Gaussian(mean, within + offsets.T * chances @ offsets)
        return ta.Estimate(desire=desire, diagnostics=fitted.diagnostics, checkpoint=found)


class EMIntentions(_Sorter):
    """Sorts episodes among a given number of desires, by EM (Babes-Vroman et al. 2011).

    Args:
        prior: each weight's standard deviation; by default the published prior, if Gaussian, or 3.
        settings: those of `Refitter`.
    """

    def __init__(self, clusters: int = 2, prior: float | None = None, **settings: Any) -> None:
        options = {"clusters": whole(clusters, "clusters", 1, methods.MAX_CLUSTERS)}
        super().__init__(methods.em_intentions, options, prior, **settings)


class DirichletIntentions(_Sorter):
    """Sorts episodes among any number of desires, by a Dirichlet process (Choi & Kim 2012).

    Args:
        concentration: how readily a new cluster opens.
        prior: as for `EMIntentions`.
        settings: those of `Refitter`.
    """

    def __init__(
        self, concentration: float = 1.0, prior: float | None = None, **settings: Any
    ) -> None:
        options = {"concentration": checked_concentration(concentration)}
        super().__init__(methods.dp_intentions, options, prior, **settings)

    def lacks(self, briefing: ta.Briefing) -> str | None:
        if lack := super().lacks(briefing):
            return lack
        mdp = briefing.game.tables.mdp(briefing.player)
        return None if usable_discount(mdp) == mdp.discount else "a discount below 1"
