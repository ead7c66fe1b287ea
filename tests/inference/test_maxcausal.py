import numpy as np
import pytest
from scipy import optimize

from benchmarks import baseline, problems
from tomarena.inference.entropy import maxcausal
from tomarena.inference.entropy.maxcausal import fit
from tomarena.inference.evidence import Evidence
from tomarena.model.estimate import Gaussian
from tomarena.model.mdp import MDP
from tomarena.planning.plan import plan

ARMS = MDP(np.ones((1, 2, 1)), [[[0], [1]]], 0.5)


def watched(mdp, weights, n_moves, seed=0):
    episodes = problems.play(mdp, plan(mdp, weights).policy, n_moves, seed)
    return Evidence.from_episodes(mdp, episodes)


@pytest.mark.parametrize(
    ("groups", "discount", "published", "log_likelihood"),
    [
        ([4], 0.9999, [10.0750, 2.2930], -163.584),
        ([4], 0, [7.6358, 71.5133], -165.459),
        ([1, 2, 3, 4], 0.9999, [9.7558, 2.6275], -300.250),
        ([1, 2, 3, 4], 0, [7.3055, 70.2769], -306.641),
    ],
)
def test_rusts_bus_engines(public_data, groups, discount, published, log_likelihood):
    mdp, episodes = problems.buses(public_data("rust1987_bus") / "panel.csv", groups, discount)
    evidence = Evidence.from_episodes(mdp, episodes)
    estimate = fit(mdp, evidence, prior=None)
    np.testing.assert_allclose(estimate.desire.mean, published, rtol=0, atol=2e-4)
    fitted = plan(mdp, estimate.desire.mean).log_likelihood(evidence.counts)
    assert fitted == pytest.approx(log_likelihood, abs=1e-3)
    assert not estimate.notes


@pytest.mark.parametrize("family", [problems.grid, problems.random])
def test_agrees_with_the_baseline(family):
    mdp, weights = family(64, discount=0.8)
    evidence = watched(mdp, weights, 1000)
    peer = baseline.fit(mdp.transitions, mdp.features, evidence.counts, 0.8)
    np.testing.assert_allclose(fit(mdp, evidence, None).desire.mean, peer, atol=5e-3)


def test_two_arms_are_a_logistic_regression():
    desire = fit(ARMS, Evidence.from_episodes(ARMS, [([0] * 4, [1, 1, 0, 1])]), None).desire
    np.testing.assert_allclose([desire.mean, desire.std], [[np.log(3)], [(4 / 3) ** 0.5]], 1e-5)


def test_a_gaussian_prior_gives_the_posterior_mode():
    mdp, weights = problems.random(30)
    counts, root = watched(mdp, weights, 15).counts, np.random.default_rng(0).normal(size=(8, 8))
    prior = Gaussian(np.arange(8) / 8, root @ root.T / 8)

    def loss(w):
        gap = w - prior.mean
        likelihood = plan(mdp, w, tol=0).log_likelihood(counts)
        return gap @ np.linalg.solve(prior.cov, gap) / 2 - likelihood

    mode = optimize.minimize(loss, prior.mean).x
    np.testing.assert_allclose(fit(mdp, Evidence(counts), prior).desire.mean, mode, atol=2e-3)


def test_no_evidence_gives_the_prior():
    desire = fit(ARMS, Evidence.from_episodes(ARMS, []), 2).desire
    np.testing.assert_allclose([desire.mean, desire.std], [[0], [2]])


def test_intervals_hold_planted_minds():
    mdp, _ = problems.grid(100)
    minds = np.random.default_rng(0).normal(size=(120, 8))
    fits = [fit(mdp, watched(mdp, truth, 300, seed)) for seed, truth in enumerate(minds)]
    low, high = np.swapaxes([estimate.desire.interval(0.9) for estimate in fits], 0, 1)
    assert 0.85 <= ((low <= minds) & (minds <= high)).mean() <= 0.95
    assert not any(estimate.notes for estimate in fits)


def test_intervals_narrow():
    mdp, weights = problems.grid(1024)
    assert fit(mdp, watched(mdp, weights, 2000)).desire.std.max() < 0.3


def test_lingering_in_a_goal_has_no_maximum_likelihood():
    evidence = Evidence.from_episodes(ARMS, [([0] * 50, [1] * 50)])
    estimate = fit(ARMS, evidence, None)
    assert estimate.desire.mean > 10
    assert estimate.desire.std > 1000
    assert "does not determine weights [0]" in estimate.notes[0]
    assert not fit(ARMS, evidence).notes


def test_redundant_features_are_named():
    grid, weights = problems.grid(64)
    features = np.column_stack([grid.features, grid.features[:, 1], np.ones(64), np.zeros(64)])
    evidence = watched(grid, weights, 1000)
    estimate, plain = (
        fit(MDP(grid.transitions, features), evidence, None),
        fit(grid, evidence, None),
    )
    assert len(estimate.notes) == 1
    assert "weights [1, 8, 9, 10]" in estimate.notes[0]
    assert estimate.desire.std[[1, 8, 9, 10]].min() > 1000
    np.testing.assert_allclose(estimate.desire.mean[2:8], plain.desire.mean[2:], atol=1e-3)


@pytest.mark.parametrize("prior", [3, None])
def test_discount_1_where_zero_weights_are_unbounded(prior):
    maze, _ = problems.maze(50, slip=0.1, exit_=True)
    features = np.column_stack([np.ones(maze.n_states), np.arange(maze.n_states) % 3 == 0])
    mdp = MDP(maze.transitions, features, 1, maze.terminal)
    estimate = fit(mdp, watched(mdp, [-2, -0.5], 2000), prior)
    assert not estimate.notes
    assert (abs(estimate.desire.mean - [-2, -0.5]) < 3 * estimate.desire.std).all()
    assert estimate.desire.std.max() < 0.2


def test_discount_1_with_no_way_out_is_refused():
    with pytest.raises(ValueError, match="no desire was found that keeps values bounded"):
        fit(MDP(np.ones((1, 2, 1)), [[[0], [1]]], 1), Evidence(np.ones((1, 2))))


def test_failure_to_converge_is_reported(monkeypatch):
    monkeypatch.setattr(maxcausal, "MAX_STEPS", 1)
    mdp, weights = problems.grid(64)
    assert "did not converge" in fit(mdp, watched(mdp, weights, 500)).notes[0]


@pytest.mark.parametrize("prior", [-1, "weak", Gaussian([0, 0], np.eye(2))])
def test_a_bad_prior_is_named(prior):
    with pytest.raises(ValueError, match="prior"):
        fit(ARMS, Evidence(np.ones((1, 2))), prior)


def test_episodes_of_any_length_count_alike():
    mdp, _ = problems.grid(4)
    pieces = [([0, 1], [4, 2]), ([], []), (np.array([3.0, 3]), np.array([0])), ([2], [])]
    whole = Evidence.from_episodes(mdp, [([0, 1, 3], [4, 2, 0])])
    assert (Evidence.from_episodes(mdp, pieces).counts == whole.counts).all()
    assert np.argwhere(whole.counts).tolist() == [[0, 4], [1, 2], [3, 0]]


@pytest.mark.parametrize(
    ("episode", "message"),
    [
        (([0, 2], [0, 0]), "episode 1, step 1: state 2 must be a whole number from 0 to 1"),
        (([0], [-1]), "episode 1, step 0: action -1"),
        (([0, 0], [0, 0.5]), "episode 1, step 1: action 0.5"),
        (([0, 0], [0, np.nan]), r"episode 1: actions\[1\] is nan"),
        (([0], [1]), "episode 1, step 0: action 1 is illegal in state 0"),
        (([0, 1], [0, 0]), "episode 1, step 1: .* terminal"),
        (([0, 0, 0], [0]), "episode 1 has 3 states for 1 actions"),
        ([0, 0, 0], "episode 1 must be a pair"),
    ],
)
def test_a_bad_episode_is_named(episode, message):
    mdp = MDP(np.full((2, 2, 2), 0.5), np.eye(2), legal=[[1, 0], [0, 0]])
    with pytest.raises(ValueError, match=message):
        Evidence.from_episodes(mdp, [([0], [0]), episode])
