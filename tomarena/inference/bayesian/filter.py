"""Bayes' rule over a set of minds, each running the policy that an actor would run."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...model.arrays import Floats, softmax
from ...model.estimate import Categorical, Estimate, Samples
from ...model.mind import Minds
from ...model.prior import Prior
from ...model.step import Step, View
from ...model.versions import version_label
from .branching import Branching
from .foresight import policy_tables
from .trackers import RULED_OUT, Direct, Tracker


class Filter:
    """Weighted minds. With every mind of a finite prior, it is the exact posterior.

    Attributes:
        surprises: how many moves were ruled out by every mind that still had weight.
    """

    def __init__(self, tracker: Tracker, log_weights: Floats) -> None:
        self.surprises = 0
        self._opening = True
        self._adopt(tracker, log_weights)

    def _adopt(self, tracker: Tracker, log_weights: Floats) -> None:
        self.tracker = tracker
        self._fields = Fields(tracker.crowd.minds)
        self._reweigh(log_weights)

    def _reweigh(self, log_weights: Floats) -> None:
        self.log_weights: Floats = log_weights - log_weights.max()
        self.weights = softmax(log_weights)

    def begin(self) -> None:
        self._opening = True

    def predict(self, view: View) -> Floats:
        """Return the posterior predictive; call it once before each `observe`."""
        if self._opening:
            self._opening = False
            self._open(view)
        return view.legal.astype(np.float64) if view.forced else self.weights @ self.tracker.probs()

    def _open(self, view: View) -> None:
        self.tracker.begin(view)

    def observe(self, step: Step) -> None:
        log_chances = self.tracker.advance(step)
        self.surprises += not self.weights @ (log_chances > RULED_OUT)
        self._weigh(log_chances, step)

    def _weigh(self, log_chances: Floats, step: Step) -> None:
        self._reweigh(self.log_weights + log_chances)

    def _notes(self) -> list[str]:
        surprised = f"{self.surprises} of the moves fitted none of the minds then thought possible"
        return [note for note in (self.surprises and surprised, self.tracker.caveat) if note]

    def hypotheses(self) -> tuple[Floats, Floats] | None:
        """Return the minds' weights (K,) and policies (K, S, A), where the state is seen."""
        if self._opening or not isinstance(self.tracker, Direct):
            return None
        tables = policy_tables(self.tracker.crowd, self.tracker.view)
        return None if tables is None else (self.weights, tables)

    def estimate(self) -> Estimate:
        revealed = {} if self._opening else self.tracker.revealed()
        return self._fields.estimate(self.log_weights, self._notes(), revealed)

    def posterior(self) -> Prior:
        """Return the weighted minds, as a prior for another match."""
        return Prior.mixture(self.tracker.crowd.minds, self.weights)

    def hindsight(self) -> list[Estimate]:
        """Return an estimate for each moment of the episode, knowing all of it."""
        assert isinstance(self.tracker, Branching)
        moments = self.tracker.hindsight()
        return [self._fields.estimate(self.log_weights, self._notes(), each) for each in moments]


class Fields:
    """Turns weights on minds into an estimate. Each field is taken over the minds that have it."""

    def __init__(self, minds: Minds) -> None:
        self._minds = minds
        self._holders = {}
        for field in ("desire", "rationality", "discount", "goal", "level"):
            rows = np.flatnonzero([getattr(mind, field) is not None for mind in minds])
            if len(rows):
                self._holders[field] = rows
        policies = [m.policy if isinstance(m.policy, str) else repr(m.policy) for m in minds]
        games = dict.fromkeys(mind.game for mind in minds)
        labels = {game: version_label(game) or f"version {i}" for i, game in enumerate(games)}
        beliefs = [f"believes in {labels[mind.game]}" for mind in minds]
        self._kinds = [np.unique(names, return_inverse=True) for names in (policies, beliefs)]

    def estimate(
        self, log_weights: Floats, notes: Sequence[str] = (), revealed: Mapping[str, Floats] = {}
    ) -> Estimate:
        answers: dict[str, Any] = {}
        for field, rows in self._holders.items():
            values, weights = getattr(self._minds, field)[rows], softmax(log_weights[rows])
            if field in ("goal", "level"):
                size = len(self._minds.game.goals) if field == "goal" else 0
                answers[field] = Categorical(np.bincount(values, weights, size).astype(np.float64))
            else:
                answers[field] = Samples(values, weights)
        for field, probs in revealed.items():
            if len(rows := np.flatnonzero(probs.any(1))):
                answers[field] = Categorical(softmax(log_weights[rows]) @ probs[rows])
        shares: dict[str, float] = {}
        for names, kind in self._kinds:
            if len(names) > 1:
                shares |= zip(names, np.bincount(kind, softmax(log_weights)), strict=True)
        return Estimate(**answers, diagnostics=shares, notes=notes)
