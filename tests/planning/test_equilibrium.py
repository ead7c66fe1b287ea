import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tests.multiplayer import DESIRES, Coupled, OneShot, symmetric
from tomarena.planning import equilibrium as module
from tomarena.planning import linearised
from tomarena.planning.equilibrium import NoEquilibrium, equilibrium
from tomarena.planning.redrawing import redrawn

STAG_HUNT = symmetric([[4, 0], [3, 3]])
PENNIES = OneShot([[[[1], [-1]], [[-1], [1]]], [[[-1], [1]], [[1], [-1]]]])


def assert_soft_best_replies(tables, desires, found, discounts=None):
    """Check each policy against the single-agent planner."""
    for player, desire in enumerate(desires):
        mdp = tables.mdp(player, dict(enumerate(found.policies)))
        discount = discounts and discounts[player]
        reply = ta.plan(mdp, desire, tol=1e-10, discount=discount)
        assert found.policies[player] == pytest.approx(reply.policy, abs=1e-6)
        assert found.values[player] == pytest.approx(reply.values, abs=1e-5)


def test_the_reference_policies():
    policies = np.array(equilibrium(Coupled().tables, DESIRES).policies)
    expected = np.array([[0.418533, 0.629625], [0.286449, 0.429702]])
    assert policies[..., 1] == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "game", ["commons(players=2)", "commons(capacity=1)", "trust(amounts=2)", "rps", toys.Race]
)
def test_every_policy_is_a_soft_best_reply_to_the_others(game):
    game, rng = ta.make(game), np.random.default_rng(0)
    desires = rng.normal(size=(len(game.players), len(game.features)))
    discounts = rng.uniform(0.5, 0.95, len(game.players)).tolist()
    found = equilibrium(game.tables, desires, discounts)
    assert_soft_best_replies(game.tables, desires, found, discounts)


def test_a_stag_hunt_has_one_equilibrium_but_three_at_higher_stakes():
    def stag(scale, guess):
        near = [np.array([[scale * 4 * guess, scale * 3], [0, 0]])] * 2
        return equilibrium(STAG_HUNT.tables, [[scale]] * 2, near=near).policies[0][0, 0]

    assert [stag(1, guess) for guess in (0, 0.3)] == pytest.approx([0.0594] * 2, abs=1e-4)
    assert [stag(5, guess) for guess in (0, 0.83, 1)] == pytest.approx([0, 0.829, 0.992], abs=1e-3)
    assert equilibrium(STAG_HUNT.tables, [[5]] * 2).policies[0][0, 0] < 1e-6


def test_path_following_finds_what_iteration_and_newton_miss(monkeypatch):
    traced, trace = [], module._trace
    monkeypatch.setattr(module, "_trace", lambda start: traced.append(1) or trace(start))
    rng = np.random.default_rng(1)
    for _ in range(12):
        table = rng.normal(size=(3, 3, 1, 1))
        game = OneShot(np.concatenate([table, -table], 2))
        assert_soft_best_replies(game.tables, [[40], [40]], equilibrium(game.tables, [[40], [40]]))
    assert len(traced) >= 3


def test_iterative_and_direct_solves_agree(monkeypatch):
    tables, desires = ta.make("rps").tables, np.random.default_rng(0).normal(size=(2, 8))
    direct = equilibrium(tables, desires).slopes()
    monkeypatch.setattr(linearised, "ALWAYS_FACTORISED", 0)
    assert np.array(equilibrium(tables, desires).slopes()) == pytest.approx(
        np.array(direct), abs=1e-5
    )


def test_failure_is_an_error():
    with pytest.raises(NoEquilibrium, match="no logit equilibrium"):
        equilibrium(Coupled().tables, DESIRES, discount=1)


@pytest.mark.parametrize(
    ("desires", "discount", "message"),
    [([1, 2], None, "shape"), (DESIRES, 2, "from 0 to 1"), (DESIRES, [0, 0, 0], "one for each")],
)
def test_bad_input_is_named(desires, discount, message):
    with pytest.raises(ValueError, match=message):
        equilibrium(Coupled().tables, desires, discount)


def test_redrawing_correlates_moves_that_logit_equilibrium_does_not():
    tables = symmetric(np.eye(2)).tables
    assert redrawn(tables, [[1], [1]])[0, [0, 3]].sum() == pytest.approx(0.7311, abs=1e-4)
    assert equilibrium(tables, [[1], [1]]).policies[0][0] == pytest.approx([0.5, 0.5])


def test_whoever_redraws_last_wins_at_pennies():
    joint = redrawn(PENNIES.tables, [[0.5], [0.5]])[0]
    assert joint[[1, 2]].sum() == pytest.approx(0.7311, abs=1e-4)


def test_one_player_who_redraws_is_a_soft_planner():
    tables = ta.make(toys.chain()).tables
    assert redrawn(tables, [[-1, 2]]) == pytest.approx(
        ta.plan(toys.chain(), [-1, 2]).policy, abs=1e-5
    )


def two_seats(**keys):
    seat = {"policy": "equilibrium", "desire": {"normal": [0, 1]}, "rationality": 1.5}
    seats = {"player_0": seat, "player_1": seat} | keys.pop("seats", {})
    return toys.scenario(game=Coupled.__module__ + ":Coupled", seats=seats, **keys)


def test_under_common_knowledge_actors_play_one_equilibrium_of_their_drawn_minds():
    record = ta.run(two_seats(common_knowledge=True, steps=4000), [], seed=3)
    desires = [1.5 * np.array(truth["desire"]) for truth in record.header.truths]
    expected = np.array(equilibrium(Coupled().tables, desires).policies)[..., 1]
    alone = [equilibrium(Coupled().tables, [d, d]).policies[p] for p, d in enumerate(desires)]
    states = np.array([frame.state[0] for frame in record.frames[:-1]])
    actions = np.array([frame.actions for frame in record.frames[1:]])
    played = np.array([actions[states == state].mean(0) for state in (0, 1)]).T
    assert played == pytest.approx(expected, abs=0.04)
    assert abs(np.array(alone)[..., 1] - expected).max() > 0.1


def test_a_seated_observer_is_not_told_what_the_actors_know(monkeypatch):
    told, start = [], toys.Frequency.start
    monkeypatch.setattr(toys.Frequency, "start", lambda o, b: told.append(b.mind) or start(o, b))
    seated = {"player_0": {"observer": "tests.toys:Frequency"}}
    ta.Match(two_seats(common_knowledge=True, seats=seated), [])
    assert [mind.peers for mind in told] == [None]


def test_without_common_knowledge_an_actor_answers_the_mind_it_imagines():
    game, actor = Coupled(), ta.make_policy("equilibrium")
    mind = ta.Mind(desire=DESIRES[0], others=ta.Prior(desire=DESIRES[1].tolist()))
    assert actor.table(ta.Minds(game, 0, [mind]))[0, :, 1] == pytest.approx(
        [0.418533, 0.629625], 1e-5
    )
    unsure = ta.Mind(others=ta.Prior(desire=ta.Normal()))
    with pytest.raises(ValueError, match="Prior of one mind"):
        actor.table(ta.Minds(game, 0, [unsure]))
    with pytest.raises(ValueError, match="common_knowledge"):
        ta.Minds(game, 0, [ta.Mind(peers=[1, 2])])
