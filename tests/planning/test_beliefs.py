"""Belief planning against a search of the whole tree of actions and observations."""

import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.planning.beliefs import POMDP, BeliefPlanner, freudenthal


def random_problem(seed, discount):
    rng = np.random.default_rng(seed)
    moves, sensor = rng.dirichlet([0.4] * 3, (2, 3)), rng.dirichlet([0.4] * 2, (2, 3))
    rewards = rng.normal(size=(2, 3))
    lines = [f"discount: {discount}", "states: 3", "actions: 2", "observations: 2"]
    for a in range(2):
        lines += [f"T: {a}", *map(str, moves[a].flat), f"O: {a}", *map(str, sensor[a].flat)]
        lines += [f"R: {a} : {s} : * : * {rewards[a, s]}" for s in range(3)]

    def search(beliefs, depth, sign):
        """Return Q (N, A) for unnormalised beliefs (N, S)."""
        q = sign * beliefs @ rewards.T
        if depth > 1:
            after = np.einsum("ns,ast,ato->naot", beliefs, moves, sensor).reshape(-1, 3)
            q += discount * search(after, depth - 1, sign).max(1).reshape(-1, 2, 2).sum(2)
        return q

    return ta.make("pomdp", file="\n".join(lines)), search


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("discount", "horizon", "error"), [(0.4, None, 1e-3), (1, 5, 1e-3)])
def test_point_based_values_match_tree_search(seed, discount, horizon, error):
    game, search = random_problem(seed, discount)
    problem, opinion = POMDP(game), [0.2, 0.7, 0.1]
    planner = BeliefPlanner(
        problem, [[1], [-1]], opinions=[opinion], horizon=horizon, points=100, limit=500
    )
    assert not planner.exact
    q = planner.q(planner.opening(problem.sight_of((ta.HIDDEN, 2))))[0]
    expected = [search(np.array([opinion]), horizon or 10, sign)[0] for sign in (1, -1)]
    assert q == pytest.approx(np.array(expected), abs=error)


@pytest.mark.parametrize("name", ["tiger", "food_trucks"])
def test_points_agree_with_exact_values_and_never_exceed_them(name):
    game = ta.make(name)
    desires = game.weights(game.payoff) * np.random.default_rng(0).uniform(
        0.3, 2, (3, len(game.features))
    )
    exact, sampled = (
        BeliefPlanner(POMDP(game), desires, [0.75, 0.9, 0.9], points=200, limit=limit)
        for limit in (10_000, 0)
    )
    assert exact.exact and not sampled.exact
    assert sampled.value() == pytest.approx(exact.value(), abs=1e-3)
    assert (sampled.value() <= exact.value() + 1e-7).all()


def test_a_belief_that_no_plan_foresaw_is_planned_for():
    game = ta.make("tiger")
    unready, ready = (
        BeliefPlanner(POMDP(game), [-1, -100, 10], opinions=[opinion])
        for opinion in (None, [0.9, 0.1])
    )
    assert unready.value([0.9, 0.1]) == pytest.approx(ready.value([0.9, 0.1]))


def test_a_seen_game_is_planned_as_its_mdp():
    game = ta.make("terrain", map="*.~\n.@.", slip=0.2)
    desire = np.random.default_rng(0).normal(size=len(game.features))
    expected = ta.plan(game.tables.mdp(), desire, soft=False).values @ game.tables.start
    assert BeliefPlanner(POMDP(game), desire).value()[0] == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("limit", [1000, 0])
@pytest.mark.parametrize(("private", "wins"), [(False, 0.75), (True, 0.5)])
def test_anothers_move_informs_only_if_it_is_public(private, wins, limit):
    game = toys.Cards()
    game.private_moves = private
    assert BeliefPlanner(POMDP(game, 1), [1], limit=limit).value() == pytest.approx(0.95 * wins)


def test_a_known_policy_makes_anothers_move_tell_more():
    game = toys.Cards()
    honest = game.tables.legal[0] * [1, 1e-9, 1]
    assert BeliefPlanner(POMDP(game, 1, {0: honest}), [1]).value() == pytest.approx(0.95)


def test_grid_corners_average_to_the_belief():
    beliefs = np.vstack([np.random.default_rng(0).dirichlet([0.5] * 4, 30), np.eye(4)])
    corners, shares = freudenthal(beliefs, 5)
    assert shares @ corners == pytest.approx(beliefs, abs=1e-8)
    assert shares.min() >= 0 and corners.min() >= 0
    assert corners * 5 == pytest.approx((corners * 5).round())
    assert (abs(corners - beliefs[:, None])[shares > 0] < 2 / 5).all()
