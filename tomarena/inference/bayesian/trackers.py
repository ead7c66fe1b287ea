"""Trackers say how likely each mind makes what is seen, summing over whatever is not.

This file has the two for minds whose memory the observer need not guess at; `branching.py` has the
general one.
"""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from ...model.arrays import Floats, restrict
from ...model.crowd import Crowd
from ...model.game import HIDDEN
from ...model.lens import Lens
from ...model.step import Percept, Step, View
from .chain import GUESSED, Chain, Layer
from .passes import RULED_OUT, forward
from .trellis import Stretch, pack

__all__ = ["RULED_OUT", "Direct", "Forward", "Tracker", "action_evidence", "log_chance"]

VIEWS_KEPT = 1024


def log_chance(chances: Floats) -> Floats:
    return np.log(chances, out=np.full(chances.shape, RULED_OUT), where=chances > 0)


def action_evidence(step: Step) -> Floats:
    """Return the chance of a step between seen states, up to a factor, under each action.

    Where another player's action is hidden too, it is taken to be random.
    """
    return _explained(step)[0]


def _explained(step: Step) -> tuple[Floats, bool]:
    """Return `action_evidence`, and whether it rests on a guess at others' moves."""
    evidence = np.zeros(len(step.before.legal))
    if step.seen[step.actor] != HIDDEN:
        evidence[step.action] = 1
        return evidence, False
    tables = step.before.game.tables
    matrix, first = tables.transitions, step.before.index * tables.n_joint
    ends = matrix.indptr[first : first + tables.n_joint + 1]
    entries = ends[0] + np.flatnonzero(matrix.indices[ends[0] : ends[-1]] == step.after.index)
    joints = np.array(np.unravel_index(ends.searchsorted(entries, "right") - 1, tables.n_actions))
    seen = np.array(step.seen)[:, None]
    fitting = ((joints == seen) | (seen == HIDDEN)).all(0)
    np.add.at(evidence, joints[step.actor, fitting], matrix.data[entries[fitting]])
    others = np.delete(joints[:, fitting], step.actor, 0)
    return evidence, bool(np.count_nonzero(evidence) > 1 and (others != others[:, :1]).any())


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
        self._views: dict[View, View] = {}

    def _actors(self, view: View) -> View:
        """Return the view from the actor's seat. It is kept, since a view caches its index."""
        if view not in self._views:
            if len(self._views) == VIEWS_KEPT:
                self._views.clear()
            self._views[view] = replace(view, own_legal=view.legal)
        return self._views[view]

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_views": {}}

    def begin(self, view: View) -> None:
        self._perceive(Percept(self._actors(view)))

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
            evidence, guessed = _explained(step)
            log_chances = log_chance(self.probs() @ evidence)
            if guessed:
                self.caveat = GUESSED
        step = Step(self.view, self._actors(step.after), *step[2:])
        self._perceive(Percept(step.after, step))
        return log_chances


class Forward(Tracker):
    """The forward algorithm, for stationary minds that a spectator sees through a lens.

    Args:
        chain: one for this game, actor and lens, which trackers can share.
    """

    def __init__(self, crowd: Crowd, lens: Lens, chain: Chain | None = None) -> None:
        self.crowd = crowd
        self.chain = chain or Chain(crowd.minds.game, crowd.minds.player, lens)
        self.table = np.ascontiguousarray(crowd.table(), np.float64)

    def stand(self, layer: Layer, mass: Floats | None = None) -> None:
        """Go to a layer, with each mind's chances (n, K) of its states; by default its fit."""
        self._layer = layer
        self._mass = np.tile(layer.fit[:, None], len(self.table)) if mass is None else mass

    def begin(self, view: View) -> None:
        self.stand(self.chain.opening(view.percept) or self.chain.afresh(view.percept, False))

    def probs(self) -> Floats:
        probs = np.einsum("sk,ksa->ka", self._mass, self.table[:, self._layer.states])
        return restrict(probs, np.ones(1, bool))

    def advance(self, step: Step) -> Floats:
        chain, reading = self.chain, step.after.percept
        layer = chain.following(self._layer, step.seen, reading, step.terminated)
        if layer is None:
            self.stand(chain.afresh(reading, step.terminated))
            return np.full(len(self.table), RULED_OUT)
        if layer.guessed:
            self.caveat = GUESSED
        packed = pack([Stretch([self._layer, layer])])
        log_chances, mass = forward(chain.links, packed, self.table, self._mass)
        self.stand(layer, mass)
        return log_chances

    def revealed(self) -> dict[str, Floats]:
        game = self.chain.game
        if not game.worlds:
            return {}
        worlds = game.world(game.tables.states[self._layer.states])
        return {"world": self._mass.T @ np.eye(len(game.worlds))[worlds]}
