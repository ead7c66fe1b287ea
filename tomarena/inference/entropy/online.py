"""Maximum causal entropy IRL, one move at a time."""

import numpy as np

from ...model.arrays import Floats, softmax
from ...model.checks import number, whole
from ...model.estimate import Estimate, Gaussian
from ...model.mdp import MDP
from ..evidence import illegal_move
from .posterior import WEAK, Ascent, Coordinates, covariance_root
from .tangent import Tangent, score

TRUSTED = 0.1  # how far Q is taken to be linear, in squared standard deviations
MAX_PENDING = 100  # moves between refits
MAX_STEPS = 4  # Gauss-Newton steps in one refit
N_DRAWS = 256


class OnlineMaxCausal:
    """Tracks the posterior over a soft actor's desire.

    Near the last plan, Q is taken to be linear in the weights, so most moves update a Gaussian
    without planning. When its mean strays, a few Gauss-Newton steps refit it to all the counts.

    Args:
        prior: a Gaussian, a standard deviation around 0, or None for maximum likelihood.
        forgetting: multiplies the weight of past evidence at each move.
    """

    _tangent: Tangent
    _mean: Floats
    _information: Floats
    _root: Floats

    def __init__(
        self, mdp: MDP, prior: Gaussian | float | None = WEAK, forgetting: float = 1.0
    ) -> None:
        self.mdp, self.forgetting = mdp, number(forgetting, "forgetting", 0, 1)
        self._space = Coordinates(mdp, prior)
        self._counts = np.zeros(mdp.legal.shape)
        self._pending: list[tuple[int, int]] = []
        draws = np.random.default_rng(0).normal(size=(mdp.n_features, N_DRAWS // 2))
        self._draws = np.hstack([draws, -draws]) / np.sqrt((draws**2).mean(1, keepdims=True))
        self._refit(None)

    def predict(self, state: int) -> Floats:
        """Return the chance (A,) of each action, averaged over the posterior; 0 if terminal."""
        state = whole(state, "state", 0, self.mdp.n_states - 1)
        if self.mdp.terminal[state]:
            return np.zeros(self.mdp.n_actions)
        logits, slopes = self._linearised(state)
        drawn = logits[:, None] + slopes @ self._root @ self._draws
        return np.asarray(softmax(drawn.T).mean(0))

    def observe(self, state: int, action: int) -> None:
        state = whole(state, "state", 0, self.mdp.n_states - 1)
        action = whole(action, "action", 0, self.mdp.n_actions - 1)
        if not self.mdp.legal[state, action]:
            raise ValueError(illegal_move(self.mdp, state, action))
        self._pending.append((state, action))

        logits, slopes = self._linearised(state)
        move = np.eye(1, len(logits), action)
        gradient, information = score(move, softmax(logits)[None], slopes[None])
        # Forgetting weakens the old evidence's hold against the prior.
        gradient -= (1 - self.forgetting) * self._mean
        self._information = self.forgetting * self._information + information
        self._root = covariance_root(self._information)
        self._mean = self._mean + self._root @ (gradient @ self._root)

        strayed = self._mean - self._tangent.z
        distance = strayed @ self._information @ strayed + strayed @ strayed
        if self._notes or distance > TRUSTED or len(self._pending) >= MAX_PENDING:
            self._refit(self._tangent)

    def estimate(self) -> Estimate:
        return self._space.estimate(self._mean, self._root, self._notes)

    def remodel(self, mdp: MDP) -> None:
        """Reread all the evidence in an MDP of the same shape, less any moves now illegal."""
        if (mdp.legal.shape, mdp.n_features) != (self.mdp.legal.shape, self.mdp.n_features):
            raise ValueError(f"the new {mdp} must have the shape of the old {self.mdp}")
        self.mdp = mdp
        self._refit(self._tangent)

    def _linearised(self, state: int) -> tuple[Floats, Floats]:
        """Return the logits (A,) at the mean, and their slopes (A, d)."""
        slopes = self._tangent.q_slopes(np.array([state]))[0] @ self._space.axes
        logits = np.log(self._tangent.plan.policy[state] + 1e-300)
        logits += slopes @ (self._mean - self._tangent.z)
        return np.where(self.mdp.legal[state], logits, -np.inf), slopes

    def _refit(self, start: Tangent | None) -> None:
        self._counts *= self.mdp.legal * self.forgetting ** len(self._pending)
        for age, move in enumerate(reversed(self._pending)):
            self._counts[move] += self.mdp.legal[move] * self.forgetting**age
        self._pending.clear()

        ascent = Ascent(self.mdp, self._space, self._counts, start)
        ascent.climb(TRUSTED / 10, MAX_STEPS if start else 0)
        settled = ascent.distance <= TRUSTED or not start
        self._tangent, self._notes = ascent.tangent, [] if settled else [ascent.shortfall()]
        self._mean = ascent.tangent.z + settled * ascent.step
        self._information, self._root = ascent.information, ascent.root
