"""The partially observable problem that one seat of a game faces, and Bayes' rule in it."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ..model.arrays import Bools, Floats, Ints, restrict
from ..model.game import HIDDEN, Game
from ..model.mind import over_worlds
from ..model.step import Step, View
from ..model.tables import joint_product

MAX_CACHED = 4096


class Beliefs(NamedTuple):
    """What B minds believe after the same percept.

    Attributes:
        sight: the number of that percept.
        probs: (B, width), over the states that give it: `POMDP.members(sight)`.
        surprised: (B,), whether each had thought it impossible.
    """

    sight: int
    probs: Floats
    surprised: Bools


class POMDP:
    """One seat of a game. It perceives its percept, its legal moves and any public moves.

    States that look alike share a *sight*, and a belief spreads over one sight's states only, so
    whatever is seen costs nothing (mixed observability: Ong, Png, Hsu and Lee 2010).

    Args:
        others: the other players' policies (S, A) by seat; one left out moves at random.

    Attributes:
        mdp: the problem if everything were seen.
        sights: (S,) the sight of each state.
        slots: (S,) the place of each state among the members of its sight.
        moves: sparse (S, A * cues * S), the chance of each cue and next state under each action.
            A cue is the others' joint move, or always 0 where that is not seen.
    """

    def __init__(
        self, game: Game, player: int = 0, others: Mapping[int, Floats] | None = None
    ) -> None:
        self.game, self.player, self.tables = game, player, game.tables
        self.mdp = self.tables.mdp(player, others)
        looks = np.column_stack([game.percepts(self.tables.states, player), self.mdp.legal])
        self._looks, self.sights = np.unique(looks, axis=0, return_inverse=True)
        self._order = self.sights.argsort(kind="stable")
        self.widths: Ints = np.bincount(self.sights)
        self._firsts = np.append(0, self.widths.cumsum())
        self.slots: Ints = self._order.argsort() - self._firsts[self.sights]
        self._numbers = {look.tobytes(): sight for sight, look in enumerate(self._looks)}
        self._watched = [
            seat for seat in range(len(game.players)) if seat != player and not game.private_moves
        ]
        self.n_cues = math.prod(self.tables.n_actions[seat] for seat in self._watched)
        self.moves = self._moves(others or {})
        self._worlds = np.asarray(game.world(self.tables.states)) if game.worlds else None
        self._blocks: dict[tuple[int, int, int | None, int], sparse.csr_array] = {}

    def _moves(self, others: Mapping[int, Floats]) -> sparse.csr_array:
        tables, rows = self.tables, self.mdp.transitions
        if self._watched:
            policies = [
                restrict(others[seat], legal | tables.terminal[:, None])
                if seat in others
                else tables.uniform(seat)
                for seat, legal in enumerate(tables.legal)
            ]
            policies[self.player] = self.mdp.legal.astype(np.float64)
            chances = joint_product(policies).ravel()
            joints = np.arange(chances.size).reshape(-1, *tables.n_actions)
            order = np.moveaxis(joints, 1 + self.player, 1).ravel()
            rows = sparse.diags_array(chances[order]) @ tables.transitions[order]
        moves = sparse.csr_array(rows.reshape((tables.n_states, -1)), copy=True)
        moves.eliminate_zeros()
        return moves

    def members(self, sight: int) -> Ints:
        """Return the rows of the tables that look alike."""
        return self._order[self._firsts[sight] : self._firsts[sight + 1]]

    def sight(self, view: View) -> int:
        """Return the sight that a view shows or, if these rules cannot give it, the nearest."""
        look = np.append(view.percept, view.legal).astype(self._looks.dtype)
        if (sight := self._numbers.get(look.tobytes())) is not None:
            return sight
        differs, n = self._looks != look, len(view.percept)
        clashes = differs[:, :n] & (self._looks[:, :n] != HIDDEN) & (look[:n] != HIDDEN)
        return int(np.lexsort((differs.sum(1), clashes.sum(1)))[0])

    def sight_of(self, given: Any) -> int:
        """Return the sight of a percept that a user typed, or of a whole state."""
        row = np.atleast_1d(np.asarray(given, object)).tolist()
        if HIDDEN not in row:
            return int(self.sights[self.tables.index([self.game.state(given)])[0]])
        percepts = self._looks[:, : len(self.game.sizes)]
        fits = np.flatnonzero(len(row) == percepts.shape[1] and (percepts == row).all(1))
        if len(fits) != 1:
            cause = "leaves its legal moves open; give the state" if len(fits) else "never occurs"
            raise ValueError(f"the percept {given!r} of {self.game.players[self.player]} {cause}")
        return int(fits[0])

    def starts(self, opinions: Sequence[ArrayLike | None]) -> sparse.csr_array:
        """Return the chances (B, S) of opening states, from opinions on the worlds.

        None stands for the true odds.
        """
        rows = [sparse.csr_array(self._start(opinion)[None]) for opinion in opinions]
        return sparse.csr_array(sparse.vstack(rows))

    def opening(self, sight: int, opinions: Sequence[ArrayLike | None]) -> Beliefs:
        """Return beliefs as an episode opens, from opinions on the worlds (None: the true odds)."""
        return self.opened(sight, self.starts(opinions))

    def opened(self, sight: int, starts: sparse.csr_array) -> Beliefs:
        support = np.unique(starts.indices).astype(np.int64)
        mass = starts[:, self.members(sight)].toarray()
        return self._settled(sight, mass, support, starts[:, support].toarray())

    def openings(self, starts: sparse.csr_array) -> sparse.csr_array:
        """Return every belief (N, S) that an episode can open with."""
        entries, n_sights = starts.tocoo(), len(self.widths)
        events = entries.row.astype(np.int64) * n_sights + self.sights[entries.col]
        expected, rows = np.unique(events, return_inverse=True)
        probs = entries.data / np.bincount(rows, entries.data)[rows]
        found = [sparse.csr_array((probs, (rows, entries.col)), (len(expected), len(self.sights)))]
        real = np.unique(self.sights[self.tables.start > 0])
        foreseen = np.bincount(expected % n_sights, minlength=n_sights)[real] == starts.shape[0]
        found += [self.spread(self.opened(sight, starts)) for sight in real[~foreseen]]
        return sparse.csr_array(sparse.vstack(found))

    def _start(self, opinion: ArrayLike | None) -> Floats:
        """Return the chance of each opening state, given the chance of each world."""
        start, names = self.tables.start, self.game.worlds
        if opinion is None:
            return start
        if self._worlds is None:
            raise ValueError(f"{self.game.name} names no worlds, so a mind cannot have a belief")
        chances = over_worlds(opinion, names, "belief")
        odds = np.bincount(self._worlds, start, len(names))
        believed = start * (chances / np.where(odds > 0, odds, 1))[self._worlds]
        (openings,) = start.nonzero()
        for world in np.flatnonzero(chances * (odds == 0)).tolist():  # believed, yet never so
            states = np.flatnonzero((self._worlds == world) & ~self.tables.terminal)
            if not len(states):
                raise ValueError(f"a belief gives weight to {names[world]!r}, which no state has")
            nearness = self._nearness(openings, states)
            closest = nearness == nearness.max(1, keepdims=True)
            believed[states] = chances[world] * (start[openings] / closest.sum(1)) @ closest
        return np.asarray(believed)

    def update(self, beliefs: Beliefs, step: Step) -> Beliefs:
        """Return the beliefs after a step that this seat saw."""
        return self.after(beliefs, step.seen, self.sight(step.after))

    def after(self, beliefs: Beliefs, joint: Sequence[int], sight: int) -> Beliefs:
        """Return the beliefs after a joint action (others' may be `HIDDEN`) and a new sight."""
        action, seen = joint[self.player], [joint[seat] for seat in self._watched]
        sizes = [self.tables.n_actions[seat] for seat in self._watched]
        cue = int(np.ravel_multi_index(seen, sizes)) if seen and HIDDEN not in seen else None
        key = beliefs.sight, action, cue, sight
        if key not in self._blocks:
            if len(self._blocks) >= MAX_CACHED:
                self._blocks.clear()
            self._blocks[key] = self._onward(*key[:3])[:, self.members(sight)].T.tocsr()
        mass = (self._blocks[key] @ beliefs.probs.T).T
        if (totals := mass.sum(1, keepdims=True)).all():
            return Beliefs(sight, mass / totals, np.zeros(len(mass), bool))
        # Each mind revises what it expected or, if even its move was impossible, what it believed.
        onward, before = self._onward(beliefs.sight, action, None), self.members(beliefs.sight)
        support = np.union1d(onward.indices, before)
        expected = beliefs.probs @ onward[:, support]
        stuck = ~expected.any(1, keepdims=True)
        expected[:, support.searchsorted(before)] += stuck * beliefs.probs
        possible = np.diff(self._blocks[key].indptr) > 0
        return self._settled(sight, mass, support, expected, possible)

    def _onward(self, sight: int, action: int, cue: int | None) -> sparse.csr_array:
        """Return the chance (width, S) of the cue and each next state, from a sight's states."""
        members, n = self.members(sight), self.mdp.n_states
        if cue is None:
            return self.mdp.transitions[members * self.mdp.n_actions + action]
        first = (action * self.n_cues + cue) * n
        return self.moves[members][:, first : first + n]

    def _settled(
        self, sight: int, mass: Floats, support: Ints, expected: Floats, possible: Bools | int = 0
    ) -> Beliefs:
        """Normalise. A mind with no mass left moves what it expected to the nearest states.

        Those that the rules make `possible` here come before all others.
        """
        surprised = ~np.asarray(mass.any(1))
        if surprised.any():
            nearness = self._nearness(support, self.members(sight))
            nearness += possible * (1 + len(self.game.sizes))
            for row in np.flatnonzero(surprised):
                best = nearness[expected[row] > 0].max()
                mass[row] = expected[row] @ (nearness == best)
        return Beliefs(sight, mass / mass.sum(1, keepdims=True), surprised)

    def _nearness(self, sources: Ints, targets: Ints) -> Ints:
        """Count the columns on which each source state agrees with each target."""
        columns = self.tables.states.T
        return np.asarray(sum(column[sources, None] == column[targets] for column in columns))

    def spread(self, beliefs: Beliefs) -> sparse.csr_array:
        """Return the beliefs over all states, sparse (B, S)."""
        rows, slots = beliefs.probs.nonzero()
        entries = beliefs.probs[rows, slots], (rows, self.members(beliefs.sight)[slots])
        return sparse.csr_array(entries, (len(beliefs.probs), self.mdp.n_states))

    def over_worlds(self, beliefs: Beliefs) -> Floats:
        """Return the chance (B, worlds) that each belief gives each of the game's worlds."""
        assert self._worlds is not None
        worlds = self._worlds[self.members(beliefs.sight)]
        return np.asarray(beliefs.probs @ (worlds[:, None] == np.arange(len(self.game.worlds))))
