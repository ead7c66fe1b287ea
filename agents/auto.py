"""The default observer."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import tomarena as ta
from tomarena.arena.acquaintance import posterior
from tomarena.inference.bayesian.trackers import action_evidence
from tomarena.model.arrays import Floats, restrict
from tomarena.model.estimate import CHOICES, QUANTITIES
from tomarena.model.prior import MAX_SUPPORT

SHORTCUTS = ("markov", "markov(states=True)", "frequency", "nearest_goal", "uniform")
TRUST_IN_MODEL = 0.9
SWITCHING = 1e-3
# Minds times table rows: past these, an observer is too slow or too large to be a default.
EXACT_BUDGET = 2e8
SAMPLING_BUDGET = 5e6
PARTICLES = 256
NO_MODEL = (
    "no mind is read, and only shortcuts predict: each model-based observer is unsuited to this "
    "match or too slow to be a default. Name one, such as smc, to run it or to learn what it needs"
)


class Auto(ta.Observer):
    """Runs the observers that suit the game, and trusts each as far as it has predicted well.

    The weights follow the fixed-share rule (Herbster and Warmuth 1998), so they can follow an
    actor who changes. They appear in the estimate's diagnostics.
    """

    def start(self, briefing: ta.Briefing) -> None:
        self.briefing = briefing
        self.members = dict(islice(_suited(briefing, _models(briefing)), 1))
        self._model = next(iter(self.members.values()), None)
        # Trust is earned by predicting moves, so rivals are of use only where moves can be told.
        if briefing.sees_state or _shows_moves(briefing) or not self.members:
            self.members.update(_suited(briefing, SHORTCUTS))
        for member in self.members.values():
            member.start(briefing)
        self.opening = np.ones(len(self.members))
        if self._model and len(self.members) > 1:
            self.opening[0] = (len(self.members) - 1) * TRUST_IN_MODEL / (1 - TRUST_IN_MODEL)
        self.opening /= self.opening.sum()
        self.weights = self.opening

    def begin(self, game: ta.Game) -> None:
        for member in self.members.values():
            member.begin(game)

    def predict(self, view: ta.View) -> Floats:
        predictions = np.array([member.predict(view) for member in self.members.values()])
        self.predictions = restrict(predictions, view.legal)
        return self.weights @ self.predictions

    def observe(self, step: ta.Step) -> None:
        if len(self.members) > 1 and not step.before.forced:
            briefing = self.briefing
            evidence = (
                action_evidence(step)
                if briefing.sees_state
                else briefing.lens.action_likelihood(step.seen[step.actor], briefing.n_actions)
            )
            earned = self.weights * (self.predictions @ evidence)
            if (total := earned.sum()) and np.ptp(evidence):
                self.weights = (1 - SWITCHING) * earned / total + SWITCHING * self.opening
        for member in self.members.values():
            member.observe(step)

    def policy(self) -> Floats | None:
        """Mix the members' policies, unless most trust is in members that give none."""
        answers = zip(self.weights, (m.policy() for m in self.members.values()), strict=True)
        given = [(trust, policy) for trust, policy in answers if policy is not None]
        if (total := sum(trust for trust, _ in given)) < 0.5:
            return None
        tables, player = self.briefing.game.tables, self.briefing.player
        allowed = tables.legal[player] | tables.terminal[:, None]
        return np.asarray(
            sum(trust * restrict(np.asarray(p), allowed) for trust, p in given) / total
        )

    def hypotheses(self) -> tuple[ArrayLike, ArrayLike] | None:
        return list(self.members.values())[self.weights.argmax()].hypotheses()

    def posterior(self) -> ta.Prior:
        """Return its model's posterior; the shortcuts have none."""
        return posterior(self._model, self.briefing) if self._model else self.briefing.prior

    def estimate(self) -> ta.Estimate:
        """Mix the members' probabilities, and take each quantity from the most trusted."""
        trust = dict(zip(self.members, self.weights.tolist(), strict=True))
        ranked = sorted(self.members, key=trust.__getitem__, reverse=True)
        estimates = {name: found for name in ranked if (found := self.members[name].estimate())}
        answers: dict[str, Any] = {}
        for field in (*QUANTITIES, *CHOICES):
            given = {n: answer for n, e in estimates.items() if (answer := getattr(e, field))}
            if given and field in QUANTITIES:
                answers[field] = next(iter(given.values()))
            elif given:
                rows = [answer.probs for answer in given.values()]
                answers[field] = np.average(rows, 0, [trust[name] for name in given])
        notes = [note for found in estimates.values() for note in found.notes]
        notes += [] if self._model else [NO_MODEL]
        diagnostics = {f"trust in {name}": weight for name, weight in trust.items()}
        return ta.Estimate(**answers, diagnostics=diagnostics, notes=notes)


def _suited(briefing: ta.Briefing, names: Iterable[str]) -> Iterator[tuple[str, ta.Observer]]:
    for name in names:
        if not (member := ta.make_observer(name)).lacks(briefing):
            yield name, member


def _shows_moves(briefing: ta.Briefing) -> bool:
    return briefing.lens.actions and not briefing.game.private_moves


def _models(briefing: ta.Briefing) -> Iterator[str]:
    """Name the model-based observers worth running, the best first."""
    game, prior = briefing.game, briefing.prior
    rows = 1 if game.refusal else game.tables.n_states * briefing.n_actions
    listable = prior.size <= MAX_SUPPORT
    if listable and prior.size * rows <= EXACT_BUDGET:
        yield "exact"
    if prior.gaussian_desire(game) and prior.policies == ["soft"]:
        yield "maxcausal"
    if PARTICLES * rows <= SAMPLING_BUDGET:
        yield "smc"
    yield "maxcausal"
    # A slow reading is better than none. Minds that differ only in belief share a plan.
    if listable and prior.overridden({"belief": None}).size * rows <= EXACT_BUDGET:
        yield "exact"
    if PARTICLES * rows <= EXACT_BUDGET:
        yield "smc"
