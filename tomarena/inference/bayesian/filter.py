"""Bayes' rule over a set of minds, each running the policy that an actor would run."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...model.arrays import Floats, softmax
from ...model.crowd import Crowd
from ...model.estimate import Categorical, Estimate, Samples
from ...model.game import HIDDEN
from ...model.mind import Minds
from ...model.step import Percept, Step, View
from .foresight import policy_tables

# The log-likelihood of a move that a mind rules out. It is finite, so that when every mind has
# been wrong the least wrong ones carry on, yet low enough to weigh exactly 0 until then.
RULED_OUT = -1e6


def action_evidence(step: Step) -> Floats:
    """Return the chance of what was seen, up to a factor, under each of the actor's actions.

    Where actions are hidden, any other player is taken to move at random.
    """
    evidence = np.zeros(len(step.before.legal))
    if step.seen[step.actor] != HIDDEN:
        evidence[step.action] = 1
        return evidence
    transitions = step.before.game.tables.mdp(step.actor).transitions
    row = step.before.index * len(evidence)
    return transitions[row : row + len(evidence)].tocsc()[:, [step.after.index]].toarray()[:, 0]


def log_chance(chances: Floats) -> Floats:
    return np.log(chances, out=np.full(chances.shape, RULED_OUT), where=chances > 0)


class Filter:
    """Weighted minds. With every mind of a finite prior, it is the exact posterior.

    Attributes:
        surprises: how many moves were ruled out by every mind that still had weight.
    """

    def __init__(self, crowd: Crowd, log_weights: Floats) -> None:
        self.surprises = 0
        self._opening = True
        self._view: View | None = None
        self._adopt(crowd, log_weights)

    def _adopt(self, crowd: Crowd, log_weights: Floats) -> None:
        self.crowd = crowd
        self._fields = Fields(crowd.minds)
        self._reweigh(log_weights)

    def _reweigh(self, log_weights: Floats) -> None:
        self.log_weights: Floats = log_weights - log_weights.max()
        self.weights = softmax(log_weights)

    def begin(self) -> None:
        self._opening = True

    def predict(self, view: View) -> Floats:
        """Return the posterior predictive; call it once before each `observe`."""
        self._view = view
        if self._opening:
            self._opening = False
            self._perceive(Percept(view))
        if view.forced:
            return view.legal.astype(np.float64)
        self._probs = self.crowd.probs(view)
        return self.weights @ self._probs

    def observe(self, step: Step) -> None:
        if not step.before.forced:
            evidence = action_evidence(step)
            chances = self._probs @ evidence
            self.surprises += not self.weights @ chances
            self._weigh(log_chance(chances), step.before, evidence)
        self._view = step.after
        self._perceive(Percept(step.after, step))

    def _weigh(self, log_chances: Floats, view: View, evidence: Floats) -> None:
        self._reweigh(self.log_weights + log_chances)

    def _perceive(self, percept: Percept) -> None:
        self.crowd.update(percept)

    def hypotheses(self) -> tuple[Floats, Floats] | None:
        """Return the minds' weights (K,) and policies (K, S, A), once a view has been seen."""
        tables = policy_tables(self.crowd, self._view) if self._view else None
        return None if tables is None else (self.weights, tables)

    def estimate(self) -> Estimate:
        note = f"{self.surprises} of the moves fitted none of the minds then thought possible"
        return self._fields.estimate(self.log_weights, [note] if self.surprises else [])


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
        self._policies, self._policy_of = np.unique(policies, return_inverse=True)

    def estimate(self, log_weights: Floats, notes: Sequence[str] = ()) -> Estimate:
        answers: dict[str, Any] = {}
        for field, rows in self._holders.items():
            values, weights = getattr(self._minds, field)[rows], softmax(log_weights[rows])
            if field in ("goal", "level"):
                size = len(self._minds.game.goals) if field == "goal" else 0
                answers[field] = Categorical(np.bincount(values, weights, size).astype(np.float64))
            else:
                answers[field] = Samples(values, weights)
        if len(self._policies) > 1:
            shares = np.bincount(self._policy_of, softmax(log_weights))
            answers["diagnostics"] = dict(zip(self._policies, shares, strict=True))
        return Estimate(**answers, notes=notes)
