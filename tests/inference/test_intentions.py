"""Subgoals and several intentions, against known answers and sums over every partition."""

import math
from collections import Counter

import numpy as np
import pytest
from scipy.special import expit

import tomarena as ta
from tomarena.inference.evidence import Evidence
from tomarena.inference.intentions import restaurant, waypoints
from tomarena.inference.intentions.clustering import Problem

LEFT, RIGHT = 0, 1


def corridor(length, **options):
    ahead = np.clip(np.arange(length)[:, None] + [-1, 1], 0, length - 1)
    return ta.MDP(np.eye(length)[ahead], np.eye(length), **options)


def out_and_back(length):
    out = list(range(length - 1))
    return [*out, length - 1, *out[::-1]], [RIGHT] * len(out) + [LEFT] * len(out)


def arms(features):
    return ta.MDP(np.ones((1, len(features), 1)), [features], discount=0)


def pulls(chances, length, rng):
    return [([0] * length, rng.choice(len(p), length, p=p)) for p in chances]


def partitions(count):
    if not count:
        return [()]
    return [(*p, k) for p in partitions(count - 1) for k in range(max(p, default=-1) + 2)]


def distance_from_exact(samples, likelihoods, weights, concentration):
    """Compare sampled partitions with the posterior, given (items, parameters) likelihoods."""
    exact = {}
    for labels in partitions(len(likelihoods)):
        groups = [likelihoods[np.equal(labels, k)] for k in set(labels)]
        exact[labels] = math.prod(
            concentration * math.factorial(len(g) - 1) * (g.prod(0) @ weights) for g in groups
        )
    seen = Counter(tuple(list(dict.fromkeys(s)).index(k) for k in s) for _, s in samples)
    total = sum(exact.values())
    return sum(abs(p / total - seen[labels] / len(samples)) for labels, p in exact.items()) / 2


@pytest.mark.parametrize("seed", range(4))
def test_an_out_and_back_walk_yields_two_subgoals(seed):
    mdp, (states, actions) = corridor(9), out_and_back(9)
    estimate = ta.fit("subgoals", mdp, [(states, actions)], seed=seed)
    found = estimate.checkpoint
    assert sorted(found.subgoals) == [0, 8]
    assert found.heading.tolist() == [8] * 8 + [0] * 8

    inside = np.isin(states[:-1], range(1, 8))
    ours = estimate.policy.tables[found.heading, states[:-1], actions]
    desire = ta.fit("maxcausal", mdp, [(states, actions)]).desire.mean
    assert ours[inside].mean() > 0.95
    assert ta.plan(mdp, desire).policy[states[:-1], actions][inside].mean() <= 0.5 + 1e-9


def test_a_subgoal_pulls_alike_from_any_distance_and_may_be_terminal():
    mdp = corridor(300, terminal=np.arange(300) == 299)
    logs = waypoints.Routes(mdp, 0.7).towards(np.array([0, 299]))
    assert np.exp(logs[0, 1:298, LEFT]) == pytest.approx(expit(1.4), abs=1e-6)
    assert np.exp(logs[1, 1:299, RIGHT]) == pytest.approx(expit(1.4), abs=1e-6)


def test_the_subgoal_sampler_matches_the_sum_over_partitions(monkeypatch):
    monkeypatch.setattr(restaurant, "MOST_SAMPLES", 10**4)
    rng = np.random.default_rng(0)
    likelihoods = rng.dirichlet([0.4] * 3, 4)
    samples = waypoints.sample(np.log(likelihoods), np.zeros(4, int), 0.6, 8000, rng)
    assert distance_from_exact(samples, likelihoods, np.full(3, 1 / 3), 0.6) < 0.05


def test_the_desire_sampler_matches_the_sum_over_partitions(monkeypatch):
    monkeypatch.setattr(restaurant, "MOST_SAMPLES", 10**4)
    mdp, wins, rng = arms([[0], [1]]), np.array([0, 2, 4]), np.random.default_rng(0)
    episodes = [([0] * 4, [1] * n + [0] * (4 - n)) for n in wins]
    problem = Problem(mdp, Evidence.from_episodes(mdp, episodes).episodes, 1.5)
    samples = problem.sample(problem.seeded([], 1, rng), 0.6, 1600, rng)
    grid = np.linspace(-9, 9, 400)
    likelihoods = expit(grid) ** wins[:, None] * expit(-grid) ** (4 - wins[:, None])
    weights = np.exp(-((grid / 1.5) ** 2) / 2)
    assert distance_from_exact(samples, likelihoods, weights / weights.sum(), 0.6) < 0.08


def test_langevin_steps_match_a_skewed_posterior():
    mdp, rng = arms([[0], [1]]), np.random.default_rng(0)
    problem = Problem(mdp, Evidence.from_episodes(mdp, [([0] * 6, [1] * 6)]).episodes, 2.0)
    chain = problem.planned(np.zeros((1, 1)))
    for _ in range(1500):
        chain.append(problem.langevin(chain[-1], np.ones(1), rng))
    draws, grid = [at.plan.weights[0] for at in chain], np.linspace(-9, 12, 500)
    density = expit(grid) ** 6 * np.exp(-(grid**2) / 8)
    mean = np.average(grid, weights=density)
    assert np.mean(draws) == pytest.approx(mean, abs=0.2)
    assert np.var(draws) == pytest.approx(np.average((grid - mean) ** 2, weights=density), rel=0.25)


def test_em_sorts_two_types_that_pooling_blurs():
    mdp, types = arms([[0], [1]]), np.arange(400) % 2
    episodes = pulls(np.array([[0.9, 0.1], [0.1, 0.9]])[types], 10, np.random.default_rng(0))
    found = ta.fit("em_intentions", mdp, episodes).checkpoint
    order = found.desires[:, 0].argsort()
    assert (found.memberships[:, order].argmax(1) == types).mean() > 0.98
    assert found.covariances.ravel() == pytest.approx([1 / (2000 * 0.09)] * 2, rel=0.2)
    assert expit(found.desires[order, 0]) == pytest.approx([0.1, 0.9], abs=0.02)
    assert expit(ta.fit("maxcausal", mdp, episodes).desire.mean) == pytest.approx([0.5], abs=0.03)


def test_em_reaches_the_maximum_likelihood_of_a_binomial_mixture():
    rng = np.random.default_rng(1)
    episodes = pulls([[0.8, 0.2]] * 70 + [[0.25, 0.75]] * 30, 8, rng)
    found = ta.fit("em_intentions", arms([[0], [1]]), episodes, prior=None).checkpoint
    wins = np.array([actions.sum() for _, actions in episodes])[:, None]
    shares, chances = np.array([0.6, 0.4]), np.array([0.3, 0.6])
    for _ in range(500):
        z = shares * chances**wins * (1 - chances) ** (8 - wins)
        z /= z.sum(1, keepdims=True)
        shares, chances = z.mean(0), (z * wins).sum(0) / 8 / z.sum(0)
    assert found.shares == pytest.approx(shares, abs=3e-3)
    assert expit(found.desires[:, 0]) == pytest.approx(chances, abs=3e-3)


@pytest.mark.parametrize("kinds", [1, 2, 3])
def test_a_third_kind_opens_a_third_cluster_which_em_merges(kinds):
    mdp, types = arms(np.eye(3)), np.arange(12 * kinds) % kinds
    episodes = pulls((0.1 + 0.7 * np.eye(3))[types], 30, np.random.default_rng(0))
    labels = ta.fit("dp_intentions", mdp, episodes).checkpoint.memberships.argmax(1)
    assert len(set(labels)) == len(set(zip(labels, types, strict=True))) == kinds
    if kinds == 3:
        labels = ta.fit("em_intentions", mdp, episodes).checkpoint.memberships.argmax(1)
        assert (len(set(labels)), len(set(zip(labels, types, strict=True)))) == (2, 3)


@pytest.mark.parametrize("observer", ["em_intentions(clusters=3)", "dp_intentions"])
def test_an_observer_recognises_a_kind_within_an_episode(observer):
    watcher, types = ta.watch(arms(np.eye(3)), observer), np.arange(12) % 3
    for _, actions in pulls((0.05 + 0.85 * np.eye(3))[types], 15, np.random.default_rng(0)):
        watcher.reset()
        for action in actions:
            watcher.step(action)
    watcher.reset()
    assert watcher.predict() == pytest.approx([1 / 3] * 3, abs=0.13)
    watcher.step(1)
    watcher.step(1)
    assert watcher.predict()[1] > 0.75
    assert watcher.estimate().desire.mean.argmax() == 1


def test_the_subgoal_observer_foresees_a_patrol():
    watcher, chances = ta.watch(corridor(9), "subgoals"), []
    watcher.reset(0)
    for action in out_and_back(9)[1] * 4:
        chances.append(watcher.predict()[action])
        watcher.step(action)
    assert np.mean(chances[32:]) > 0.75
    assert watcher.estimate().diagnostics["subgoals"] == 2


@pytest.mark.parametrize(
    ("method", "options", "message"),
    [
        ("subgoals", {"concentration": 0}, "concentration"),
        ("subgoals", {"iterations": 0}, "iterations"),
        ("em_intentions", {"clusters": 0}, "clusters"),
        ("dp_intentions", {"prior": None}, "cannot be None"),
    ],
)
def test_bad_input_is_named(method, options, message):
    with pytest.raises(ValueError, match=message):
        ta.fit(method, corridor(3), [out_and_back(3)], **options)
    with pytest.raises(ValueError, match="at least one move"):
        ta.fit(method, corridor(3), [([0], [])])


@pytest.mark.parametrize(
    ("method", "options"), [("dp_intentions", {}), ("em_intentions", {"clusters": 1})]
)
def test_one_cluster_has_the_error_bars_of_one_desire(method, options):
    mdp, episodes = arms(np.eye(3)), [([0] * 4, [0, 0, 0, 1])] * 2
    pooled = ta.fit("maxcausal", mdp, episodes).desire
    found = ta.fit(method, mdp, episodes, **options).desire
    assert found.mean == pytest.approx(pooled.mean, abs=0.02)
    assert found.cov == pytest.approx(pooled.cov, rel=0.02)
