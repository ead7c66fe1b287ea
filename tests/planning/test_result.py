import numpy as np
import pytest

from benchmarks import problems
from tomarena.model.mdp import MDP
from tomarena.planning.evaluation import evaluate
from tomarena.planning.plan import plan

RNG = np.random.default_rng(0)
TRANSITIONS = RNG.dirichlet(np.full(12, 0.3), (12, 3))
LEGAL = RNG.random((12, 3)) < 0.8
WORLD = MDP(TRANSITIONS, RNG.normal(size=(12, 3, 4)) - 1, 0.3, np.arange(12) > 9, LEGAL)
WEIGHTS = RNG.random(4) + 0.5
MODELS = [
    {"soft": soft, "horizon": horizon, "discount": discount, "rationality": 0.7}
    for soft in (True, False)
    for horizon in (None, 5)
    for discount in (0.8, 1)
]


def chain(policy):
    return np.einsum("sa,sat->st", policy, TRANSITIONS)


@pytest.mark.parametrize("model", MODELS)
def test_gradients_match_finite_differences(model):
    planned = plan(WORLD, WEIGHTS, tol=0, **model)
    counts = np.random.default_rng(1).poisson(2, planned.policy.shape) * WORLD.legal
    up, down = (plan(WORLD, WEIGHTS + h * np.eye(4), tol=0, **model) for h in (1e-5, -1e-5))
    slopes = np.moveaxis(up.values - down.values, 0, -1) / 2e-5
    np.testing.assert_allclose(planned.value_gradient(), slopes, atol=1e-6)
    gradient = (up.log_likelihood(counts) - down.log_likelihood(counts)) / 2e-5
    np.testing.assert_allclose(planned.log_likelihood_gradient(counts), gradient, atol=1e-5)


@pytest.mark.parametrize("model", MODELS)
def test_occupancy_is_the_discounted_flow(model):
    planned, start = plan(WORLD, [WEIGHTS, 2 * WEIGHTS], **model), np.eye(12)[3]
    visits, moves = start, []
    for policy in planned.policy[1] if model["horizon"] else [planned.policy[1]] * 2000:
        moves.append(visits[:, None] * policy)
        visits = model["discount"] * visits @ chain(policy)
    expected = moves if model["horizon"] else sum(moves)
    np.testing.assert_allclose(planned.occupancy(start)[1], expected, atol=1e-9)
    features = np.tensordot(sum(moves), WORLD.features)
    np.testing.assert_allclose(planned.feature_expectations(start)[1], features, atol=1e-9)


def test_occupancy_starts_from_the_mdp_by_default():
    mdp, weights = problems.grid(100)
    np.testing.assert_allclose(plan(mdp, weights).occupancy().sum(), 20)


def test_the_likelihood_survives_an_underflowing_policy():
    arms = MDP(np.ones((1, 2, 1)), [[[0], [1]]], 0.5)
    assert plan(arms, [1e4]).log_likelihood([[2, 1]]) == pytest.approx(-2e4)
    assert plan(arms, [1], soft=False).log_likelihood([[2, 1]]) == -np.inf
    with pytest.raises(ValueError, match="no gradient"):
        plan(arms, [1], soft=False).log_likelihood_gradient([[2, 1]])


@pytest.mark.parametrize("counts", [np.ones(3), -np.ones((12, 3)), np.ones((12, 3))])
def test_bad_counts_are_refused(counts):
    with pytest.raises(ValueError, match="counts must"):
        plan(WORLD, WEIGHTS).log_likelihood(counts)


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("shape", [(), (2,), (11,)])
@pytest.mark.parametrize("family", problems.FAMILIES.values())
@pytest.mark.parametrize("discount", [0.9, 0.9999])
def test_evaluate_matches_a_dense_solve(transpose, shape, family, discount):
    mdp, rng = family(200)[0], np.random.default_rng(0)
    n = mdp.n_states
    policy = rng.dirichlet(np.ones(5), n)
    right = rng.normal(size=(n, *shape)) * (rng.random((n, *shape)) < 0.02)
    dense = mdp.transitions.toarray().reshape(n, 5, n)
    system = np.eye(n) - discount * np.einsum("sa,sat->st", policy, dense)
    truth = np.linalg.solve(system.T if transpose else system, right)
    np.testing.assert_allclose(evaluate(mdp, policy, right, discount, transpose), truth, atol=1e-7)


def test_an_endless_policy_has_no_occupancy():
    mdp, _ = problems.grid(25, discount=1)
    with pytest.raises(ValueError, match="never reaches a terminal state"):
        evaluate(mdp, np.full((25, 5), 0.2), mdp.start, transpose=True)
