import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.arena.introspection import introspect

GAME = ta.make("terrain", map="*..\n.@~\n^..", slip=0.1).tables.mdp()
DESIRE = [0.5, 0.2, -1, 0]


def looked_inward(mdp, mind, policy, seed=0, steps=150, **options):
    rng, mirror = np.random.default_rng(seed), introspect(mdp, mind, **options)
    moves, state = mdp.transitions.toarray().reshape(9, 5, 9), 4
    for _ in range(steps):
        action = rng.choice(5, p=policy[state])
        state = rng.choice(9, p=moves[state, action])
        mirror.step(action, state)
    return mirror.estimate()


def test_a_planted_habit_is_flagged_and_named():
    policy = ta.plan(GAME, DESIRE).policy.copy()
    policy[0] = [0.02, 0.92, 0.02, 0.02, 0.02]  # in the corner, it walks into the wall
    found = looked_inward(GAME, ta.Mind(policy="soft", desire=DESIRE), policy)
    assert found.diagnostics["habit"]
    assert found.notes[-1].endswith("playing 1 in state 0")


def test_reward_shaping_is_not_a_habit():
    potential = np.random.default_rng(0).normal(0, 3, 9)
    shaping = GAME.discount * GAME.ahead(potential) - potential[:, None]
    features = np.dstack([np.broadcast_to(GAME.move_features, (9, 5, 4)), shaping])
    mdp = ta.MDP(GAME.transitions, features, GAME.discount, start=GAME.start)
    shaped = ta.plan(mdp, [*DESIRE, 1]).policy
    found = looked_inward(mdp, ta.Mind(policy="soft", desire=[*DESIRE, 0]), shaped)
    assert not found.diagnostics["habit"]
    assert found.diagnostics["divergence"] < 0.03


def test_false_alarms_stay_under_alpha():
    mind, policy = ta.Mind(policy="soft", desire=DESIRE), ta.plan(GAME, DESIRE).policy
    found = [
        looked_inward(GAME, mind, policy, s, 30, observer="frequency", alpha=0.3) for s in range(60)
    ]
    assert 0 < np.mean([estimate.diagnostics["habit"] for estimate in found]) <= 0.3


def test_an_agent_sees_its_own_hidden_card_and_can_move_itself():
    mind = ta.Mind(policy="random")
    mirror = introspect(toys.Cards(), mind, "exact", prior=ta.Prior(policy="random"))
    mirror.reset((1, 0))
    assert mirror.predict() == pytest.approx([0, 0.5, 0.5])
    mirror.step({"player_0": mirror.act()})
    assert mirror.estimate().diagnostics["evidence of a habit"] == pytest.approx(0)
