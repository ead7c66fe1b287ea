"""A posterior over the level, memory, rationality and desire of a learner in a repeated game.

A learner's logits are linear in its desire. So where the prior over desires is Gaussian, each
candidate keeps a Gaussian too, and no desires need be drawn.
"""

from dataclasses import replace
from itertools import product

import numpy as np

from ...model.arrays import Floats, softmax
from ...model.estimate import Categorical, Estimate, Gaussian, Samples
from ...model.game import Game
from ...model.mind import Minds
from ...model.step import Step
from ...planning.repeated import Stage
from .candidates import DRAWN, Candidates, doubt, rivals
from .logits import Logits

FORGETTING = 0.99
MEMORIES = (0.5, 0.7, 0.8, 0.9, 1.0)
RATIONALITIES = (0.5, 1.0, 2.0, 4.0)  # for payoffs whose standard deviation is 1

# Players who are unsure of the others' level fit no one level. For them there is a blend: any
# weights on the gains of levels 0 and 1, with a short memory and a perfect one. Frequencies over
# the whole match stray less from even, so their weights may be larger.
BLEND_MEMORIES = (0.8, 1.0)
BLEND_SPREADS = (1.0, 1.0, 2.0, 2.0)
BLEND_SHARE = 0.9
MISFIT = 0.99


class LearnerPosterior:
    """Each round sets score := forgetting * score + ln p(move | candidate).

    Args:
        tastes: a prior over what the player wants besides the payoff. Each candidate then comes
            with and without such tastes.
    """

    def __init__(
        self,
        game: Game,
        player: int,
        candidates: Candidates,
        tastes: Gaussian | None = None,
        forgetting: float = FORGETTING,
    ) -> None:
        self._game, self._player, self._forgetting = game, player, forgetting
        self._stage, self._payoff = Stage(game), game.weights(game.payoff)
        self._latest = int(game.tables.terminal.argmin())
        self._caveats = [DRAWN] * candidates.drawn
        unit = self._stage.unit(player)

        rows = []
        for mind, chance in zip(candidates.minds, candidates.probs, strict=True):
            given = mind.rationality
            grid = [unit * r for r in RATIONALITIES] if given is None else [given]
            # Where the prior names no rationality, its desires are on the scale of the logits.
            scales = [0.0, 1.0 if given is None else given] if tastes else [0.0]
            for rationality, memory, scale in product(grid, MEMORIES, scales):
                share = chance / (len(grid) * len(MEMORIES) * len(scales))
                rows.append((replace(mind, rationality=rationality), share, memory, scale))
        listed, *columns = zip(*rows, strict=True)
        shares, self._memory, scale = np.array(columns)
        minds = self._minds = Minds(game, player, listed)
        self._log_prior = np.log(np.append(shares * (1 - BLEND_SHARE), BLEND_SHARE))

        habits = np.column_stack([self._memory, minds.rationality])
        ladders, ladder_of = np.unique(habits, axis=0, return_inverse=True)
        ladders = np.vstack([ladders, [(memory, unit) for memory in BLEND_MEMORIES]])
        self._memories, self._rationalities = ladders.T.copy()
        self._counts, self._depth = self._stage.opening(len(ladders)), max(minds.level.max(), 1)

        centre, cov = _beside(self._payoff, tastes)
        self._learners = Logits(
            ladder_of * (self._depth + 1) + minds.level,
            minds.rationality[:, None] * minds.desire + scale[:, None] * centre,
            scale[:, None, None] ** 2 * cov,
            minds.n_actions,
        )
        spreads = np.diag(unit * np.array(BLEND_SPREADS))[None] ** 2
        self._blend = Logits(np.zeros(1, np.int64), 0 * spreads[:, 0], spreads, minds.n_actions)
        self._asks_desire = bool(cov.any()) or any(mind.desire is not None for mind in minds)
        self._prediction: Floats | None = None
        self.moves = 0

    def _log_weights(self) -> Floats:
        """The learners' and, last, the blend's."""
        scores: Floats = np.concatenate([self._learners.scores, self._blend.scores])
        return self._log_prior + scores

    def predict(self, state: int) -> Floats:
        if self._prediction is None or state != self._latest:
            self._latest, legal = state, self._stage.legal[state, self._player]
            prospects = self._stage.prospects(
                self._counts, self._rationalities, self._depth, state, self._player
            )
            learners = self._learners.forecast(prospects.reshape(-1, *prospects.shape[2:]), legal)
            gains = (prospects[-len(BLEND_MEMORIES) :, :2] @ self._payoff).reshape(-1, len(legal))
            (blend,) = self._blend.forecast(gains.T[None].copy(), legal)
            weights = softmax(self._log_weights())
            self._prediction = weights[:-1] @ learners + weights[-1] * blend
        return self._prediction

    def policy(self) -> Floats:
        """Return the next move's chances for every state, since a learner goes by its history."""
        return np.asarray(self._game.tables.legal[self._player] * self.predict(self._latest))

    def observe(self, step: Step) -> None:
        state, joint = step.before.index, step.joint
        self.predict(state)
        self._learners.revise(joint[self._player], self._forgetting)
        self._blend.revise(joint[self._player], self._forgetting)
        self._counts = self._stage.tally(self._counts, self._memories, state, joint)
        self._prediction = None
        if not step.terminated:
            self._latest = step.after.index
        self.moves += 1

    def estimate(self) -> Estimate:
        logs, minds = self._log_weights(), self._minds
        weights, misfit = softmax(logs[:-1]), softmax(logs)[-1]
        scale = np.where(minds.rationality > 0, minds.rationality, 1)
        desires = self._learners.means / scale[:, None]
        mean = weights @ desires
        within = np.tensordot(weights / scale**2, self._learners.covs, 1)
        between = ((desires - mean).T * weights) @ (desires - mean)

        notes = list(self._caveats)
        if misfit > MISFIT:
            notes.append("No one level fits well: a blend of levels predicts far better.")
        if self.moves and (pair := rivals(minds.level, weights)):
            notes.append(doubt(self._game, pair, minds.level, desires))
        return Estimate(
            level=Categorical(np.bincount(minds.level, weights).astype(np.float64)),
            desire=Gaussian(mean, within + between) if self._asks_desire else None,
            rationality=Samples(minds.rationality, weights),
            diagnostics={"memory": weights @ self._memory, "blend of levels": misfit},
            notes=notes,
        )


def _beside(payoff: Floats, tastes: Gaussian | None) -> tuple[Floats, Floats]:
    """Take the payoff's direction out of a prior, since its weight is the rationality."""
    across = np.eye(len(payoff)) - np.outer(payoff, payoff) / (payoff @ payoff)
    if tastes is None:
        return 0 * payoff, 0 * across
    root = across @ np.sqrt(tastes.cov)  # the published weights are independent
    return across @ tastes.mean, root @ root.T
