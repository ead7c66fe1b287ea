"""What a responder expects of a match: where it stands, and how the others will play."""

from contextlib import suppress
from functools import cached_property

import numpy as np

import tomarena as ta
from tomarena.inference.reduction import Habits
from tomarena.model.arrays import Floats, Ints, restrict
from tomarena.model.tables import joint_product
from tomarena.planning.beliefs import POMDP
from tomarena.planning.evaluation import Endless

from .planners import Boltzmann, Soft

DESIRE_DRAWS = 12
DOUBT = 1e-9  # in each world, so that a percept can overturn any belief
# How many predictions in a state it takes to outweigh what is expected there without any.
LEANING = 2
FORGETTING = 0.95  # of the predictions in one state, since the observer improves on them


class Outlook:
    """Everyone's expected play in every state of the tables.

    The actor's comes from the observer alone, so a responder's payoff measures its observer.
    Any third player is expected to keep its habits.
    """

    def __init__(self, briefing: ta.Briefing, seat: int) -> None:
        self.game, self.tables = briefing.game, briefing.game.tables
        self.actor, self.seat, self._rng = briefing.player, seat, briefing.rng
        self._allowed = [legal | self.tables.terminal[:, None] for legal in self.tables.legal]
        self._even = [restrict(np.ones(mask.shape), mask) for mask in self._allowed]
        thirds = [p for p in range(len(self._even)) if p not in (seat, self.actor)]
        self._habits = {p: Habits(self.tables, p) for p in thirds if briefing.sees_actions}
        self._predicted = np.zeros(self._even[self.actor].shape)
        self.visits = np.zeros(self.tables.n_states)
        self._goal_policies: dict[float, Floats] = {}
        self._percepts = np.asarray(self.game.percepts(self.tables.states, seat))
        self.begin()

    def begin(self) -> None:
        self._belief = self.tables.start

    def whereabouts(self, view: ta.View) -> tuple[Ints, Floats]:
        """Return the states that play may be in, and their chances."""
        if ta.HIDDEN not in view.percept:
            return np.array([view.index]), np.ones(1)
        fitting = (self._percepts == view.percept).all(1)
        if view.own_legal is not None:
            fitting &= (self.tables.legal[self.seat] == view.own_legal).all(1)
        belief = restrict(self._belief, fitting)
        (states,) = belief.nonzero()
        return states, belief[states]

    def surmise(self, view: ta.View, reading: ta.Reading) -> tuple[Ints, Floats]:
        """Return `whereabouts`, with the chance that the observer gives each world, if it does."""
        states, chances = self.whereabouts(view)
        if len(states) == 1 or (world := reading.estimate().world) is None:
            return states, chances
        worlds = self.game.world(self.tables.states[states])
        told = world.probs[worlds] * chances / np.bincount(worlds, chances)[worlds]
        return states, told / told.sum() if told.any() else chances

    def observe(self, step: ta.Step, prediction: Floats) -> None:
        states, chances = self.whereabouts(step.before)
        if not step.before.forced:
            self.visits[states] += chances
            faded = (1 - FORGETTING) * self._predicted[states]
            self._predicted[states] += chances[:, None] * (prediction - faded)
        for player, habits in self._habits.items():
            if len(states) == 1 and self._allowed[player][states[0]].sum() > 1:
                habits.observe(states[0], step.joint[player])
        if not self.game.fully_observed:  # the others are taken to have moved at random
            moves = [
                even[states] * (seen == ta.HIDDEN or np.arange(even.shape[1]) == seen)
                for even, seen in zip(self._even, step.seen, strict=True)
            ]
            rows = states[:, None] * self.tables.n_joint + np.arange(self.tables.n_joint)
            weights = (chances[:, None] * joint_product(moves)).ravel()
            self._belief = weights @ self.tables.transitions[rows.ravel()]

    def policies(self, actors: Floats) -> list[Floats]:
        """Return every player's policy (S, A), given the actor's."""
        known = {p: habits.policy() for p, habits in self._habits.items()} | {self.actor: actors}
        return [known.get(player, even) for player, even in enumerate(self._even)]

    def forecast(self, reading: ta.Reading) -> Floats:
        """Return the observer's policy, or else piece one together from its other answers."""
        if (policy := reading.policy()) is not None:
            return policy
        estimate = reading.estimate()
        if estimate.belief:
            return self.believing(estimate)
        if estimate.goal:
            usual = np.tensordot(estimate.goal.probs, self.goal_policies(estimate), 1)
        else:
            usual = restrict(self._predicted.sum(0) + reading.prediction, self._allowed[self.actor])
        return restrict(self._predicted + LEANING * usual, self._allowed[self.actor])

    def hypotheses(self, reading: ta.Reading) -> tuple[Floats, Floats] | None:
        """Return the observer's rival accounts, or else planners drawn from its estimate."""
        if given := reading.hypotheses():
            return given
        estimate = reading.estimate()
        if estimate.goal:
            return estimate.goal.probs, self.goal_policies(estimate)
        if estimate.desire and estimate.desire.std.any():
            desires, care = (
                estimate.desire.draw(DESIRE_DRAWS, self._rng),
                rough_rationality(estimate),
            )
            minds = [ta.Mind(desire=desire, rationality=care) for desire in desires]
            with suppress(Endless):  # at discount 1, a drawn desire may have no plan
                return np.full(DESIRE_DRAWS, 1 / DESIRE_DRAWS), self._table(Soft(), minds)
        return None

    def goal_policies(self, estimate: ta.Estimate) -> Floats:
        """Return how a planner of about the estimated rationality pursues each goal, (G, S, A)."""
        care = rough_rationality(estimate)
        if care not in self._goal_policies:
            minds = [ta.Mind(goal=goal, rationality=care) for goal in self.game.goals]
            self._goal_policies[care] = self._table(Boltzmann(), minds)
        return self._goal_policies[care]

    def believing(self, estimate: ta.Estimate) -> Floats:
        """Return the policy (S, A) of an actor that keeps its belief until a percept rules it out.

        Of the states that look alike to it, it plays as a planner would in each, with the chance
        that its belief gives that state.
        """
        assert estimate.belief is not None
        sights, worlds, shares = self._likenesses
        care = rough_rationality(estimate)
        if estimate.goal:
            knowing = np.tensordot(estimate.goal.probs, self.goal_policies(estimate), 1)
        else:
            desire = estimate.desire.mean if estimate.desire else None
            knowing = self._table(Boltzmann(), [ta.Mind(desire=desire, rationality=care)])[0]
        totals = np.zeros((sights.max() + 1, knowing.shape[1]))
        weights = (estimate.belief.probs[worlds] + DOUBT) * shares
        np.add.at(totals, sights, weights[:, None] * knowing)
        return restrict(totals[sights], self._allowed[self.actor])

    @cached_property
    def _likenesses(self) -> tuple[Ints, Ints, Floats]:
        """Each state's look to the actor, its world, and its share of the states with both."""
        sights = POMDP(self.game, self.actor).sights
        worlds = np.asarray(self.game.world(self.tables.states))
        pairs = sights * len(self.game.worlds) + worlds
        return sights, worlds, 1 / np.bincount(pairs)[pairs]

    def _table(self, planner: ta.Stationary, minds: list[ta.Mind]) -> Floats:
        table = planner.table(ta.Minds(self.game, self.actor, minds))
        return restrict(table, self._allowed[self.actor])


def rough_rationality(estimate: ta.Estimate) -> float:
    """Round to a power of 2, so that plans can be reused as the estimate drifts."""
    mean = float(estimate.rationality.mean) if estimate.rationality else 1.0
    return float(2 ** np.round(np.log2(max(mean, 1 / 64))))
