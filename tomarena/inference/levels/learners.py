"""A posterior over the level, memory, rationality and desire of a learner in a repeated game.

A learner's logits are linear in its desire. So where the prior over desires is Gaussian, each
candidate keeps a Gaussian too, and no desires need be drawn.
"""

from collections.abc import Callable

import numpy as np

from ...model.arrays import Bools, Floats, Ints, softmax
from ...model.estimate import Categorical, Estimate, Gaussian, Samples
from ...model.game import Game
from ...model.mind import Minds
from ...model.step import Step
from ...planning.repeated import Stage
from .candidates import Candidates, doubt, rivals
from .logits import Logits

FORGETTING = 0.99
MEMORIES = (0.5, 0.8, 0.9, 1.0)
RATIONALITIES = (0.5, 1.0, 2.0, 3.0, 6.0)  # for payoffs whose standard deviation is 1

# Players who are unsure of the others' level fit no one level. For them there is a blend: any
# weights on the gains of levels 0 and 1, with a short memory and a perfect one. Frequencies over
# the whole match stray less from even, so their weights may be larger.
BLEND_MEMORIES = (0.8, 1.0)
BLEND_SPREADS = (1.0, 1.0, 2.0, 2.0)
BLEND_SHARE = 0.9
BLEND_DRIFT = 0.002
MISFIT = 0.999

HYPOTHESES = 64
FORECAST_WORK = 50_000_000  # in forecasting states other than the present one, on each move


class LearnerPosterior:
    """Each round sets score := forgetting * score + ln p(move | candidate).

    Args:
        tastes: a prior over what the player wants. Each candidate then comes with such tastes,
            and wanting the payoff alone. Unless the prior gives a rationality, the desire that is
            reported is then their product.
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
        self._candidates = candidates
        self._last_seen = np.where(game.tables.terminal, -2, -1)
        unit = self._stage.unit(player)

        # Candidates cross the minds with rationalities, memories, and having tastes or not.
        minds = Minds(game, player, candidates.minds)
        shape = len(minds), len(RATIONALITIES), len(MEMORIES), 2 if tastes else 1
        grid = np.indices(shape).reshape(4, -1)
        unset = np.array([mind.rationality is None for mind in minds])
        row, sharpness, memory, tasteful = grid[:, unset[grid[0]] | (grid[1] == 0)]
        shares = (1 - BLEND_SHARE) * (candidates.probs / np.bincount(row))[row]
        usual = unit * np.take(RATIONALITIES, sharpness)
        self._rationality = np.where(unset[row], usual, minds.rationality[row])
        self._levels, self._memory = minds.level[row], np.take(MEMORIES, memory)

        habits = np.column_stack([self._memory, self._rationality])
        ladders, ladder_of = np.unique(habits, axis=0, return_inverse=True)
        ladders = np.vstack([ladders, [(kept, unit) for kept in BLEND_MEMORIES]])
        self._ladder_memory, self._ladder_rationality = ladders.T.copy()
        self._counts, self._depth = (
            self._stage.opening(len(ladders)),
            max(int(minds.level.max()), 1),
        )

        # Logit weights are rationality * desire. The last model, and row of features, is the blend.
        d, b, rungs = len(self._payoff), len(BLEND_SPREADS), len(ladders) * (self._depth + 1)
        width = max(d, b)
        centres, spreads = np.zeros((len(row) + 1, width)), np.zeros((len(row) + 1, width, width))
        centres[:-1, :d] = self._rationality[:, None] * minds.desire[row]
        self._tasteful = tasteful == bool(tastes)
        if tastes:
            (rows,) = tasteful.nonzero()
            centres[rows, :d], spreads[rows, :d, :d] = _tasteful(
                self._payoff, tastes, self._rationality[rows], unset[row[rows]]
            )
        spreads[-1, :b, :b] = np.diag(unit * np.array(BLEND_SPREADS)) ** 2
        rows = np.append(ladder_of * (self._depth + 1) + self._levels, rungs)
        shares = np.append(shares, BLEND_SHARE)
        drifts = np.append(np.zeros(len(row)), BLEND_DRIFT)
        self._models = Logits(rows, shares, centres, spreads, drifts, minds.n_actions)
        self._features = np.zeros((rungs + 1, max(game.tables.n_actions), width))

        work = rungs * game.tables.n_joint * d + len(rows) * (minds.n_actions * width) ** 2 // 4
        self._forecasts = min(1 + FORECAST_WORK // work, int((~game.tables.terminal).sum()))

        self._asks_desire = bool(tastes) or any(mind.desire is not None for mind in minds)
        self._scale_unknown = bool(tastes and unset.any())
        self._prediction: Floats | None = None
        self.moves = 0

    def predict(self, state: int) -> Floats:
        if self._prediction is None or state != self._latest:
            self._latest, legal = state, self._stage.legal[state, self._player]
            prospects = self._stage.prospects(
                self._counts, self._ladder_rationality, self._depth, state, self._player
            )
            n_actions, d = prospects.shape[2:]
            gains = (prospects[-len(BLEND_MEMORIES) :, :2] @ self._payoff).reshape(-1, n_actions)
            self._features[:-1, :, :d] = prospects.reshape(-1, n_actions, d)
            self._features[-1, :, : len(gains)] = gains.T
            self._prediction = self._models.forecast(self._features, legal)
        return self._prediction

    def policy(self) -> Floats:
        """Return the chance of each move in each state, (S, A), given the frequencies so far."""
        return self._tabulate(self.predict)

    def hypotheses(self) -> tuple[Floats, Floats]:
        """Return the chances and policies of models and weights drawn from the posterior."""
        rows, weights = self._models.draw(HYPOTHESES)

        def play(state: int) -> Floats:
            self.predict(state)
            legal = self._game.tables.legal[self._player][state]
            logits = np.einsum("kad,kd->ka", self._features[rows, : len(legal)], weights)
            return softmax(np.where(legal, logits, -np.inf))

        return np.full(HYPOTHESES, 1 / HYPOTHESES), self._tabulate(play).swapaxes(0, 1)

    def _tabulate(self, forecast: Callable[[int], Floats]) -> Floats:
        """In a large game, states that have not been seen lately get the present one's forecast."""
        present = self._latest
        recent: Ints = np.argsort(-self._last_seen, kind="stable")[: self._forecasts]
        found = {state: forecast(state) for state in recent.tolist() if state != present}
        now = forecast(present)  # last, so that it is the one that `observe` scores
        return np.array([found.get(state, now) for state in range(len(self._last_seen))])

    def observe(self, step: Step) -> None:
        state, joint = step.before.index, step.joint
        self.predict(state)
        self._models.revise(self._features, joint[self._player], self._forgetting)
        self._counts = self._stage.tally(self._counts, self._ladder_memory, state, joint)
        self._prediction, self._last_seen[state] = None, self.moves
        if not step.terminated:
            self._latest = step.after.index
        self.moves += 1

    def estimate(self) -> Estimate:
        models, d = self._models, len(self._payoff)
        weights, misfit = softmax(models.log_weights[:-1]), softmax(models.log_weights)[-1]
        rationality = np.where(self._rationality > 0, self._rationality, 1)
        scale = np.ones(len(weights)) if self._scale_unknown else rationality
        desires = models.means[:-1, :d] / scale[:, None]
        # The published prior is the tasteful one; the rest would only narrow its intervals.
        asked = softmax(np.where(self._tasteful, models.log_weights[:-1], -np.inf))
        mean = asked @ desires
        within = np.tensordot(asked / scale**2, models.covs[:-1, :d, :d], 1)
        between = ((desires - mean).T * asked) @ (desires - mean)

        notes = []
        if misfit > MISFIT:
            notes.append("No one level fits well: a blend of levels predicts far better.")
        if self.moves and (pair := rivals(self._levels, weights)):
            relative = models.means[:-1, :d] / rationality[:, None]
            notes.append(doubt(self._game, pair, self._levels, relative))
        estimate = Estimate(
            level=Categorical(np.bincount(self._levels, weights).astype(np.float64)),
            desire=Gaussian(mean, within + between) if self._asks_desire else None,
            rationality=None if self._scale_unknown else Samples(self._rationality, weights),
            diagnostics={"memory": weights @ self._memory, "blend of levels": misfit},
            notes=notes,
        )
        return self._candidates.reportable(estimate)


def _tasteful(
    payoff: Floats, tastes: Gaussian, rationality: Floats, guessed: Bools
) -> tuple[Floats, Floats]:
    """Return a Gaussian prior over each candidate's logit weights, (K, d) and (K, d, d).

    A rationality from the prior scales the tastes. A `guessed` one is the payoff's usual weight,
    give or take as much again, since the player may not want the payoff at all.
    """
    across = tastes.mean - payoff * (payoff @ tastes.mean) / (payoff @ payoff)
    guess, beta = guessed[:, None], rationality[:, None]
    centres = np.where(guess, beta * payoff + across, beta * tastes.mean)
    guess, square = guess[..., None], beta[..., None] ** 2
    vaguer = tastes.cov + square * np.outer(payoff, payoff)
    return centres, np.where(guess, vaguer, square * tastes.cov)
