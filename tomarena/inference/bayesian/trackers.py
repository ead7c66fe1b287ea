"""Trackers say how likely each mind makes what is seen, summing over whatever is not.

This file has the two for minds whose memory the observer need not guess at; `branching.py` has the
general one.
"""

from abc import ABC, abstractmethod

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.crowd import Crowd
from ...model.game import HIDDEN
from ...model.lens import Lens
from ...model.step import Percept, Step, View

# The log-likelihood of a move that a mind rules out. It is finite, so that when every mind has
# been wrong the least wrong ones carry on, yet low enough to weigh exactly 0 until then.
RULED_OUT = -1e6


def log_chance(chances: Floats) -> Floats:
    return np.log(chances, out=np.full(chances.shape, RULED_OUT), where=chances > 0)


def action_evidence(step: Step) -> Floats:
    """Return the chance of a step between seen states, up to a factor, under each action.

    Where actions are hidden, any other player is taken to move at random.
    """
    evidence = np.zeros(len(step.before.legal))
    if step.seen[step.actor] != HIDDEN:
        evidence[step.action] = 1
        return evidence
    transitions = step.before.game.tables.mdp(step.actor).transitions
    row = step.before.index * len(evidence)
    return transitions[row : row + len(evidence)].tocsc()[:, [step.after.index]].toarray()[:, 0]


class Tracker(ABC):
    """Follows K minds. It never changes an array in place, so a shallow copy is a snapshot.

    Attributes:
        crowd: the minds, with a memory of theirs.
        caveat: why its chances are not exact, if they are not.
    """

    crowd: Crowd
    caveat: str | None = None

    @abstractmethod
    def begin(self, view: View) -> None:
        """Open an episode."""

    @abstractmethod
    def probs(self) -> Floats:
        """Return each mind's chance of each next action, (K, A)."""

    @abstractmethod
    def advance(self, step: Step) -> Floats:
        """Take in a step, and return each mind's log-chance of it, up to a shared constant."""

    def revealed(self) -> dict[str, Floats]:
        """Return what each mind now believes or intends, as (K, n) probabilities by field."""
        return self.crowd.revealed()


class Direct(Tracker):
    """For an observer who knows all that the actor has perceived."""

    def __init__(self, crowd: Crowd) -> None:
        self.crowd = crowd

    def begin(self, view: View) -> None:
        self._perceive(Percept(view))

    def _perceive(self, percept: Percept) -> None:
        self.crowd, self.view = self.crowd.after(percept), percept.view
        self._probs: Floats | None = None

    def probs(self) -> Floats:
        if self._probs is None:
            self._probs = self.crowd.probs(self.view)
        return self._probs

    def advance(self, step: Step) -> Floats:
        log_chances = np.zeros(len(self.crowd.minds))
        if not step.before.forced:
            log_chances = log_chance(self.probs() @ action_evidence(step))
        self._perceive(Percept(step.after, step))
        return log_chances


class Forward(Tracker):
    """The forward algorithm, for stationary minds in a game of one player seen through a lens."""

    def __init__(self, crowd: Crowd, lens: Lens) -> None:
        self.crowd, self._lens = crowd, lens
        self._game = game = crowd.minds.game
        self._tables = game.tables
        self._occluded = lens.occluded(game, 0, game.tables.states)
        self._table = crowd.table()

    def _fit(self, view: View, ended: bool) -> Floats:
        tables = self._tables
        chances = self._lens.likelihood(self._game, view.percept, tables.states, self._occluded)
        return np.asarray(chances * (tables.terminal == ended))

    def _settle(self, states: Ints, mass: Floats) -> None:
        kept = mass.any(0)
        self._states, self._mass = states[kept], mass[:, kept] / mass.sum(1, keepdims=True)

    def begin(self, view: View) -> None:
        fit = self._fit(view, ended=False)
        self._restart(fit * self._tables.start if fit @ self._tables.start else fit)

    def _restart(self, weights: Floats) -> None:
        (states,) = weights.nonzero()
        self._settle(states, np.tile(weights[states], (len(self._table), 1)))

    def probs(self) -> Floats:
        return np.asarray(np.einsum("ks,ksa->ka", self._mass, self._table[:, self._states]))

    def advance(self, step: Step) -> Floats:
        n_actions = self._table.shape[2]
        evidence = self._lens.action_likelihood(step.seen[0], n_actions)
        fit = self._fit(step.after, step.terminated)
        rows = self._tables.transitions[
            (self._states[:, None] * n_actions + np.arange(n_actions)).ravel()
        ]
        states = np.unique(rows.indices[fit[rows.indices] > 0])
        moves = rows[:, states]

        def carried(policies: Floats) -> Floats:
            flow = self._mass[..., None] * policies * evidence
            return np.asarray(flow.reshape(len(flow), -1) @ moves * fit[states])

        mass = carried(self._table[:, self._states])
        totals = mass.sum(1)
        if not totals.all():  # a mind that rules the step out is taken to have slipped
            slipped = carried(self._tables.uniform(0)[self._states])
            mass = np.where(totals[:, None] > 0, mass, slipped)
            mass[~mass.any(1)] = fit[states]
        if len(states):
            self._settle(states, mass)
        else:
            self._restart(fit)
        return log_chance(totals)
