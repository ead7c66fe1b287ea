import itertools
import pickle

import numpy as np
import pytest

import tomarena as ta
from benchmarks import baseline
from tests import toys


def test_terrain_has_the_baseline_grids_transitions():
    expected, *_ = baseline.slippery_grid(6)
    tables = ta.make("terrain", size=6, slip=0.2).tables
    assert abs(tables.transitions - expected).max() < 1e-12


def test_tables_match_the_scalar_rules():
    game = toys.Race()
    tables = game.tables
    states = [tuple(row) for row in tables.states.tolist()]
    assert states == list(itertools.product(range(4), (2, 3)))
    for (s, state), (j, joint) in itertools.product(enumerate(states), enumerate(np.ndindex(2, 2))):
        playable = not game.over(state) and all(joint[p] in game.moves(state, p) for p in (0, 1))
        lottery = game.transition(state, joint) if playable else {}
        row = tables.transitions[[s * 4 + j]].toarray()[0]
        assert row.tolist() == pytest.approx([lottery.get(after, 0) for after in states])
        mean = sum(p * game.gains(state, joint, after, 1)[0] for after, p in lottery.items())
        assert tables.features[1][s, j, 0] == pytest.approx(mean)


def test_the_reduction_averages_over_the_other_players():
    rng = np.random.default_rng(0)
    tables = ta.make("matrix", payoffs=rng.normal(size=(2, 3, 4, 3))).tables
    first, last = (rng.dirichlet(np.ones(n), tables.n_states) for n in (2, 4))
    mdp = tables.mdp(1, {0: first, 2: last})
    for ours, joint in [
        (mdp.transitions.toarray(), tables.transitions.toarray()),
        (mdp.features, tables.features[1]),
    ]:
        joint = joint.reshape(tables.n_states, 2, 3, 4, -1)
        expected = np.einsum("sa,sc,sabcx->sbx", first, last, joint)
        assert np.allclose(ours.reshape(expected.shape), expected)


def test_shared_arrays_cannot_be_changed_and_are_not_pickled():
    game = ta.make("terrain")
    size = len(pickle.dumps(game))
    for array in (game.tables.transitions.data, game.tables.features[0], game.tables.legal[0]):
        with pytest.raises(ValueError, match="read-only"):
            array[0] = 0
    assert len(pickle.dumps(game)) < size + 200


class Huge(ta.Game):
    actions, features, sizes = [["hold", "turn"]], ["lit"], [10] * 12

    def start(self):
        return [[0] * 12], [1]

    def successors(self, states, actions):
        return ((np.roll(states, 1, 1) + actions) % 10)[:, None], np.ones((len(states), 1))

    def measure(self, states, actions, after, player):
        return after[:, :1]


def test_a_huge_game_is_refused_with_its_size_but_still_plays():
    with pytest.raises(ta.TooLarge, match=r"1,000,000,000,000 states.*Simulator"):
        Huge().tables  # noqa: B018
    with pytest.raises(ta.Unsuited, match="would work: auto, frequency"):
        ta.watch(Huge(), "maxcausal")
    watcher = ta.watch(Huge())
    for _ in range(20):
        watcher.step(1)
    assert watcher.predict()[1] > 0.8
    assert ta.Simulator(Huge(), 3).step([0, 1, 1]).terminated.tolist() == [False] * 3


@pytest.mark.parametrize(
    ("rule", "answer", "message"),
    [
        ("transition", {(0, 2): 0.9}, r"in state \(0, 2\) after rest, rest are \[0.9\]"),
        ("transition", {(0, 2): 1.5, (1, 2): -0.5}, "must be probabilities"),
        ("transition", {(0, 7): 1}, r"\(0, 7\)"),
        ("gains", [np.nan], "feature 'running' is nan in state"),
        ("gains", [1, 2], r"Race.gains must list a number for each of \['running'\]"),
        ("gains", None, "it gave None"),
        ("transition", (0, 2), "must map states to chances"),
        ("initial", {0: 1}, r"Race.initial\(\) gave"),
        ("initial", {(0, 0): 0.4}, "must sum to 1, not 0.4"),
        ("moves", ["sprint"], "unknown action 'sprint'"),
    ],
)
def test_faulty_rules_are_named(rule, answer, message):
    game = toys.Race()
    setattr(game, rule, lambda *_: answer)
    with pytest.raises(ValueError, match=message):
        game.tables  # noqa: B018
