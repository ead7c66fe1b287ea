import itertools

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import logsumexp

from benchmarks import problems
from tomarena.model.mdp import MDP
from tomarena.planning.plan import plan

both = pytest.mark.parametrize("soft", [True, False])


def graph(*states):
    """Each state is a list of (next state, reward); an empty list is terminal."""
    n, n_actions = len(states), max(map(len, states))
    transitions, rewards = np.zeros((n, n_actions, n)), np.zeros((n, n_actions, 1))
    for s, moves in enumerate(states):
        for a, (target, reward) in enumerate(moves):
            transitions[s, a, target], rewards[s, a] = 1, reward
    return MDP(transitions, rewards, 1, legal=transitions.any(-1))


@both
@pytest.mark.parametrize("slip", [0, 0.2])
def test_a_maze_agrees_with_value_iteration(soft, slip):
    mdp, weights = problems.maze(200, discount=1, slip=slip, exit_=True)
    minds = np.array([weights, weights * 2, weights * 3])
    values, rewards = np.zeros((mdp.n_states, 3)), (mdp.features @ minds.T)[:, None]
    for _ in range(600):
        q = rewards + (mdp.transitions @ values).reshape(-1, 5, 3)
        values = (np.logaddexp.reduce(q, 1) if soft else q.max(1)) * ~mdp.terminal[:, None]
    np.testing.assert_allclose(plan(mdp, minds, soft).values, values.T, rtol=0, atol=1e-8)
    np.testing.assert_allclose(plan(mdp, weights, soft).values, values[:, 0], rtol=0, atol=1e-8)


def test_a_room_with_two_exits():
    mdp = graph([(1, 0), (2, 0)], [(3, 0), (3, 0)], [(3, 0)], [])
    np.testing.assert_allclose(plan(mdp, [1]).policy[0], [2 / 3, 1 / 3])
    np.testing.assert_allclose(plan(mdp, [1], soft=False, rationality=1).policy[0], 0.5)


@pytest.mark.parametrize(
    ("states", "values"),
    [
        ([[(1, 0)], [(0, 0), (2, 5)], []], [5, 5, 0]),  # a free cycle, and an exit that pays
        ([[(1, 0)], [(0, 0), (2, -5)], []], [0, 0, 0]),  # better never to leave
        ([[(0, 0), (1, 3)], [(2, -4)], []], [0, -4, 0]),  # a prize that costs more later
        ([[(1, 1)], [(0, -1), (2, 2)], []], [3, 2, 0]),  # a cycle whose rewards cancel
        ([[(1, -2)], [(1, 0)]], [-2, 0]),  # an absorbing state that was not marked terminal
    ],
)
def test_free_cycles_are_worth_nothing(states, values):
    np.testing.assert_allclose(plan(graph(*states), [1], soft=False).values, values, atol=1e-11)


def test_a_soft_actor_may_rest_where_it_has_no_choice():
    planned = plan(graph([(1, -2), (1, -1)], [(1, 0)]), [1])
    np.testing.assert_allclose(planned.values, [logsumexp([-2, -1]), 0], atol=1e-12)


def test_a_soft_cycle_that_pays_in_places_but_costs_overall():
    planned = plan(graph([(1, 1)], [(0, -2), (2, 0)], []), [1])
    np.testing.assert_allclose(planned.values[1], -np.log(1 - np.exp(-1)))


@both
@pytest.mark.parametrize(
    ("states", "message"),
    [
        ([[(0, 1), (1, 0)], []], "for ever from state 0"),
        ([[(1, 3)], [(0, -1), (2, 0)], []], "for ever"),
        ([[(1, -1), (2, -1)], [(1, -1)], []], "state 1 cannot reach a terminal state"),
        ([[(0, -1)]], "state 0 cannot reach a terminal state"),
    ],
)
def test_unbounded_values_say_why(soft, states, message):
    with pytest.raises(ValueError, match=f"unbounded at discount 1.*{message}"):
        plan(graph(*states), [1], soft)


def test_entropy_alone_can_be_unbounded():
    slippery, _ = problems.maze(200, discount=1, slip=0.2, exit_=True)
    for mdp in (graph([(0, 0), (1, 0)], []), slippery):
        with pytest.raises(ValueError, match="entropy"):
            plan(mdp, np.zeros(mdp.n_features))


@settings(max_examples=150)
@given(st.integers(0, 10_000))
def test_hard_values_are_the_best_of_all_policies(seed):
    rng = np.random.default_rng(seed)
    transitions = np.eye(5)[rng.integers(5, size=(5, 2, rng.integers(1, 3)))].mean(2)
    rewards = rng.choice([0, 0, 0, -1, -2, 0.37], (5, 2))
    mdp = MDP(transitions, rewards[..., None], 1, np.arange(5) == 4)
    best = np.full(4, -np.inf)
    for actions in itertools.product(range(2), repeat=4):
        chain, total = transitions[range(4), actions, :4], rewards[range(4), actions]
        for _ in range(24):
            chain, total = chain @ chain, total + chain @ total
        best = np.maximum(best, total)
    if abs(best).max() > 1e4:
        with pytest.raises(ValueError, match="unbounded"):
            plan(mdp, [1], soft=False)
    else:
        np.testing.assert_allclose(plan(mdp, [1], soft=False).values[:4], best, atol=1e-9)
