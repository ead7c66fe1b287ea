"""A posterior over level-k planners, with forgetting (Yoshida, Seymour, Friston and Dolan 2010)."""

from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ...model.arrays import Floats, frozen, softmax
from ...model.estimate import Estimate
from ...model.mind import Minds
from ...model.step import Step
from ...planning.board import MAX_SWEEPS
from ...planning.levels import Ladder, Rung
from ..bayesian.filter import Fields
from ..bayesian.trackers import log_chance
from .candidates import DRAWN, Candidates, doubt, rivals

FORGETTING = 0.95
REMEMBERED_ANSWERS = 64


class PlannerPosterior:
    """Each of the player's moves sets score := forgetting * score + ln p(move | candidate)."""

    def __init__(
        self, ladder: Ladder, player: int, candidates: Candidates, forgetting: float = FORGETTING
    ) -> None:
        self._game, self._player, self._forgetting = ladder.game, player, forgetting
        self.minds = Minds(ladder.game, player, candidates.minds)
        self.rungs = _rungs(ladder, player, self.minds)
        self._policies = frozen(np.array([rung.policy for rung in self.rungs]))
        self._choices = ladder.game.tables.legal[player].sum(1)
        self._log_prior, self._scores = np.log(candidates.probs), np.zeros(len(self.minds))
        self.weights = softmax(self._log_prior)
        self.moves = 0
        self._fields = Fields(self.minds)
        self._twins: dict[tuple[int, int], bool] = {}
        self._caveats = [DRAWN] * candidates.drawn
        if not all(rung.settled for rung in self.rungs):
            self._caveats.append(f"Some values never settled; they look {MAX_SWEEPS:,} rounds on.")

    def predict(self, state: int) -> Floats:
        return self.weights @ self._policies[:, state]

    def hypotheses(self) -> tuple[Floats, Floats]:
        return self.weights, self._policies

    def observe(self, step: Step) -> None:
        if self._choices[state := step.before.index] > 1:
            chances = self._policies[:, state, step.joint[self._player]]
            self._scores = self._forgetting * self._scores + log_chance(chances)
            self.weights = softmax(self._log_prior + self._scores)
            self.moves += 1

    def likeliest(self) -> int:
        """Return the best candidate of the likeliest level; ties go to the lower level."""
        level = np.bincount(self.minds.level, self.weights).argmax()
        return int((self.weights * (self.minds.level == level)).argmax())

    def estimate(self) -> Estimate:
        notes = [*self._doubts(), *self._caveats]
        return self._fields.estimate(self._log_prior + self._scores, notes)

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


def _rungs(ladder: Ladder, player: int, minds: Minds) -> list[Rung]:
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
