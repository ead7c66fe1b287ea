"""Fits on inputs whose scale or discount strains the arithmetic."""

import numpy as np
import pytest
from scipy import optimize

import tomarena as ta
from tests import toys


@pytest.mark.parametrize("seed", [82, *range(8)])
def test_the_mode_is_found_near_discount_one(seed):
    rng = np.random.default_rng(seed)
    mdp = ta.MDP(np.eye(20)[rng.integers(20, size=(20, 2))], rng.normal(size=(20, 3)), 0.9999)
    policy = ta.plan(mdp, rng.normal(size=3)).policy
    states = rng.integers(20, size=200)
    actions = (rng.random(200) > policy[states, 0]) * 1
    found = ta.fit("maxcausal", mdp, list(zip(states[:, None], actions[:, None], strict=True)))

    def loss(weights):
        chances = ta.plan(mdp, weights, tol=1e-9).policy[states, actions]
        return weights @ weights / 18 - np.log(chances + 1e-300).sum()

    best = optimize.minimize(loss, found.desire.mean, method="Nelder-Mead", tol=1e-3)
    assert not found.notes and loss(found.desire.mean) - best.fun < 1e-3


@pytest.mark.parametrize("offset", [0, 2e3, 1e6, 1e9])
@pytest.mark.parametrize("ends", [False, True])
def test_maximum_likelihood_ignores_an_offset_or_a_far_outlier(offset, ends):
    transitions = np.zeros((3, 2, 3))
    transitions[:2, :, int(ends)] = transitions[2, :, 2] = 1
    features = [[[offset], [offset + 1]], [[offset]] * 2, [[offset + 1e6 * ends]] * 2]
    mdp = ta.MDP(transitions, features, 0.9, [False, ends, False])
    found = ta.fit("maxcausal", mdp, [([0], [1])] * 75 + [([0], [0])] * 25, prior=None)
    assert found.desire.mean == pytest.approx([np.log(3)], abs=1e-4)
    assert found.desire.std == pytest.approx([(100 * 0.75 * 0.25) ** -0.5], abs=1e-4)
    assert not found.notes


def test_a_step_that_cannot_happen_is_noted():
    found = ta.fit("maxcausal", toys.chain(), [([], []), ([0, 1], [1]), ([1, 2, 0], [1, 0, 1])])
    assert "1 of 3 steps" in found.notes[0] and "episode 2, step 1" in found.notes[0]


def test_a_fit_at_the_edge_of_bounded_values_says_so():
    transitions = np.eye(4)[[[0, 1], [0, 2], [1, 3], [3, 3]]]
    mdp = ta.MDP(transitions, np.ones((4, 1)), 1, np.arange(4) == 3)
    assert "edge" in ta.fit("maxcausal", mdp, [([2, 1, 0], [0, 0, 0])]).notes[0]


def test_a_prior_over_minds_serves_as_a_gaussian():
    prior = ta.Prior(policy="soft", desire=ta.Normal(1, 0.5))
    desire = ta.fit("maxcausal", toys.chain(), [], prior=prior).desire
    assert (*desire.mean, *desire.std) == pytest.approx([1, 1, 0.5, 0.5])
