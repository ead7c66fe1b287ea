import copy
import pickle

import numba
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from quantecon.markov import DiscreteDP
from scipy import sparse
from scipy.special import logsumexp, softmax

from benchmarks import baseline, problems
from tomarena.model.checks import TooLarge
from tomarena.model.mdp import MDP
from tomarena.planning import bellman, kernels
from tomarena.planning.plan import plan

both = pytest.mark.parametrize("soft", [True, False])


def ragged(seed, discount):
    """A small MDP with terminal states, illegal actions, and rows of different lengths."""
    rng = np.random.default_rng(seed)
    n, n_actions = rng.integers(1, 25), rng.integers(1, 5)
    chances = rng.random((n, n_actions, n)) * (rng.random((n, n_actions, n)) < rng.random() ** 3)
    chances += np.eye(n)[rng.integers(n, size=(n, n_actions))]
    chances /= chances.sum(-1, keepdims=True)
    features = rng.normal(size=(n, n_actions, 3) if seed % 2 else (n, 3))
    legal = rng.random((n, n_actions)) < rng.choice([0.7, 1])
    return MDP(chances, features, discount, rng.random(n) < rng.choice([0, 0.2]), legal)


def backup(mdp, weights, values, soft, beta=1.0):
    dense = mdp.transitions.toarray().reshape(*mdp.legal.shape, -1)
    q = (mdp.features @ weights).reshape(mdp.n_states, -1) + mdp.discount * dense @ values
    q = np.where(mdp.legal, q, -np.inf)
    live, new = ~mdp.terminal, np.zeros(mdp.n_states)
    if live.any():
        new[live] = logsumexp(beta * q[live], 1) / beta if soft else q[live].max(1)
    return new, q


def exact(mdp, weights, soft, beta=1.0):
    """Dense policy iteration."""
    dense = mdp.transitions.toarray().reshape(*mdp.legal.shape, -1)
    values = np.zeros(mdp.n_states)
    for _ in range(25):
        new, q = backup(mdp, weights, values, soft, beta)
        q[mdp.terminal] = 0
        policy = softmax(beta * q, 1) if soft else np.eye(mdp.n_actions)[q.argmax(1)]
        system = np.eye(mdp.n_states) - mdp.discount * np.einsum("sa,sat->st", policy, dense)
        values += np.linalg.solve(system, new - values)
    return values


@both
@given(
    seed=st.integers(0, 10_000),
    discount=st.sampled_from([0, 0.5, 0.95, 0.9999]),
    tol=st.sampled_from([1e-1, 1e-3, 1e-6]),
    n_minds=st.sampled_from([1, 3]),
)
def test_tol_bounds_the_error(soft, seed, discount, tol, n_minds):
    mdp, rng = ragged(seed, discount), np.random.default_rng(seed)
    weights, betas = rng.normal(size=(n_minds, 3)), rng.uniform(0.2, 5, n_minds)
    planned = plan(mdp, weights, soft, tol, rationality=betas)
    for k in range(n_minds):
        truth = exact(mdp, weights[k], soft, betas[k])
        assert abs(planned.values[k] - truth).max() <= tol
        q = backup(mdp, weights[k], truth, soft)[1]
        np.testing.assert_allclose(planned.q[k], q, rtol=0, atol=tol)
        policy = softmax(betas[k] * np.where(mdp.terminal[:, None], 0, q), 1) * mdp.legal
        np.testing.assert_allclose(planned.policy[k], policy, atol=betas[k] * tol)
    assert not planned.policy[:, ~mdp.legal].any()
    assert not planned.values[:, mdp.terminal].any()


@given(
    seed=st.integers(0, 10_000),
    discount=st.sampled_from([0, 0.5, 0.95, 0.9999]),
    tol=st.sampled_from([1e-1, 1e-3, 1e-6]),
    guess=st.sampled_from([0, 1, 1e20]),
)
def test_steps_and_sweeps_agree_on_greedy_play(seed, discount, tol, guess):
    mdp, rng = ragged(seed, discount), np.random.default_rng(seed)
    weights, start = rng.normal(size=3), np.full(mdp.n_states, guess)
    truth = exact(mdp, weights, soft=False)
    q = backup(mdp, weights, truth, soft=False)[1]
    for deep in (False, True):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(bellman, "_deep", lambda _, deep=deep: deep)
            planned = plan(mdp, weights, False, tol, start=start)
        assert abs(planned.values - truth).max() <= tol
        assert (q >= truth[:, None] - 2 * tol)[planned.policy > 0].all()
        assert planned.policy[q >= truth[:, None] - 1e-12].all()
        np.testing.assert_allclose(planned.policy.sum(1), ~mdp.terminal)


@pytest.mark.parametrize("discount", [0.99, 0.9999])
@pytest.mark.parametrize("rough", [False, True])
def test_a_patient_mind_on_a_slippery_grid_needs_no_layout(discount, rough, monkeypatch):
    mdp, weights = problems.grid(19**2, 3, discount)
    if rough:  # many peaks, each of which holds the actor
        mdp = MDP(mdp.transitions, np.random.default_rng(0).normal(size=(19**2, 8)), discount)
    monkeypatch.delattr(bellman, "layout_of")
    values = plan(mdp, weights, soft=False).values
    assert abs(values - exact(mdp, weights, soft=False)).max() <= 1e-6


def test_cycles_that_never_mix_go_on_to_a_linear_solver(monkeypatch):
    rng, calls, solve = np.random.default_rng(0), [], kernels.solve
    monkeypatch.setattr(bellman, "_deep", lambda _: False)
    monkeypatch.setattr(kernels, "solve", lambda *a: calls.append(1) or solve(*a))
    mdp = MDP(np.eye(200)[rng.permutation(200)], rng.normal(size=(200, 1)), 0.9999)
    assert abs(plan(mdp, [1], soft=False).values - exact(mdp, [1], soft=False)).max() <= 1e-6
    assert calls


@pytest.mark.parametrize("family", problems.FAMILIES.values())
def test_agrees_with_the_baseline_and_quantecon(family):
    mdp, weights = family(400)
    reward, n = mdp.features @ weights, mdp.n_states
    values, policy = baseline.soft_plan(mdp.transitions, reward, 0.95)
    peer = DiscreteDP(
        np.repeat(reward, 5), mdp.transitions.copy(), 0.95, *divmod(np.arange(5 * n), 5)
    )
    hard = peer.solve("mpi", epsilon=1e-9, max_iter=10_000).v
    for minds in (weights, [weights] * 9):
        assert abs(plan(mdp, minds, tol=1e-9).values - values).max() < 2e-7
        assert abs(plan(mdp, minds, tol=1e-9).policy - policy).max() < 1e-7
        assert abs(plan(mdp, minds, soft=False).values - hard).max() <= 1e-6


@both
@pytest.mark.parametrize("discount", [0.7, 1])
@pytest.mark.parametrize("n_minds", [1, 9])
def test_finite_horizon_is_backward_induction(soft, discount, n_minds):
    mdp, weights = ragged(5, discount), np.random.default_rng(0).normal(size=(n_minds, 3))
    planned = plan(ragged(5, 0.1), weights, soft, horizon=4, discount=discount, rationality=2)
    assert planned.policy.shape == (n_minds, 4, *mdp.legal.shape)
    values, live = np.zeros(mdp.n_states), ~mdp.terminal
    for t in reversed(range(4)):
        values, q = backup(mdp, weights[-1], values, soft, 2)
        np.testing.assert_allclose(planned.values[-1, t], values, atol=1e-12)
        np.testing.assert_allclose(planned.q[-1, t], q, atol=1e-12)
        np.testing.assert_allclose(planned.policy[-1, t, live], softmax(2 * q[live], 1), atol=1e-12)


def test_a_causal_actor_is_indifferent_to_a_fair_gamble():
    transitions = np.zeros((5, 2, 5))
    transitions[0, 0, [1, 2]], transitions[0, 1, 3], transitions[1:, :, 4] = 0.5, 1, 1
    mdp = MDP(transitions, [[0], [2], [-2], [0], [0]], 1, np.arange(5) == 4)
    np.testing.assert_allclose(plan(mdp, [1], horizon=2).policy[0, 0], 0.5)


@both
@pytest.mark.parametrize("size", [0, -1, 1e4, -1e4])
@pytest.mark.parametrize("discount", [0.95, 0.9999])
def test_extreme_rewards(soft, size, discount):
    mdp, weights = problems.grid(36, discount=discount)
    planned = plan(mdp, size * abs(weights), soft)
    np.testing.assert_allclose(planned.values, exact(mdp, size * abs(weights), soft), 1e-10, 1e-6)
    np.testing.assert_allclose(planned.policy.sum(1), 1)


@pytest.mark.parametrize("discount", [0.9, 0.9999])
@pytest.mark.parametrize("n_minds", [1, 3])
def test_ties_share_probability(discount, n_minds):
    transitions, _, _ = baseline.slippery_grid(21)
    mdp = MDP(transitions, (np.arange(441) == 220)[:, None], discount)
    policy = plan(mdp, np.ones((n_minds, 1)), soft=False).policy[0]
    for i in range(10):  # down and right are equally good on the diagonal
        assert policy[22 * i].tolist() == [0, 0, 0.5, 0, 0.5]
    assert (plan(mdp, [0], soft=False).policy == 0.2).all()


def test_each_hard_mind_has_its_own_rationality():
    mdp = MDP(np.ones((1, 3, 1)), [[[0], [1], [5]]], 0.5, legal=[[1, 1, 0]])
    planned = plan(mdp, np.ones((3, 1)), soft=False, rationality=[0, np.log(3), np.inf])
    np.testing.assert_allclose(planned.policy[:, 0], [[0.5, 0.5, 0], [0.25, 0.75, 0], [0, 1, 0]])
    np.testing.assert_allclose(planned.values, 2)


@both
def test_any_warm_start_gives_the_same_values(soft):
    mdp, weights = problems.maze(300, slip=0.2, exit_=True)
    start = np.random.default_rng(0).normal(size=mdp.n_states) * 1e3
    warm, cold = plan(mdp, weights, soft, start=start), plan(mdp, weights, soft)
    assert abs(warm.values - cold.values).max() <= 2e-6
    assert not warm.values[mdp.terminal].any()


@both
def test_a_slowly_mixing_ring_falls_back_to_a_direct_solve(soft, monkeypatch):
    n, calls, newton = 600, [], bellman.Bellman.newton
    monkeypatch.setattr(bellman.Bellman, "newton", lambda *a: calls.append(1) or newton(*a))
    walk = (np.roll(np.eye(n), 1, 1) + np.roll(np.eye(n), -1, 1)) / 2
    reward = np.random.default_rng(0).normal(size=n)
    planned = plan(MDP(sparse.csr_array(walk), reward[:, None], 0.99999), [1], soft)
    assert calls
    assert abs(planned.values - np.linalg.solve(np.eye(n) - 0.99999 * walk, reward)).max() <= 1e-6


@both
def test_a_zero_tolerance_stops_at_rounding(soft):
    mdp, weights = problems.random(200, branching=150, discount=0.999)
    values = plan(mdp, weights, soft, tol=0).values
    residual = backup(mdp, weights, values, soft)[0] - values
    assert abs(residual).max() < 100 * kernels.ROUNDING * abs(values).max()


@both
def test_results_do_not_depend_on_the_number_of_threads(soft, monkeypatch):
    mdp, _ = problems.grid(900)
    weights, plans = np.random.default_rng(0).normal(size=(43, 8)), []
    for n_threads in (1, 3):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", n_threads)
        plans.append(plan(mdp, weights, soft))
    assert (plans[0].values == plans[1].values).all()
    assert (plans[0].policy == plans[1].policy).all()


def test_a_long_corridor_is_never_made_dense():
    n = 300_000  # dense, its transitions would take 1.4 TB
    lands = np.column_stack([np.arange(n) - 1, np.arange(n) + 1]).clip(0, n - 1).ravel()
    transitions = sparse.csr_array((np.ones(2 * n), lands, np.arange(2 * n + 1)))
    mdp = MDP(transitions, np.ones((n, 1)), 0.99999, np.arange(n) == n // 3)
    truth = -(1 - 0.99999 ** abs(np.arange(n) - n // 3)) / (1 - 0.99999)
    assert abs(plan(mdp, [-1], soft=False).values - truth).max() < 1e-6


def test_copies_plan_alike():
    mdp, weights = problems.grid(25)
    planned = plan(mdp, weights)
    for twin in (copy.deepcopy(planned), pickle.loads(pickle.dumps(planned))):
        assert (plan(twin.mdp, weights).values == twin.values).all()


def test_a_result_too_large_for_memory_is_refused():
    with pytest.raises(TooLarge, match="GB"):
        plan(problems.grid(100)[0], np.zeros((1000, 8)), horizon=10**9)


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"weights": [1, 2]}, r"weights must have shape \(8,\)"),
        ({"weights": [np.nan] * 8}, r"weights\[0\] is nan"),
        ({"weights": [1e200] * 8}, "must stay below"),
        ({"tol": -1}, "tol"),
        ({"horizon": 0}, "horizon"),
        ({"horizon": 2.5}, "horizon"),
        ({"discount": 1.5}, "discount"),
        ({"rationality": 0}, "positive and finite"),
        ({"rationality": np.nan, "soft": False}, "0 or more"),
        ({"rationality": [1, 2]}, "one for each mind"),
        ({"start": [0]}, "start must hold values"),
        ({"mdp": "grid"}, "must be an MDP"),
    ],
)
def test_bad_input_is_named(bad, message):
    with pytest.raises(ValueError, match=message):
        plan(**{"mdp": problems.grid(9)[0], "weights": np.ones(8), **bad})
