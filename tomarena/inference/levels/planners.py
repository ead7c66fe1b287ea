"""A posterior over level-k planners, with forgetting (Yoshida, Seymour, Friston and Dolan 2010)."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, lru_cache

import numpy as np

from ...model.arrays import Floats, frozen, softmax
from ...model.estimate import Estimate
from ...model.mind import MAX_LEVEL, Mind, Minds
from ...model.step import Step
from ...planning.board import MAX_SWEEPS
from ...planning.evaluation import Endless
from ...planning.levels import Ladder, Rung
from ...planning.response import earnings
from ..bayesian.filter import Fields
from ..bayesian.trackers import log_chance
from .candidates import Candidates, doubt, rivals

FORGETTING = 0.95
REMEMBERED_ANSWERS = 64
MAX_STEPS = 2048  # of an episode over which levels are compared


class PlannerPosterior:
    """Each of the player's moves sets score := forgetting * score + ln p(move | candidate)."""

    def __init__(
        self, ladder: Ladder, player: int, candidates: Candidates, forgetting: float = FORGETTING
    ) -> None:
        self._game, self._player, self._forgetting = ladder.game, player, forgetting
        found = _bounded_rungs(ladder, player, candidates)
        self._caveats = []
        if lost := len(candidates.minds) - len(found):
            self._caveats.append(f"It leaves out {lost} of the minds, whose values are unbounded.")
            candidates = candidates.only(list(found))
        self._candidates, self.rungs = candidates, list(found.values())
        self.minds = Minds(ladder.game, player, candidates.minds)
        self._policies = frozen(np.array([rung.policy for rung in self.rungs]))
        self._choices = ladder.game.tables.legal[player].sum(1)
        self._log_prior, self._scores = np.log(candidates.probs), np.zeros(len(self.minds))
        self.weights = softmax(self._log_prior)
        self.moves = 0
        self._fields = Fields(self.minds)
        self._twins: dict[tuple[int, int], bool] = {}
        if not all(rung.settled for rung in self.rungs):
            self._caveats.append(f"Some values never settled; they look {MAX_SWEEPS:,} rounds on.")

    def predict(self, state: int) -> Floats:
        return self.weights @ self._policies[:, state]

    def policy(self) -> Floats:
        return np.tensordot(self.weights, self._policies, 1)

    def hypotheses(self) -> tuple[Floats, Floats]:
        return self.weights, self._policies

    def observe(self, step: Step) -> None:
        if self._choices[state := step.before.index] > 1:
            chances = self._policies[:, state, step.joint[self._player]]
            self._scores = self._forgetting * self._scores + log_chance(chances)
            self.weights = softmax(self._log_prior + self._scores)
            self.moves += 1

    def by_level(self) -> dict[int, float]:
        """Return the best candidate of each level, from the lowest, with that level's chance."""
        levels, logs = self.minds.level, self._log_prior + self._scores
        shares = np.bincount(levels, self.weights).tolist()
        present = np.unique(levels).tolist()
        return {int(np.where(levels == k, logs, -np.inf).argmax()): shares[k] for k in present}

    def likeliest(self) -> int:
        """Return the best candidate of the likeliest level; ties go to the lower level."""
        level = np.bincount(self.minds.level, self.weights).argmax()
        return int((self.weights * (self.minds.level == level)).argmax())

    def estimate(self) -> Estimate:
        notes = [*self._doubts(), *self._caveats]
        estimate = self._fields.estimate(self._log_prior + self._scores, notes)
        return self._candidates.reportable(estimate)

    def _doubts(self) -> list[str]:
        if len(self._game.players) == 1:
            return ["With nobody else to reason about, every level above 0 plays alike."]
        if not self.moves or not (pair := rivals(self.minds.level, self.weights)):
            return []
        if pair not in self._twins:
            first, second = (self.rungs[row].policy for row in pair)
            self._twins[pair] = bool(np.allclose(first, second, 0, 1e-6))
        note = doubt(self._game, pair, self.minds.level, self.minds.desire)
        return [note + " They play alike everywhere, so no move can." * self._twins[pair]]


def _bounded_rungs(ladder: Ladder, player: int, candidates: Candidates) -> dict[int, Rung]:
    """Plan by row. At discount 1, a mind that could gain for ever has no plan, and is left out."""
    try:
        return dict(enumerate(_rungs(ladder, player, candidates.minds)))
    except Endless:
        found = {}
        for row, mind in enumerate(candidates.minds):
            with suppress(Endless):
                (found[row],) = _rungs(ladder, player, [mind])
        if not found:
            raise
        return found


def _rungs(ladder: Ladder, player: int, minds: Sequence[Mind]) -> list[Rung]:
    believers = defaultdict(list)
    for row, mind in enumerate(minds):
        believers[mind.game or ladder.game].append(row)
    found: dict[int, Rung] = {}
    for game, rows in believers.items():
        planner = ladder if game is ladder.game else Ladder(game)
        found.update(zip(rows, planner.rungs(player, [minds[row] for row in rows]), strict=True))
    return [found[row] for row in range(len(minds))]


class OneAbove:
    """Answers the likeliest candidate for each other player, and so plays one level above them.

    Until someone has moved it plays at level 1. With no rationality of its own, it takes that of
    the first player in `others`.
    """

    def __init__(self, ladder: Ladder, own: Minds, others: Sequence[PlannerPosterior]) -> None:
        self._ladder, self._own, self._others = ladder, own, others
        self._answer = lru_cache(REMEMBERED_ANSWERS)(self._plan)

    @property
    def level(self) -> int:
        seen = [int(other.minds.level[other.likeliest()]) for other in self._others if other.moves]
        return 1 + max(seen, default=0)

    def probs(self, state: int) -> Floats:
        rows = tuple((other.likeliest(), other.moves > 0) for other in self._others)
        return np.asarray(self._answer(rows)[state])

    def _plan(self, rows: tuple[tuple[int, bool], ...]) -> Floats:
        own, rationality = self._own, self._own.rationality
        if own[0].rationality is None and rows:
            rationality = self._others[0].minds.rationality[[rows[0][0]]]
        company = {
            other.minds.player: other.rungs[row]
            for other, (row, moved) in zip(self._others, rows, strict=True)
            if moved
        }
        (rung,) = self._ladder.respond(
            own.player, company, own.desire, rationality, own[0].discount
        )
        return rung.policy


class BestLevel:
    """Plays the level that earns most in an episode, against its posterior over one partner.

    A board's levels plan for endless play, so in short episodes one above is not the best reply.
    Its levels run from 1 to one above the partner's highest. With no rationality of its own, it
    takes the candidates' median.
    """

    def __init__(self, ladder: Ladder, own: Minds, partner: PlannerPosterior) -> None:
        self._own, self._partner, mind = own, partner, own[0]
        if mind.rationality is None:
            mind = replace(mind, rationality=float(np.median(partner.minds.rationality)))
        levels = range(1, min(int(partner.minds.level.max()) + 1, MAX_LEVEL) + 1)
        self._rungs = ladder.rungs(own.player, [replace(mind, level=k) for k in levels])
        self._against = cache(self._earnings)
        self._chosen, self._moves = 1, -1

    @property
    def level(self) -> int:
        if self._moves != self._partner.moves:
            shares = self._partner.by_level().items()
            expected = np.sum([share * self._against(row) for row, share in shares], 0)
            self._chosen, self._moves = 1 + int(expected.argmax()), self._partner.moves
        return self._chosen

    def probs(self, state: int) -> Floats:
        return np.asarray(self._rungs[self.level - 1].policy[state])

    def _earnings(self, row: int) -> Floats:
        own, theirs = self._own, self._partner.rungs[row].policy
        tables, steps = own.game.tables, min(own.game.max_steps, MAX_STEPS)
        reward = tables.features[own.player] @ own.desire[0]
        discount = 1.0 if own[0].discount is None else own[0].discount
        pairs = [(theirs, r.policy) if own.player else (r.policy, theirs) for r in self._rungs]
        return np.array([earnings(tables, pair, reward, steps, discount) for pair in pairs])
