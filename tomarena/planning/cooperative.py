"""Cooperative IRL (Hadfield-Menell et al. 2016), in its form of one lesson and one reply.

A human who knows which of T rewards holds makes one of H demonstrations. A robot sees it and makes
one of R replies. Both get `payoffs[reward, demonstration, reply]`.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..model.arrays import Floats, Ints, finite, probabilities
from ..model.checks import TooLarge

MAX_WORK = 1e9
MAX_ROBOTS = 1_000_000


class Pair(NamedTuple):
    """The human's demonstration for each reward (T,), the robot's reply to each (H,), and worth."""

    human: Ints
    robot: Ints
    value: float


class Lesson:
    """One such game; by default the rewards are equally likely."""

    def __init__(self, payoffs: ArrayLike, prior: ArrayLike | None = None) -> None:
        self.payoffs = finite(payoffs, "payoffs")
        if self.payoffs.ndim != 3 or not self.payoffs.size:
            raise ValueError(
                f"payoffs must be (rewards, demonstrations, replies), not {self.payoffs.shape}"
            )
        n = len(self.payoffs)
        self.prior = probabilities(np.full(n, 1 / n) if prior is None else prior, "prior")
        if self.prior.shape != (n,):
            raise ValueError(f"prior must have shape ({n},), not {self.prior.shape}")

    def reply(self, human: ArrayLike) -> Pair:
        """Pair a human with the best robot, which meets what is never shown with its prior."""
        n_rewards, n_shows, _ = self.payoffs.shape
        shows = np.asarray(human)
        if shows.shape != (n_rewards,) or not np.isin(shows, range(n_shows)).all():
            raise ValueError(f"human must give {n_rewards} demonstrations from 0 to {n_shows - 1}")
        shows = shows.astype(np.int64)
        beliefs = self.prior[:, None] * np.eye(n_shows)[shows]
        beliefs[:, ~beliefs.any(0)] = self.prior[:, None]
        robot = np.einsum("th,thr->hr", beliefs, self.payoffs).argmax(1)
        return Pair(shows, robot, float(self.prior @ self._worth(robot)[range(n_rewards), shows]))

    def _worth(self, robot: Ints) -> Floats:
        return self.payoffs[:, np.arange(len(robot)), robot]

    def _teach(self, robot: Ints) -> Pair:
        worth = self._worth(robot)
        return Pair(worth.argmax(1), robot, float(self.prior @ worth.max(1)))

    def alternate(self, human: ArrayLike) -> Pair:
        """Let each side answer the other, from this human on, up to a local optimum."""
        pair = self.reply(human)
        while (better := self.reply(self._teach(pair.robot).human)).value > pair.value:
            pair = better
        return pair

    def solve(self) -> Pair:
        """Return the best pair of all, by trying every robot."""
        n_rewards, n_shows, n_replies = self.payoffs.shape
        if n_replies**n_shows > min(MAX_ROBOTS, MAX_WORK / (n_rewards * n_shows)):
            raise TooLarge(f"{n_replies}^{n_shows} robots are too many to try; use alternate")
        robots = map(np.array, product(range(n_replies), repeat=n_shows))
        return max(map(self._teach, robots), key=lambda pair: pair.value)
