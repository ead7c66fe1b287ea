"""A game seen through a lens is a hidden Markov chain, whose layers hold for every mind."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ...model.arrays import Floats, Ints
from ...model.game import Game, State
from ...model.lens import Lens
from ...model.tables import joint_product
from .passes import Links, reach

GUESSED = "other players' unseen moves are taken to be random"


class Layer(NamedTuple):
    """The states that one moment could be in, whatever the actor's mind.

    Attributes:
        states: rows of the tables.
        fit: the chance of the moment's reading in each, up to a factor.
        evidence: (J,), the chance of what was read of the move before, under each joint action.
        action: the actor's move, if it and the states on both sides of it are certain; else -1.
        guessed: whether the other players might have made more than one move.
    """

    states: Ints
    fit: Floats
    evidence: Floats
    action: int = -1
    guessed: bool = False


class Chain:
    """Turns a spectator's readings into layers. The other players move at random.

    A reading of None says nothing, and nor does an `ended` of None.

    Args:
        unseen: (S,), the chance that each state is hidden, in place of the lens's blind spots.
    """

    def __init__(self, game: Game, player: int, lens: Lens, unseen: Floats | None = None) -> None:
        self.game, self.player, self._lens = game, player, lens
        self.tables = tables = game.tables
        self._unseen = np.full(tables.n_states, np.nan) if unseen is None else unseen
        odds = [tables.uniform(seat) for seat in range(len(game.players))]
        odds[player] = np.ones_like(odds[player])
        joints = np.indices(tables.n_actions).reshape(len(odds), -1)
        own, joints[player] = joints[player].copy(), 0
        self._others_move = np.asarray(np.ravel_multi_index(tuple(joints), tables.n_actions))
        matrix = tables.transitions
        self.links = Links(matrix.indptr, matrix.indices, matrix.data, own, joint_product(odds))

    def _fit(self, states: Ints, reading: State | None, ended: bool | None) -> Floats:
        game, rows = self.game, self.tables.states
        fit = np.ones(len(states))
        if reading is not None:
            if len(new := states[np.isnan(self._unseen[states])]):  # each costs a scene
                self._unseen[new] = self._lens.occluded(game, self.player, rows[new])
            percepts = game.percepts(rows[states], None)
            fit = self._lens.likelihood(game, reading, percepts, self._unseen[states])
        return fit if ended is None else fit * (self.tables.terminal[states] == ended)

    def opening(self, reading: State | None) -> Layer | None:
        """Return an episode's first layer. It may open anywhere, if no usual start fits."""
        (states,) = self.tables.start.nonzero()
        weights = self.tables.start[states] * self._fit(states, reading, False)
        return self.layer(states, weights) if weights.any() else self.anywhere(reading, False)

    def anywhere(self, reading: State | None, ended: bool | None) -> Layer | None:
        """Return every state that fits a reading, if any does."""
        states = np.arange(self.tables.n_states)
        weights = self._fit(states, reading, ended)
        return self.layer(states, weights) if weights.any() else None

    def afresh(self, reading: State | None, ended: bool | None) -> Layer:
        """Return where to carry on from, after a reading that the rules do not allow."""
        states = np.arange(self.tables.n_states)
        return self.anywhere(reading, ended) or self.layer(states, np.ones(len(states)))

    def layer(self, states: Ints, weights: Floats) -> Layer:
        """Return a layer with nothing before it, and these odds of its states."""
        kept = weights > 0
        return Layer(states[kept], weights[kept] / weights.sum(), np.zeros(self.tables.n_joint))

    def following(
        self, layer: Layer, seen: Sequence[int], reading: State | None, ended: bool | None
    ) -> Layer | None:
        """Return the next layer, or None if the rules do not allow what was read."""
        evidence = self._lens.joint_likelihood(seen, self.tables.n_actions)
        joints, targets, chances = reach(self.links, layer.states, evidence)
        states = np.flatnonzero(np.bincount(targets))
        fit = self._fit(states, reading, ended)
        if not fit.any():
            return None
        states, fit = states[fit > 0], fit[fit > 0]
        used = np.isin(targets, states, kind="table")
        actions = self.links.own[joints[used]]
        guessed = bool(np.ptp(self._others_move[joints[used]]))
        if len(layer.states) == len(states) == 1 and not np.ptp(actions):
            # Scaled so that the step's chance is the policy's own, as when moves are counted.
            return Layer(states, np.ones(1) / chances[used].sum(), evidence, int(actions[0]))
        return Layer(states, fit, evidence, -1, guessed)
