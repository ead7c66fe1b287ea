"""Responders: each turns what an observer makes of an actor into moves."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import entr

import tomarena as ta
from tomarena.model import rules
from tomarena.model.arrays import Floats, probabilities, restrict
from tomarena.model.checks import number
from tomarena.planning.response import (
    credited_desire,
    greedy,
    joint_values,
    own_values,
    regularised,
    rollout_values,
)

from .outlook import Outlook, rough_rationality

# A larger game is planned afresh less often, so that the cost of a move stays small on average.
TRANSITIONS_PER_MOVE = 50_000
NEGLIGIBLE = 1e-6


class BestResponse(ta.Responder):
    """Makes the move that earns most, now and later, against the play that its observer expects."""

    def start(self, briefing: ta.Briefing) -> None:
        self.game, self.actor, self.rng = briefing.game, briefing.player, briefing.rng
        self.seat = self.game.seat(briefing.seat or "")
        minds = ta.Minds(self.game, self.seat, [briefing.mind or ta.Mind()])
        self.desire, self.discount = minds.desire[0], float(minds.discount[0])
        self.outlook = None if self.game.refusal else Outlook(briefing, self.seat)
        self._moves = self._due = 0

    def begin(self) -> None:
        if self.outlook:
            self.outlook.begin()

    def observe(self, step: ta.Step, prediction: Floats) -> None:
        if self.outlook:
            self.outlook.observe(step, prediction)

    def respond(self, view: ta.View, reading: ta.Reading) -> Floats:
        assert view.own_legal is not None
        return greedy(self.values(view, reading), view.own_legal)

    def desires(self, reading: ta.Reading) -> Floats:
        """Return its weights on every player's features, (players, d)."""
        return np.outer(np.arange(len(self.game.players)) == self.seat, self.desire)

    def reward(self, outlook: Outlook, reading: ta.Reading) -> Floats:
        """Return what it plans for, (S, J)."""
        return self._paid(self.desires(reading))

    def _paid(self, desires: Floats) -> Floats:
        features = self.game.tables.features
        return np.asarray(sum(features[p] @ desires[p] for p in {self.seat, self.actor}))

    def values(self, view: ta.View, reading: ta.Reading) -> Floats:
        """Return the worth of each own move."""
        if (outlook := self.outlook) is None:
            return self._sampled_values(view, reading)
        if self._stale():
            self._policies = outlook.policies(outlook.forecast(reading))
            self._worth = self._plan(self._policies, self.reward(outlook, reading))
        states, chances = outlook.surmise(view, reading)
        now = [policy[states] for policy in self._policies]
        now[self.actor] = restrict(reading.prediction, outlook.tables.legal[self.actor][states])
        return chances @ own_values(self._worth[states], now, self.seat)

    def _stale(self) -> bool:
        """Count a move, and return whether it is time to plan afresh."""
        self._moves += 1
        if self._moves < self._due:
            return False
        wait = 1 + self.game.tables.transitions.nnz // TRANSITIONS_PER_MOVE
        self._due = self._moves + min(wait, self._moves)
        return True

    def _plan(self, policies: list[Floats], reward: Floats) -> Floats:
        return joint_values(self.game.tables, self.seat, policies, reward, self.discount)

    def _sampled_values(self, view: ta.View, reading: ta.Reading) -> Floats:
        if ta.HIDDEN in view.percept:  # with neither tables nor a state, there is nothing to try
            return np.zeros(len(self.game.actions[self.seat]))
        legal, _ = rules.options(self.game, np.array([view.row]))
        moves = [mask[0] / mask.sum() for mask in legal]
        moves[self.actor] = reading.prediction
        desires = self.desires(reading)
        return rollout_values(
            self.game, view.row, self.seat, moves, desires, self.discount, self.rng
        )


class Help(BestResponse):
    """Plays for what its observer thinks that the actor wants.

    While the goal is in doubt it averages each move's worth over the goals, and so keeps its
    options open (QMDP: Littman, Cassandra and Kaelbling 1995).

    Args:
        selfishness: the weight of its own reward, where the actor's weighs 1.
    """

    care = 1.0

    def __init__(self, selfishness: float = 0.0) -> None:
        self.selfishness = number(selfishness, "selfishness", 0)

    def start(self, briefing: ta.Briefing) -> None:
        super().start(briefing)
        self._by_goal: dict[tuple[int, float], Floats] = {}

    def _caring(self, actors: Floats) -> Floats:
        desires = np.zeros((len(self.game.players), len(actors)))
        desires[self.seat] = self.selfishness * self.desire
        desires[self.actor] += self.care * actors
        return desires

    def desires(self, reading: ta.Reading) -> Floats:
        estimate, game = reading.estimate(), self.game
        if estimate.desire and estimate.goal:
            return self._caring(estimate.desire.mean)
        if estimate.desire:
            return self._caring(credited_desire(estimate, game.weights(game.payoff)))
        if estimate.goal:
            wants = [game.goal_desire(goal, self.actor) for goal in range(len(game.goals))]
            return self._caring(estimate.goal.probs @ np.array(wants))
        return self._caring(game.weights(game.payoff))

    def values(self, view: ta.View, reading: ta.Reading) -> Floats:
        outlook, estimate = self.outlook, reading.estimate()
        if outlook is None or estimate.goal is None:
            return super().values(view, reading)
        states, chances = outlook.surmise(view, reading)
        pursuits, values = outlook.goal_policies(estimate), 0.0
        if len(self.game.players) > 2 and self._stale():  # third players' habits have moved on
            self._by_goal.clear()
        for goal in np.flatnonzero(estimate.goal.probs > NEGLIGIBLE).tolist():
            policies = outlook.policies(pursuits[goal])
            if (key := (goal, rough_rationality(estimate))) not in self._by_goal:
                reward = self._paid(self._caring(self.game.goal_desire(goal, self.actor)))
                self._by_goal[key] = self._plan(policies, reward)
            now = [policy[states] for policy in policies]
            worth = own_values(self._by_goal[key][states], now, self.seat)
            values += estimate.goal.probs[goal] * chances @ worth
        return np.asarray(values)


class Hinder(Help):
    """Plays against what its observer thinks that the actor wants."""

    care = -1.0


class Probe(BestResponse):
    """Steers play to where the actor's moves will tell most, and best-responds once they tell none.

    Args:
        curiosity: what a nat is worth, in standard deviations of its own reward.
    """

    def __init__(self, curiosity: float = 10.0) -> None:
        self.curiosity = number(curiosity, "curiosity", 0)

    def reward(self, outlook: Outlook, reading: ta.Reading) -> Floats:
        if hypotheses := outlook.hypotheses(reading):
            weights, policies = hypotheses  # the mutual information of the account and the move
            mixture = np.tensordot(weights, policies, 1)
            nats = entr(mixture).sum(1) - weights @ entr(policies).sum(2)
        else:  # about what one more move tells of frequencies, after those already seen there
            options = outlook.tables.legal[self.actor].sum(1).clip(1)
            nats = (options - 1) / (2 * (outlook.visits + options))
        own = super().reward(outlook, reading)
        return np.asarray(own + self.curiosity * (own.std() or 1.0) * nats[:, None])


class PiKL(BestResponse):
    """Best-responds while staying near an anchor policy (piKL: Jacob et al. 2022).

    Args:
        penalty: the reward that it gives up for each nat of divergence from the anchor.
        anchor: probabilities (A,), or (S, A) over the tables. By default it imitates the actor's
            average predicted play where both have the same actions, and is otherwise uniform.
    """

    def __init__(self, penalty: float = 1.0, anchor: ArrayLike | None = None) -> None:
        self.penalty = number(penalty, "penalty", 1e-9)
        self.anchor = None if anchor is None else probabilities(anchor, "anchor")

    def start(self, briefing: ta.Briefing) -> None:
        super().start(briefing)
        own, actors = (tuple(self.game.actions[p]) for p in (self.seat, self.actor))
        self._imitates, self._cloned = own == actors, np.zeros(len(own))
        shapes = [(len(own),), *([self.game.tables.legal[self.seat].shape] if self.outlook else [])]
        if self.anchor is not None and self.anchor.shape not in shapes:
            wanted = " or ".join(map(str, shapes))
            raise ValueError(f"anchor must have shape {wanted}, not {self.anchor.shape}")

    def observe(self, step: ta.Step, prediction: Floats) -> None:
        super().observe(step, prediction)
        if self._imitates and not step.before.forced:
            self._cloned += prediction

    def respond(self, view: ta.View, reading: ta.Reading) -> Floats:
        assert view.own_legal is not None
        anchor = self._cloned if self.anchor is None else self.anchor
        here = restrict(anchor if anchor.ndim == 1 else anchor[view.index], view.own_legal)
        return regularised(self.values(view, reading), here, self.penalty)
