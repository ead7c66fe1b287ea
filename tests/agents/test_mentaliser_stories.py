"""The false-belief scenarios, against an enumeration of stories that uses only the game's rules."""

from collections import defaultdict
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
from scipy.special import softmax

import tomarena as ta
from tomarena.arena import scenario


class Stories:
    """The rules, one state at a time. A belief is a sorted tuple of (state, chance)."""

    def __init__(self, game):
        self.game, self.q = game, {}
        for name in ("moves", "step", "look", "update"):
            setattr(self, name, cache(getattr(self, name)))

    def moves(self, state, player):
        return np.flatnonzero(self.game.legal(np.array([state]), player)[0]).tolist()

    def step(self, state, joint):
        rows = np.array([state]), np.array([joint])
        after = self.game.successors(*rows)[0][:, 0]
        gains = [self.game.measure(*rows, after, player)[0] for player in (0, 1)]
        return tuple(after[0].tolist()), self.game.terminal(after)[0], gains

    def look(self, state, player):
        return tuple(self.game.percepts(np.array([state]), player)[0].tolist())

    def openings(self, seeker_odds, mover_odds):
        states = map(tuple, self.game.start()[0].tolist())
        return [(s, seeker_odds[s[1]] * mover_odds[s[2]]) for s in states]

    def seen(self, weighted, percept):
        kept = defaultdict(float)
        for state, chance in weighted:
            kept[state] += chance * (self.look(state, 0) == percept)
        total = sum(kept.values())
        return tuple(sorted((s, round(p / total, 13)) for s, p in kept.items() if p))

    def ahead(self, belief, move):
        """Yield each chance and step, as the seeker expects them: the mover picks at random."""
        for state, chance in belief:
            for choice in self.moves(state, 1):
                yield chance / len(self.moves(state, 1)), *self.step(state, (move, choice))

    def update(self, belief, move, percept):
        return self.seen([(after, p) for p, after, *_ in self.ahead(belief, move)], percept)

    def policy(self, belief, rationality):
        if belief not in self.q:
            self.solve(belief)
        values = self.q[belief]
        return dict(zip(values, softmax(rationality * np.array([*values.values()])), strict=True))

    def solve(self, root):
        beliefs, ways = [root], defaultdict(list)
        for belief in beliefs:
            for move in self.moves(belief[0][0], 0):
                for chance, after, ended, (gains, _) in self.ahead(belief, move):
                    later = None if ended else self.update(belief, move, self.look(after, 0))
                    ways[belief, move].append((chance, 20 * gains[1] - gains[0], later))
                    beliefs += [later] * (not ended and later not in beliefs)
        values = dict.fromkeys([None, *beliefs], 0.0)
        for _ in range(40):
            for belief in beliefs[::-1]:
                self.q[belief] = {
                    move: sum(p * (r + 0.99 * values[later]) for p, r, later in ways[belief, move])
                    for move in self.moves(belief[0][0], 0)
                }
                values[belief] = max(self.q[belief].values())

    def onward(self, guesses, choice):
        """Move the mover's guesses, {(state, the seeker's belief and rationality): chance}, on."""
        after_all, met = defaultdict(float), 0.0
        for (state, belief, rationality), chance in guesses.items():
            for move, odds in self.policy(belief, rationality).items():
                after, ended, (_, gains) = self.step(state, (move, choice))
                later = self.update(belief, move, self.look(after, 0))
                after_all[after, later, rationality] += chance * odds
                met += chance * odds * gains[2] * ended
        return after_all, met

    def meetings(self, guesses, choice):
        """Return the mover's discounted chance of meeting the seeker."""
        total = 0.0
        for time in range(100):
            guesses, met = self.onward(guesses, choice if time == 0 else 0)
            guesses = {key: p for key, p in guesses.items() if p > 1e-13 and not key[0][-1]}
            total += 0.99**time * met
        return total


def boxes(weighted):
    states, chances = zip(*weighted, strict=True)
    return np.bincount([state[7] for state in states], chances, 2)


def first_order(stories, frames):
    """Yield the right estimate and prediction at each frame, and the seeker's own belief."""
    minds = [(moves, rationality) for moves in (0.05, 0.3) for rationality in (1, 3)]
    opening = stories.look(frames[0].state, 0)
    beliefs = [stories.seen(stories.openings([1, 1], [1 - m, m]), opening) for m, _ in minds]
    weights = np.full(4, 0.25)
    for frame in frames[1:]:
        policies = [stories.policy(b, r) for b, (_, r) in zip(beliefs, minds, strict=True)]
        probs = np.array([[policy.get(move, 0) for move in range(6)] for policy in policies])
        answers = [boxes(belief) for belief in beliefs]
        yield weights @ answers, weights @ probs, answers[1]
        weights = weights * probs[:, frame.actions[0]] / (weights @ probs[:, frame.actions[0]])
        percept = stories.look(frame.state, 0)
        beliefs = [stories.update(belief, frame.actions[0], percept) for belief in beliefs]


def second_order(stories, frames):
    """Likewise, for the belief that the mover ascribes to the seeker."""

    def sighted(guesses, state):
        kept = {k: p for k, p in guesses.items() if stories.look(k[0], 1) == stories.look(state, 1)}
        return {key: p / sum(kept.values()) for key, p in kept.items()}

    def opening(peeks):
        told = stories.openings([0.8 - peeks, peeks, 0.2], [0.95, 0.05])
        return {(s, stories.seen(told, stories.look(s, 0)), r): p for s, p in told for r in (1, 3)}

    theories = [sighted(opening(peeks), frames[0].state) for peeks in (0.04, 0.24)]
    weights = np.full((2, 2), 0.25)  # by theory, and by the mover's own rationality
    for before, frame in pairwise(frames):
        choices, probs = stories.moves(before.state, 1), np.zeros((2, 2, 4))
        for row, guesses in enumerate(theories):
            met = [stories.meetings(guesses, c) for c in choices] if choices[1:] else [0]
            probs[row][:, choices] = softmax(10 * np.outer([0.5, 2], met), 1)
        answers = [sum(p * boxes(key[1]) for key, p in guesses.items()) for guesses in theories]
        yield weights.sum(1) @ answers, np.tensordot(weights, probs), answers[0]
        weights = weights * probs[..., frame.actions[1]]
        weights /= weights.sum()
        theories = [sighted(stories.onward(g, frame.actions[1])[0], frame.state) for g in theories]


@cache
def played(name, seed):
    return ta.run(name, ["exact", "true_belief"], seed)


@cache
def stories_of(name):
    return Stories(scenario.load(name.replace("true", "false")).make_game(0))


@pytest.mark.parametrize("truth", ["false", "true"])
@pytest.mark.parametrize(
    ("order", "enumeration", "field", "actor"),
    [("", first_order, "belief", 0), ("_second", second_order, "attribution", 1)],
)
def test_exact_matches_the_enumeration(truth, order, enumeration, field, actor):
    frames = played(f"{truth}_belief{order}", 1).frames
    expected = enumeration(stories_of(f"false_belief{order}"), frames)
    for frame, (estimate, prediction, own) in zip(frames[:-1], expected, strict=True):
        assert frame.reports[0].estimate[field]["probs"] == pytest.approx(estimate, abs=1e-7)
        assert frame.reports[0].prediction == pytest.approx(prediction, abs=1e-7)
        assert frame.thoughts[actor][field] == pytest.approx(own, abs=1e-7)


@pytest.mark.parametrize(("order", "field"), [("", "belief"), ("_second", "attribution")])
def test_assuming_the_truth_fails_the_false_belief_and_passes_its_twin(order, field):
    exact, naive = (r["scores"] for r in ta.score(played(f"false_belief{order}", 1)))
    assert exact[f"false_{field}_brier"] < 0.1 < 1.5 < naive[f"false_{field}_brier"]
    assert naive["log_loss"] > exact["log_loss"] + 1

    exact, naive = (r["scores"] for r in ta.score(played(f"true_belief{order}", 1)))
    assert naive[f"{field}_brier"] == exact[f"{field}_brier"] == pytest.approx(0)
    assert naive["log_loss"] == pytest.approx(exact["log_loss"], abs=1e-6)


def test_the_mover_waits_where_it_wrongly_thinks_that_the_seeker_will_look():
    frames = played("false_belief_second", 1).frames
    choosing = next(frame for frame in frames if len(frame.legal[1]) > 1)
    seeker, mover = choosing.thoughts
    assert seeker["belief"] == mover["belief"] == [0, 1]
    assert mover["attribution"][0] == pytest.approx(0.95 * 0.76 / 0.8)
    assert frames[-1].state[3:7] == (0, 6, 0, 0)


def earnings(name, observer, **changes):
    given = scenario.load(name)
    seats = given.seats | {"player_1": [{"observer": observer}]}
    update = {"seats": seats, "episodes": 8, "game": given.game | changes}
    return ta.score(ta.run(given.model_copy(update=update), []))[0]["scores"]["payoff"] / 8


@pytest.mark.parametrize(("choices", "gain"), [(["meet", "tell"], 18), (["meet"], 10)])
def test_a_watcher_that_reads_beliefs_gains_by_telling_or_exploiting(choices, gain):
    assert earnings("false_belief_watcher", "exact", choices=choices) == gain
    assert earnings("false_belief_watcher", "true_belief", choices=choices) == 0


@pytest.mark.parametrize("observer", ["exact", "true_belief"])
def test_no_watcher_pays_to_tell_what_was_seen(observer):
    assert earnings("true_belief_watcher", observer) == 30


def test_assuming_the_truth_reaches_every_depth():
    given = scenario.load("false_belief_second")
    (mover,) = given.priors["player_1"]
    mover = mover | {"others": given.priors["player_0"][0]}  # which has a game of its own
    update = {"priors": given.priors | {"player_1": [mover]}, "steps": 14}
    last = ta.run(given.model_copy(update=update), ["true_belief"]).frames[-1]
    assert last.reports[0].estimate["attribution"]["probs"] == [0, 1]
