"""Maximum causal entropy IRL through a lens, one reading at a time."""

from dataclasses import replace

import numpy as np

from ...model.arrays import Floats, restrict, softmax
from ...model.estimate import Estimate, Gaussian
from ...model.game import State
from ...model.step import Step
from ..bayesian.chain import Chain
from ..bayesian.passes import forward
from ..bayesian.trellis import Stretch, Trellis, pack
from ..climbing import climb, even_draws
from .latent import FLOOR, Guess, Marginal

WINDOW = 400  # uncertain moves that are scored exactly
LONGEST_STRETCH = 100
WORK_PER_MOVE = 60_000  # transitions that a pass may visit, on average
PLANNING_PASSES = 10
MAX_STEPS = 4
CLOSE_ENOUGH = 0.01
N_DRAWS = 32
LOST = "the fit is out of date: the desires tried all but rule the latest readings out"


class OnlineLatent:
    """Refits to the sure moves and a window of the uncertain ones, as often as a budget allows.

    Moves that leave the window are kept as a quadratic: their likelihood near the present desire.
    """

    def __init__(self, chain: Chain, prior: Gaussian | float, forgetting: float = 1.0) -> None:
        self._chain, self._trellis, self._forgetting = chain, Trellis(chain), forgetting
        self._marginal = Marginal(self._trellis, prior)
        self._longest = min(LONGEST_STRETCH, 0.5 / max(1 - forgetting, 1e-9))
        self._moves = self._refitted = self._restarted = 0
        self._lost = False
        z = self._marginal.origin()
        self._pull, self._hold = np.zeros(len(z)), np.zeros((len(z), len(z)))
        top = self._marginal.at(z, None, self._trellis.packed(), self._trellis.counts)
        assert top is not None
        self._adopt(top)

    def begin(self, reading: State) -> None:
        self._trellis.begin(reading)
        self._filter()

    def predict(self) -> Floats:
        """Return the chance (A,) of each action, over the states and the posterior."""
        states = self._trellis.now.states
        legal = self._marginal.mdp.legal[states]
        logits = np.where(legal, np.log(self._policy[0, states]), -1e300)
        drawn = softmax(logits[:, None] + (self._top.scores[states] @ self._draws).swapaxes(1, 2))
        return restrict(self._mass[:, 0] @ drawn.mean(1), np.ones(1, bool))

    def observe(self, step: Step) -> None:
        trellis, before = self._trellis, self._trellis.now
        trellis.advance(step.seen, step.after.percept, step.terminated)
        if len(trellis.open.layers) == 1:
            self._mass = trellis.now.fit[:, None].copy()
        else:
            packed = pack([Stretch([before, trellis.now])])
            self._mass = forward(self._chain.links, packed, self._policy, self._mass)[1]
            if len(trellis.open.layers) > self._longest:
                trellis.restart(self._chain.layer(trellis.now.states, self._mass[:, 0]))
                self._filter()
        self._moves += 1
        tables = self._chain.tables
        passes = PLANNING_PASSES + trellis.n_states / tables.n_states
        wait = min(passes * tables.transitions.nnz / WORK_PER_MOVE, self._moves / 8, WINDOW / 4)
        if self._moves - self._refitted >= wait:
            self._refit()

    def estimate(self) -> Estimate:
        notes = self._top.notes(1.0)
        if self._lost:
            notes.append(LOST)
        if breaks := self._trellis.breaks:
            notes.append(f"{breaks} of the readings were impossible under the game's rules")
        return self._marginal.estimate(self._top, notes)

    def policy(self) -> Floats:
        return self._top.plan.policy

    def _refit(self) -> None:
        trellis, top = self._trellis, self._top
        if self._forgetting < 1:
            factor = self._forgetting ** (self._moves - self._refitted)
            trellis.fade(factor)
            self._pull, self._hold = factor * self._pull, factor * self._hold
        self._refitted = self._moves
        if trellis.n_layers > WINDOW:
            self._fold(trellis.shed(WINDOW // 2))
        packed = trellis.packed()

        def at(z: Floats, near: Guess) -> Guess | None:
            if (found := self._marginal.at(z, near, packed, trellis.counts)) is None:
                return None
            return replace(
                found,
                log_likelihood=found.log_likelihood + float((self._pull - self._hold @ z / 2) @ z),
                gradient=found.gradient + self._pull - self._hold @ z,
                information=found.information + self._hold,
            )

        starts = [at(top.z, top)]
        if not starts[0] or self._moves >= min(2 * self._restarted, self._restarted + WINDOW):
            self._restarted = self._moves  # A climb from the last top may be stuck on a plateau.
            starts.append(at(self._marginal.face_value(packed, trellis.counts), top))
        ends = [climb(at, start, CLOSE_ENOUGH, MAX_STEPS) for start in starts if start]
        self._lost = not ends
        if ends:
            self._adopt(max(ends, key=lambda end: end.height))

    def _fold(self, stretches: list[Stretch]) -> None:
        top = self._top
        if old := self._marginal.at(top.z, top, pack(stretches), 0 * self._trellis.counts):
            strengths, directions = np.linalg.eigh(old.information)
            hold = directions * strengths.clip(0) @ directions.T
            self._pull, self._hold = self._pull + old.gradient + hold @ top.z, self._hold + hold

    def _adopt(self, top: Guess) -> None:
        self._top, self._draws = top, even_draws(top.root, N_DRAWS)
        self._policy = np.maximum(top.plan.policy, FLOOR)[None]
        self._filter()

    def _filter(self) -> None:
        packed = pack([self._trellis.open])
        self._mass = forward(self._chain.links, packed, self._policy, np.zeros((0, 0)))[1]
