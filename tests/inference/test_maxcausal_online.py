import copy
import pickle

import numpy as np
import pytest

from benchmarks import problems
from tomarena.inference.entropy.maxcausal import fit
from tomarena.inference.entropy.online import OnlineMaxCausal
from tomarena.inference.evidence import Evidence
from tomarena.model.mdp import MDP
from tomarena.planning.plan import plan

ARMS = MDP(np.ones((1, 3, 1)), np.eye(3)[None], 0.5, legal=[[1, 1, 0]])


def moves_of(mdp, weights, n_moves, seed=0):
    episodes = problems.play(mdp, plan(mdp, weights).policy, n_moves, seed)
    return [move for episode in episodes for move in zip(*episode, strict=True)]


def shown(observer, moves):
    for move in moves:
        observer.observe(*move)
    return observer


def assert_matches_the_offline_fit(observer, moves, forgetting=1.0):
    counts = np.zeros(observer.mdp.legal.shape)
    np.add.at(counts, tuple(np.transpose(moves)), forgetting ** np.arange(len(moves))[::-1])
    online, offline = observer.estimate(), fit(observer.mdp, Evidence(counts)).desire
    assert not online.notes
    assert abs((online.desire.mean - offline.mean) / offline.std).max() < 0.2
    np.testing.assert_allclose(online.desire.std, offline.std, rtol=0.2)


@pytest.mark.parametrize("family", problems.FAMILIES.values())
@pytest.mark.parametrize("forgetting", [1, 0.99])
def test_follows_the_offline_fit(family, forgetting):
    mdp, weights = family(100)
    moves, observer = moves_of(mdp, weights, 600), OnlineMaxCausal(mdp, forgetting=forgetting)
    for seen in (200, 400, 600):
        shown(observer, moves[seen - 200 : seen])
        assert_matches_the_offline_fit(observer, moves[:seen], forgetting)


def test_intervals_hold_planted_minds():
    mdp, _ = problems.grid(36)
    held = []
    for seed, truth in enumerate(np.random.default_rng(0).normal(0, 3, (50, 8))):
        observer = shown(OnlineMaxCausal(mdp, 3), moves_of(mdp, truth, 100, seed))
        low, high = observer.estimate().desire.interval(0.9)
        held.append((low <= truth) & (truth <= high))
    assert 0.85 <= np.mean(held) <= 0.95


def test_one_move_does_not_make_it_sure():
    observer = shown(OnlineMaxCausal(ARMS, 3), [(0, 1)])
    chance = 1 / (1 + np.exp(np.random.default_rng(0).normal(0, 3 * 2**0.5, 100_000)))
    bayes = (chance**2).mean() / chance.mean()
    assert observer.predict(0)[1] == pytest.approx(bayes, abs=0.1)
    assert observer.predict(0)[1] < plan(ARMS, observer.estimate().desire.mean).policy[0, 1] - 0.05
    assert observer.predict(0)[2] == 0


def test_forgetting_follows_a_change_of_heart():
    moves = [(0, 0)] * 300 + [(0, 1)] * 40
    assert shown(OnlineMaxCausal(ARMS, forgetting=0.9), moves).predict(0)[1] > 0.8
    assert shown(OnlineMaxCausal(ARMS), moves).predict(0)[1] == pytest.approx(40 / 340, abs=0.01)


@pytest.mark.parametrize("prior", [3, 1000, None])
def test_recovers_from_a_move_that_seemed_impossible(prior):
    observer = shown(OnlineMaxCausal(ARMS, prior), [(0, 0)] * 200 + [(0, 1)] * 50)
    assert observer.predict(0)[1] == pytest.approx(0.2, abs=0.02)


def test_remodel_rereads_the_evidence():
    (mdp, weights), (other, _) = problems.random(16), problems.random(16, seed=1)
    moves, observer = moves_of(mdp, weights, 200), OnlineMaxCausal(other)
    for share, move in zip(np.linspace(0, 1, 200), moves, strict=True):
        observer.observe(*move)
        transitions = share * mdp.transitions + (1 - share) * other.transitions
        observer.remodel(MDP(transitions, share * mdp.features + (1 - share) * other.features))
    assert_matches_the_offline_fit(observer, moves)


def test_discount_1():
    maze, _ = problems.maze(50, exit_=True)
    mdp = MDP(maze.transitions, maze.features[:, [0, 2]], 1, maze.terminal)
    moves, observer = moves_of(mdp, [2.5, -1], 300), OnlineMaxCausal(mdp)
    assert observer.predict(moves[0][0]).sum() == pytest.approx(1)
    assert not observer.predict(mdp.terminal.argmax()).any()
    assert_matches_the_offline_fit(shown(observer, moves), moves)


def test_copies_go_on_alike_whatever_was_asked():
    mdp, weights = problems.grid(36)
    moves = moves_of(mdp, weights, 120)
    observer = shown(OnlineMaxCausal(mdp), moves[:60])
    twins = [copy.deepcopy(observer), pickle.loads(pickle.dumps(observer))]
    observer.estimate(), observer.predict(0)
    expected = shown(observer, moves[60:]).predict(5)
    assert all((shown(twin, moves[60:]).predict(5) == expected).all() for twin in twins)


def test_bad_input_is_named():
    observer = OnlineMaxCausal(ARMS)
    for call, message in [
        (lambda: observer.observe(0, 2), "action 2 is illegal in state 0"),
        (lambda: observer.observe(0, 0.5), "action must be a whole number"),
        (lambda: observer.predict(-1), "state must be a whole number"),
        (lambda: observer.remodel(problems.grid(4)[0]), "shape"),
        (lambda: OnlineMaxCausal(ARMS, forgetting=1.5), "forgetting"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
