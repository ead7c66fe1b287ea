"""Small games and plug-ins, written as a user would write them."""

import numpy as np

import tomarena as ta


class Frequency(ta.Observer):
    def start(self, briefing):
        self.counts = np.ones(briefing.n_actions)

    def predict(self, view):
        return self.counts / self.counts.sum()

    def observe(self, step):
        self.counts[step.action] += 1


class Cards(ta.ScalarGame):
    """player_0 holds a hidden card, and may raise only with the high one; player_1 then guesses."""

    actions = (("wait", "check", "raise"), ("wait", "low", "high"))
    features = ("win",)
    sizes = (2, 3)  # the card, and the turn
    payoff = {"win": 1}  # noqa: RUF012

    def initial(self):
        return {(0, 0): 0.5, (1, 0): 0.5}

    def moves(self, state, player):
        card, turn = state
        if turn != player:
            return ["wait"]
        return ["low", "high"] if player else ["check", "raise"][: card + 1]

    def transition(self, state, actions):
        return {(state[0], state[1] + 1): 1}

    def gains(self, state, actions, after, player):
        return [(state[1] == 1) * ((actions[1] - 1 == state[0]) == player)]

    def over(self, state):
        return state[1] == 2

    def percepts(self, states, player):
        return states if player == 0 else np.where([True, False], ta.HIDDEN, states)


class Race(ta.ScalarGame):
    """Two runners who may stumble; whoever finishes first leaves, and the other runs on."""

    actions = (("rest", "run"),) * 2
    features = ("running",)
    sizes = (4, 4)
    payoff = {"running": -1}  # noqa: RUF012

    def initial(self):
        return {(0, 2): 1}

    def moves(self, state, player):
        return [0] if state[player] == 3 else [0, 1]

    def transition(self, state, actions):
        ran = (state[0] + actions[0], state[1] + actions[1])
        return {state: 1} if ran == state else {ran: 0.7, state: 0.3}

    def gains(self, state, actions, after, player):
        return [after[player] < 3]

    def over(self, state):
        return state == (3, 3)


def chain(n=4, slip=0.2):
    """An MDP on a line, whose last state ends it and whose first forbids going left."""
    transitions = np.zeros((n, 2, n))
    for state in range(n):
        for action, shift in enumerate((-1, 1)):
            transitions[state, action, np.clip(state + shift, 0, n - 1)] += 1 - slip
            transitions[state, action, state] += slip
    legal = np.ones((n, 2), bool)
    legal[0, 0] = False
    features = np.column_stack([np.ones(n), np.arange(n) == 1])
    return ta.MDP(transitions, features, 0.8, np.arange(n) == n - 1, legal)


def scenario(**keys):
    return ta.Scenario.model_validate(keys)
