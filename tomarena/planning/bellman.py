"""The Bellman equation for a batch of minds: the kernel on all cores, and its fallback."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numba.core import config

from ..model.arrays import Bools, Floats
from ..model.mdp import MDP
from . import greedy, kernels
from .evaluation import evaluate
from .lanes import MANY, ONE
from .layout import depth_of, layout_of, rows_of

MAX_LANE_ROWS = 2**20  # past this, lanes overflow every cache, and one mind at a time is as fast
MIN_THREAD_WORK = 200_000  # minds times transitions; less would not pay for starting a thread
MAX_NEWTON_STEPS = 200


@dataclass(frozen=True)
class Bellman:
    """One equation for each row of `minds`: its weights, its tolerance and its rationality."""

    mdp: MDP
    discount: float
    soft: bool
    minds: Floats

    def only(self, rows: Bools | list[int]) -> Self:
        return replace(self, minds=self.minds[rows])

    def rewards(self) -> Floats:
        """Return the first mind's rewards (S, A), with -inf where illegal."""
        return np.where(self.mdp.legal, self.mdp.move_features @ self.minds[0, :-2], -np.inf)

    def solve(
        self, horizon: int | None = None, start: Floats | None = None
    ) -> tuple[Floats, Floats, Bools]:
        """Return values (K, T, S), policies (K, T, S, A), and which minds converged.

        `start` is a guess, or with a horizon the values that follow it. Without one, T is 1.
        """
        mdp, n_minds = self.mdp, len(self.minds)
        values = np.empty((n_minds, horizon or 1, mdp.n_states))
        policy, solved = np.empty((*values.shape, mdp.n_actions)), np.empty(n_minds, bool)
        if start is not None:
            values[:, -1] = start
        block = MANY if n_minds > 2 and mdp.legal.size <= MAX_LANE_ROWS else ONE
        stepping = block is ONE and self.discount < 1 and not (self.soft or horizon or _deep(mdp))

        def sweep(rows: slice, warm: bool) -> None:
            shared = layout_of(mdp), mdp.move_features, self.discount, self.soft, horizon is None
            parts = self.minds[rows], values[rows], policy[rows], solved[rows]
            kernels.solve(*shared, warm, block, *parts)

        def solve_part(rows: slice) -> None:
            if not stepping:
                sweep(rows, start is not None)
                return
            for k in range(n_minds)[rows]:
                solved[k] = self._step(k, start is not None, values[k, 0], policy[k, 0])
                if not solved[k]:
                    sweep(slice(k, k + 1), True)

        # Parts hold whole blocks, so no result depends on how many there are.
        n_blocks = -(-n_minds // len(block))
        work = n_minds * (horizon or 1) * mdp.transitions.nnz
        cores = config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        n_threads = min(cores, n_blocks, work // MIN_THREAD_WORK)
        if n_threads < 2:
            solve_part(slice(None))
        else:
            size = -(-n_blocks // (2 * n_threads)) * len(block)
            with ThreadPoolExecutor(n_threads) as pool:
                list(pool.map(solve_part, [slice(k, k + size) for k in range(0, n_minds, size)]))
        return values, policy, solved

    def _step(self, k: int, warm: bool, values: Floats, policy: Floats) -> bool:
        """Try modified policy iteration for one mind, in place."""
        mdp, (tol, rationality) = self.mdp, self.minds[k, -2:]
        reward = mdp.features.reshape(-1, mdp.n_features) @ self.minds[k, :-2]
        if not warm:
            values[:] = reward if len(reward) == len(values) else 0
        values[mdp.terminal] = 0
        graded = rationality < np.inf
        done = greedy.iterate(rows_of(mdp), reward, self.discount, tol, graded, values, policy)
        tie = max(tol, kernels.TIE * abs(values).max())
        kernels.choose(policy.ravel(), mdp.n_actions, rationality, tie)
        policy[mdp.terminal] = 0
        return done

    def newton(self, values: Floats) -> tuple[Floats, Floats]:
        """Solve for a single mind with exact policy evaluations, which cannot stall."""
        exact = replace(self, minds=np.r_[self.minds[0, :-2], 0, np.inf][None])
        goal, last = self.minds[0, -2] * (1 - self.discount), np.inf
        scale = abs(self.rewards().max(1)[~self.mdp.terminal]).max(initial=0) + self.soft
        for _ in range(MAX_NEWTON_STEPS):
            backed_up, policy, _ = exact.solve(1, values)
            change = backed_up[0, 0] - values
            size, noise = abs(change).max(), kernels.ROUNDING * (scale + abs(values).max())
            if size <= max(goal / 2, noise) or last / 2 < size < 256 * noise:
                return self.finish(values)
            # At discount 1, counting the steps as well exposes a policy that never ends.
            right = np.c_[change, abs(change) > noise] if self.discount == 1 else change[:, None]
            step = evaluate(self.mdp, policy[0, 0], right, self.discount, tol=1e-8)[:, 0]
            values, last = values + step, size
            if self.discount < 1:  # Sweeps spread an improvement much further than one backup.
                swept, policy, solved = self.solve(start=values)
                if solved[0]:
                    return swept[0], policy[0]
                values = swept[0, 0]
        raise ValueError(f"planning did not converge; a backup still changes values by {size:.3g}")

    def finish(self, values: Floats) -> tuple[Floats, Floats]:
        """Return a single mind's values (1, S) and policy (1, S, A), given its fixed point."""
        backed_up, policy, _ = self.solve(1, values)
        return backed_up[0], policy[0]


def _deep(mdp: MDP) -> bool:
    """Tell whether sweeps, which carry a value along a whole path, beat single steps."""
    certain = mdp.transitions.nnz == np.count_nonzero(mdp.legal)
    return depth_of(mdp) > (0.5 if certain else 2.5)
