"""Mind-blind baselines. An observer that does not beat these has read no mind."""

from collections import defaultdict
from functools import partial

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats, restrict
from tomarena.model.checks import whole
from tomarena.model.game import State


class Uniform(ta.Observer):
    """Expects every legal move equally."""

    def predict(self, view: ta.View) -> Floats:
        return view.legal / np.count_nonzero(view.legal)

    def policy(self) -> Floats:
        return self.briefing.game.tables.uniform(self.briefing.player)


class Frequency(ta.Observer):
    """Expects each move as often as it has been chosen, plus one."""

    needs = ("actions",)

    def start(self, briefing: ta.Briefing) -> None:
        self.briefing, self.counts = briefing, np.ones(briefing.n_actions)

    def predict(self, view: ta.View) -> Floats:
        return restrict(self.counts, view.legal)

    def observe(self, step: ta.Step) -> None:
        self.counts[step.action] += not step.before.forced

    def policy(self) -> Floats:
        return np.tile(self.counts / self.counts.sum(), (self.briefing.game.tables.n_states, 1))


class Markov(ta.Observer):
    """Counts the actor's moves, plus one, after each run of `order` joint moves.

    With `states=True` it counts them in each state instead.
    """

    needs = ("actions",)

    def __init__(self, order: int = 1, states: bool = False) -> None:
        self.order, self.states = whole(order, "order", 1, 64), states

    def start(self, briefing: ta.Briefing) -> None:
        self.counts: dict[object, Floats] = defaultdict(partial(np.ones, briefing.n_actions))
        self.briefing = briefing
        self._latest: dict[State, Floats] = {}  # the counts last used in each state

    def begin(self, game: ta.Game) -> None:
        self.recent: tuple[tuple[int, ...], ...] = ()

    def _row(self, view: ta.View) -> Floats:
        return self.counts[view.percept if self.states else self.recent]

    def predict(self, view: ta.View) -> Floats:
        return restrict(self._row(view), view.legal)

    def observe(self, step: ta.Step) -> None:
        row = self._latest[step.before.percept] = self._row(step.before)
        row[step.action] += not step.before.forced
        self.recent = (*self.recent, step.joint)[-self.order :]

    def policy(self) -> Floats | None:
        game = self.briefing.game
        if not game.fully_observed:
            return None
        counts = np.ones((game.tables.n_states, self.briefing.n_actions))
        if self._latest:
            counts[game.tables.index(list(self._latest))] = list(self._latest.values())
        return np.asarray(counts / counts.sum(1, keepdims=True))


class NearestGoal(ta.Observer):
    """Takes the actor to want whichever goal is now cheapest to reach, whatever it did before."""

    needs = ("tables", "state", "goals")

    def start(self, briefing: ta.Briefing) -> None:
        game, player = briefing.game, briefing.player
        desires = [game.goal_desire(goal, player) for goal in range(len(game.goals))]
        self.plans = ta.plan(game.tables.mdp(player), desires, soft=False, rationality=1.0)
        self.goal: Floats = np.full(len(desires), 1 / len(desires))

    def _look(self, view: ta.View) -> None:
        values = self.plans.values[:, view.index]
        nearest = values >= values.max() - 1e-5
        self.goal = nearest / np.count_nonzero(nearest)

    def predict(self, view: ta.View) -> Floats:
        self._look(view)
        return self.goal @ self.plans.policy[:, view.index]

    def observe(self, step: ta.Step) -> None:
        if not step.terminated:
            self._look(step.after)

    def estimate(self) -> ta.Estimate:
        return ta.Estimate(goal=self.goal)
