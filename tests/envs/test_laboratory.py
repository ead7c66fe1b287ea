import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.model.dynamics import Dynamics


def play(game, *rounds, state=None):
    """Return the last outcome of some joint moves, given by name."""
    dynamics = Dynamics(game)
    state = state or game.state(dynamics.openings[0])
    for names in rounds:
        joint = tuple(own.index(name) for own, name in zip(game.actions, names, strict=True))
        outcome = dynamics.lottery(state, joint).outcomes[0]
        state = outcome.state
    return outcome


def test_a_trust_round_pays_and_is_felt():
    outcome = play(ta.make("trust"), ("8", "wait"), ("wait", "6"))
    assert outcome.terminal and outcome.payoffs == (8, 28)
    # The trustee was expected to return 12, and answers a kindness of 0.3 with one of -0.25.
    felt = [[8, -20, 0, 0, 0], [28, 0, -20, -6, 10 * 0.3 * 0.75]]
    assert outcome.features == pytest.approx(np.array(felt))
    assert play(ta.make("trust"), ("8", "wait")).payoffs == (0, 0)


@pytest.mark.parametrize(
    ("parameters", "sent", "returns"),
    [
        ({}, "0", ["0"]),
        ({"multiplier": 2}, "1", ["0", "1", "2"]),
        ({"multiplier": 2.5}, "1", ["0", "1", "2", "2.5"]),
        ({"multiplier": 2.5}, "2", ["0", "1", "2", "3", "4", "5"]),
        ({"multiplier": 1.5, "amounts": [0, 3, 10], "returns": 2}, "3", ["0", "2", "4"]),
        ({"endowment": 1, "amounts": 0.1}, "0.1", ["0", "0.1", "0.2", "0.3"]),
    ],
)
def test_legal_returns_depend_on_what_was_sent(parameters, sent, returns):
    game = ta.make("trust", **parameters)
    legal = Dynamics(game).options(play(game, (sent, "wait")).state).legal
    assert np.array(game.actions[1])[legal[1]].tolist() == returns
    assert np.array(game.actions[0])[legal[0]].tolist() == ["wait"]


def test_an_ultimatum_is_split_or_lost():
    game = ta.make("ultimatum", endowment=20, amounts=2)
    assert play(game, ("6", "wait"), ("wait", "accept")).payoffs == (14, 6)
    assert not play(game, ("6", "wait"), ("wait", "reject")).features.any()


def test_a_public_good_is_multiplied_and_shared():
    game = ta.make("public_goods")
    outcome = play(game, ("0", "20", "20", "20"), ("5", "10", "20", "0"))
    assert outcome.payoffs == (29, 24, 14, 34)
    assert outcome.features[0] == pytest.approx([29, -5 / 3, -20 / 3, 20 * 0.5 * 0.75])
    assert play(game, ("20", "20", "20", "20")).features[0, 3] == 0


def test_the_groups_average_is_remembered_to_the_nearest_quarter():
    game = ta.make("public_goods", amounts=1, memory="average")
    assert play(game, ("20", "20", "19", "10")).state == (0, 3)
    outcome = play(game, ("20", "20", "20", "10"), ("0", "0", "0", "0"))
    assert outcome.state == (0, 0) and outcome.features[0, 3] == 20 * 0.5 * 0.5


def test_each_rounds_multiplier_is_announced():
    game = ta.make("public_goods", players=2, multiplier=[1, 3], memory="none")
    assert game.tables.start.tolist() == [0.5, 0.5]
    assert play(game, ("20", "0"), state=(1,)).payoffs == (30, 50)
    assert "multiplied by 3" in game.scene((1,)).caption


def test_four_players_with_21_amounts_play_and_are_refused_tables_with_a_remedy():
    seats = {f"player_{p}": {"policy": "random"} for p in range(4)}
    record = ta.run(toys.scenario(game="public_goods(amounts=1)", seats=seats), ["frequency"])
    assert len(record.frames) == 11 and len(record.header.actions[3]) == 21
    with pytest.raises(ta.TooLarge, match=r'^PublicGoods .*memory="average"'):
        ta.fit("multi_maxent", "public_goods(amounts=1)", record)


@pytest.mark.parametrize(
    ("game", "message"),
    [
        ("trust(endowment=0)", "endowment"),
        ("trust(amounts=[0, 11])", "each of amounts"),
        ("trust(amounts=20)", "at least two"),
        ("trust(returns=[1, 2])", "such as 0"),
        ("trust(belief=2)", "belief"),
        ("ultimatum(amounts=1e-8)", "coarser"),
        ("ultimatum(amounts='all')", "a step, or a list"),
        ("public_goods(multiplier=[])", "multiplier"),
        ("public_goods(memory=2)", "unknown memory"),
        ("public_goods(players=1000)", "players"),
    ],
)
def test_bad_parameters_are_named(game, message):
    with pytest.raises(ValueError, match=message):
        ta.make(game)


@pytest.mark.parametrize("given", [np.arange(0, 11, 2), range(0, 11, 2), np.linspace(0, 10, 6)])
def test_arrays_and_ranges_serve_as_lists(given):
    for name in ("trust", "ultimatum", "public_goods"):
        assert ta.make(name, amounts=given).amounts.tolist() == [0, 2, 4, 6, 8, 10]
    assert ta.make("trust", returns=given).returns.tolist() == list(given)
    assert ta.make("public_goods", multiplier=given).multipliers.tolist() == list(given)
    with pytest.raises(ta.TooLarge, match="coarser"):
        ta.make("trust", amounts=range(10**12))


def test_a_fine_grid_ends_in_one_state_and_pays_the_same(monkeypatch):
    apart = ta.make("trust").tables
    monkeypatch.setattr("tomarena.envs.laboratory.MAX_ENDINGS", 10)
    game = ta.make("trust")
    merged = game.tables
    assert merged.n_states == 13 and merged.terminal.sum() == 1
    for ours, theirs in zip(merged.features, apart.features, strict=True):
        assert np.array_equal(ours[~merged.terminal], theirs[~apart.terminal])
    outcome = play(game, ("8", "wait"), ("wait", "6"))
    assert outcome.terminal and outcome.payoffs == (8, 28)
    assert "over" in game.scene(outcome.state).table[0][0]
