import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

import tomarena as ta
from benchmarks import problems
from tests import toys
from tomarena.inference.apprenticeship import solvers
from tomarena.inference.apprenticeship.adversarial import AdversarialMWAL
from tomarena.inference.apprenticeship.demonstration import demonstrated
from tomarena.inference.apprenticeship.hedge import RATES, beta, regret_bound
from tomarena.inference.apprenticeship.pool import Pool
from tomarena.inference.apprenticeship.problem import Problem
from tomarena.inference.evidence import Evidence
from tomarena.planning.zero_sum import maximin

METHODS = ("mwal", "lpal", "projection", "max_margin")
ONE_STATE = ta.MDP(np.ones((1, 3, 1)), [[(1, 0), (0, 1), (0.3, 0.3)]], 0.9)


def expectations(mdp, policy, start=None):
    """By dense algebra, independently of the planner."""
    n, start = mdp.n_states, mdp.start if start is None else start
    chain = np.einsum("sa,saz->sz", policy, mdp.transitions.toarray().reshape(n, -1, n))
    visits = np.linalg.solve(np.eye(n) - mdp.discount * chain.T, start)
    return (
        (visits[:, None] * policy)[..., None] * mdp.features.reshape(n, -1, mdp.n_features)
    ).sum((0, 1))


def achieved(mdp, mixture, start=None):
    return mixture.weights @ [expectations(mdp, table, start) for table in mixture.tables]


def whole_program(problem):
    """LPAL as the paper states it, over every state and action."""
    mdp = problem.mdp
    features = mdp.features.repeat(mdp.n_actions, 0) @ problem.axes.T
    flow = sparse.kron(sparse.eye_array(mdp.n_states), np.ones((1, mdp.n_actions)))
    flow = flow - mdp.discount * mdp.transitions.T
    found = linprog(
        np.r_[np.zeros(mdp.legal.size), -1],
        np.c_[-features.T, np.ones(len(problem.axes))],
        -problem.axes @ problem.target,
        sparse.hstack([flow, np.zeros((mdp.n_states, 1))]),
        problem.start,
        [(0, None)] * mdp.legal.size + [(None, None)],
    )
    return -found.fun


def sloppy(seed, n_states=30):
    mdp, weights = problems.random(n_states, seed, 0.9)
    return mdp, weights, ta.plan(mdp, weights, soft=False, rationality=0.7).policy


def test_lpal_on_the_reference_problem():
    found = solvers.lpal(Problem(ONE_STATE, (4, 2), signs=1), 10)
    assert found.value == pytest.approx(2)
    assert found.pool.mixture().table[0] == pytest.approx([0.6, 0.4, 0])
    assert found.desire == pytest.approx([0.5, 0.5])


@pytest.mark.parametrize("rate", RATES)
def test_mwal_on_the_reference_problem(rate):
    assert beta(2, 1000) == pytest.approx(0.964104, abs=1e-6)
    found = solvers.mwal(Problem(ONE_STATE, (4, 2), signs=1), 1000, rate=rate)
    assert achieved(ONE_STATE, found.pool.mixture()) == pytest.approx([6, 4], abs=0.011)


def test_the_fixed_rate_follows_the_papers_recursion():
    mdp, weights, policy = sloppy(0)
    problem = Problem(mdp, expectations(mdp, policy), signs=np.sign(weights))
    shares, total = np.ones(8), 0
    for _ in range(60):
        best = ta.plan(mdp, shares / shares.sum() @ problem.axes, soft=False).policy
        total += (found := expectations(mdp, best))
        shares *= beta(8, 60) ** ((0.1 * problem.margins(found) + 2) / 4)
    mixture = solvers.mwal(problem, 60, rate="fixed").pool.mixture()
    assert len(mixture.weights) <= 17
    assert achieved(mdp, mixture) == pytest.approx(total / 60)


def test_abbeel_and_ng_on_the_reference_problem():
    problem = Problem(ONE_STATE, (3, 3))
    pool = Pool(problem)
    pool.add(problem.reply(np.array([1.0, 0])), 1)
    first = solvers.Solution(pool, np.zeros(2), 0, 0)
    distances = [-solvers.projection(problem, n, first).value for n in range(3)]
    assert distances == pytest.approx([7.6158, 2.8284, 0], abs=1e-4)
    assert -solvers.max_margin(problem, 1, first).value == pytest.approx(2.8284, abs=1e-4)


@pytest.mark.parametrize("solver", [solvers.projection, solvers.max_margin])
def test_a_target_out_of_reach_stops_at_the_nearest_point(solver):
    found = solver(Problem(ONE_STATE, (7, 7)), 2000, tol=0.01)
    assert [found.value, found.ceiling] == pytest.approx([-(8**0.5)] * 2, abs=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_lpal_is_exact_and_mwal_is_within_its_bound(seed):
    mdp, weights, policy = sloppy(seed)
    signs = np.sign(weights) * (np.arange(8) >= seed // 2)  # for some, one sign is unknown
    problem = Problem(mdp, expectations(mdp, policy) + seed / 2, signs=signs)
    exact, value = solvers.lpal(problem, 1000), whole_program(problem)
    assert exact.value == pytest.approx(value, abs=2e-6)
    stationary = expectations(mdp, exact.pool.mixture().table)
    assert problem.margins(stationary).min() == pytest.approx(value, abs=2e-6)
    if signs.all():
        best = expectations(mdp, ta.plan(mdp, exact.desire, soft=False).policy)
        assert exact.desire @ (best - problem.target) == pytest.approx(value, abs=1e-4)
    for rate in RATES:
        found = solvers.mwal(problem, 150, rate=rate)
        margin = problem.margins(achieved(mdp, found.pool.mixture())).min()
        assert found.value == pytest.approx(margin, abs=1e-6)
        assert value - regret_bound(len(problem.axes), 150, 0.9) <= margin <= value <= found.ceiling


@pytest.mark.parametrize("method", METHODS)
def test_unknown_signs_give_a_match(method):
    mdp, _, policy = sloppy(5)
    episodes = problems.play(mdp, policy, 2000)
    start, target = demonstrated(mdp, Evidence.from_episodes(mdp, episodes), 0.9)
    found = ta.fit(method, mdp, episodes)
    assert achieved(mdp, found.policy, start) == pytest.approx(target, abs=0.1)
    assert found.diagnostics["game value"] <= 1e-9


@pytest.mark.parametrize("method", ["mwal", "lpal"])
def test_known_signs_beat_a_sloppy_demonstrator(method):
    mdp, weights, policy = sloppy(6)
    found = ta.fit(method, mdp, problems.play(mdp, policy, 2000), signs=np.sign(weights))
    assert weights @ (achieved(mdp, found.policy) - expectations(mdp, policy)) > 1


@pytest.mark.parametrize("method", METHODS)
def test_the_units_of_features_do_not_matter(method):
    mdp, _, policy = sloppy(7)
    units = 10.0 ** np.arange(-8, 8, 2) * [1, -1, 1, 1, -1, 1, 1, 1]
    episodes = problems.play(mdp, policy, 300)
    constant = np.full((30, 1), 5.0)
    other = ta.MDP(mdp.transitions, np.hstack([mdp.features * units, constant]), 0.9)
    plain, scaled = (ta.fit(method, m, episodes, iterations=6) for m in (mdp, other))
    assert scaled.diagnostics == pytest.approx(plain.diagnostics, abs=1e-5)
    assert scaled.desire.mean[:-1] * units == pytest.approx(plain.desire.mean, abs=1e-5)


def test_whole_episodes_give_the_usual_mean():
    mdp = toys.chain(slip=0)
    episodes = [([0, 1, 2, 3], [1, 1, 1]), ([2], [1])]
    start, target = demonstrated(mdp, Evidence.from_episodes(mdp, episodes), 0.8)
    assert start == pytest.approx([0.5, 0, 0.5, 0])
    assert target == pytest.approx([(1 + 0.8 + 0.64 + 1) / 2, 0.8 / 2])


@pytest.mark.parametrize("length", [2, 50, 20_000])
def test_short_and_endless_episodes_are_not_biased(length):
    mdp, _, policy = sloppy(8, 10)
    mdp = ta.MDP(mdp.transitions, mdp.features + 3, 0.9)
    evidence = Evidence.from_episodes(mdp, problems.play(mdp, policy, 20_000, length=length))
    start, target = demonstrated(mdp, evidence, 0.9)
    assert target == pytest.approx(expectations(mdp, policy, start), abs=0.3)


def test_a_cut_in_a_state_never_seen_continues_like_the_moves_that_were():
    onwards = np.eye(50)[np.minimum(np.arange(50) + 1, 49)]
    mdp = ta.MDP(np.stack([onwards] * 2, 1), np.tile(np.eye(2), (50, 1, 1)), 0.9)
    _, target = demonstrated(mdp, Evidence.from_episodes(mdp, [([0, 1, 2], [1, 1])]), 0.9)
    assert target == pytest.approx([0, 10])


def test_discount_one_is_kept_only_where_every_policy_ends():
    chain, episodes = toys.chain(slip=0), [([0, 1, 2, 3], [1, 1, 1])]
    for left, kept in ((True, False), (False, True)):
        legal = chain.legal & [left, True]
        mdp = ta.MDP(chain.transitions, chain.features, 1, chain.terminal, legal)
        found = ta.fit("lpal", mdp, episodes)
        assert found.diagnostics["game value"] == pytest.approx(0, abs=1e-6)
        assert any("never end" in note for note in found.notes) != kept


class Difference(ta.ScalarGame):
    actions, features, sizes, discount = (("0", "1"),) * 2, ("up", "down"), (1,), 0

    def initial(self):
        return {(0,): 1}

    def transition(self, state, actions):
        return {state: 1}

    def gains(self, state, actions, after, player):
        return actions[0] - actions[1], actions[1] - actions[0]


@pytest.mark.parametrize(
    ("opponent", "rate"),
    [
        (lambda a, lead: int(lead <= 0), "anytime"),
        (lambda a, lead: 1 - a, "adaptive"),
        (lambda a, lead: 1, "adaptive"),
    ],
)
def test_adversarial_mwal_holds_its_margin(opponent, rate):
    rounds = 10_000 if rate == "anytime" else 1000
    learner, lead = AdversarialMWAL(Difference().tables, 0, (0, 0), 1, rate), 0
    for _ in range(rounds):
        own = learner.policy[0, 1]
        difference = own - opponent(round(own), lead)
        learner.observe((difference, -difference))
        lead += difference
    assert learner.margin == pytest.approx(-abs(lead) / rounds)
    assert learner.margin >= -0.048


def test_a_frozen_mixture_can_be_exploited():
    features = Difference().tables.features[0].reshape(2, 2, 2)
    for p in np.linspace(0, 1, 11):
        assert np.tensordot([1 - p, p], features, 1).min() <= -0.5


def test_the_zero_sum_form_mixes_maximin_policies():
    game = ta.make("pursuit", map="A.B\n.P.\n.E.")
    tables, mdp = game.tables, game.tables.mdp(1)
    episodes = problems.play(mdp, tables.uniform(1), 200)
    found = ta.fit("mwal", mdp, episodes, signs=1, zero_sum=(tables, 1), iterations=30)
    for desire, policy in zip(found.policy.desires, found.policy.tables, strict=True):
        worst = -ta.plan(tables.mdp(0, {1: policy}), desire, soft=False).values
        assert worst == pytest.approx(maximin(tables, 1, desire).values, abs=1e-4)


def test_bad_input_is_named():
    episodes = [([0], [0])]
    for method, given, options, message in [
        ("mwal", [], {}, "at least one demonstrated move"),
        ("mwal", episodes, {"signs": [1, 2]}, "signs must be"),
        ("mwal", episodes, {"rate": "fast"}, "unknown rate"),
        ("mwal", episodes, {"zero_sum": True}, "zero_sum must be"),
        ("lpal", episodes, {"iterations": 0}, "iterations"),
        ("projection", episodes, {"warm": ta.Estimate()}, "warm must be"),
    ]:
        with pytest.raises(ValueError, match=message):
            ta.fit(method, ONE_STATE, given, **options)
