"""Nothing that an observer is handed may lead to, or depend on, the truth."""

import gc
import pickle
import types

import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.arena.actor import Actor
from tomarena.model.crowd import Crowd
from tomarena.model.dynamics import Dynamics
from tomarena.model.sensor import Sensor

SEED = 987_654_321


class Spy(ta.Observer):
    def start(self, briefing):
        self.briefing, self.handed, self.calls = briefing, [briefing], []

    def begin(self, game):
        self.handed.append(game)

    def predict(self, view):
        self.handed.append(view)
        self.calls.append("predict")
        return view.legal / view.legal.sum()

    def observe(self, step):
        self.handed.append(step)
        self.calls.append("observe")


def reachable(roots):
    """Return every object that attributes, items and array bases lead to."""
    found, stack = {}, list(roots)
    while stack:
        item = stack.pop()
        if id(item) in found or isinstance(item, type | types.ModuleType | types.FunctionType):
            continue
        found[id(item)] = item
        stack += gc.get_referents(item)
        if isinstance(item, np.ndarray):
            stack.append(item.base)
    return list(found.values())


@pytest.mark.parametrize("game", ["terrain", "goals", "rps"])
def test_nothing_handed_over_reaches_the_mind_the_rewards_or_the_random_streams(game):
    spy, secret = Spy(), 1.2345678
    seats = {
        "player_0": {
            "policy": "soft",
            "desire": [secret] + [0] * (len(ta.make(game).features) - 1),
            "discount": 0.5,
        }
    }
    match = ta.Match(toys.scenario(game=game, steps=20, watch="player_0", seats=seats), [spy], SEED)
    frames = list(match)
    objects = reachable(spy.handed)

    private = (
        ta.Match,
        ta.Mind,
        ta.Minds,
        ta.Policy,
        ta.Plan,
        ta.Scenario,
        Actor,
        Crowd,
        Sensor,
        Dynamics,
    )
    assert not [item for item in objects if isinstance(item, private)]
    assert [item for item in objects if isinstance(item, np.random.Generator)] == [spy.briefing.rng]
    assert not [
        item for item in objects if isinstance(item, int | float) and item in (SEED, secret)
    ]
    assert not {id(item) for item in objects} & {id(frame.payoffs) for frame in frames[1:]}
    assert spy.briefing.rng.bit_generator.seed_seq.entropy != SEED
    assert not spy.briefing.rng.bit_generator.seed_seq.spawn_key

    # Nor is anything planned for the actor left behind, in a cache on the game's tables.
    values = ta.plan(match.game.tables.mdp(0), seats["player_0"]["desire"], discount=0.5).values
    for array in (
        item for item in objects if isinstance(item, np.ndarray) and item.dtype.kind == "f"
    ):
        assert not np.any(array == secret)
        assert array.size != values.size or not np.allclose(array.ravel(), values, atol=1e-3)


def test_what_is_handed_over_depends_only_on_what_was_played():
    def handed(goal):
        seats = {"player_0": {"policy": "optimal", "goal": goal}}
        spy, game = Spy(), {"name": "goals", "map": "S.....AB"}
        ta.run(toys.scenario(game=game, steps=4, seats=seats), [spy])
        return pickle.dumps(spy.handed)

    assert handed("A") == handed("B")


def test_an_observers_random_numbers_do_not_change_the_match():
    class Gambler(Spy):
        def predict(self, view):
            return self.briefing.rng.dirichlet(np.ones(5))

    plays = [[f.state for f in ta.run("goals", seen).frames] for seen in ([], [Gambler, "exact"])]
    assert plays[0] == plays[1]


def test_each_move_is_predicted_before_it_is_shown():
    spy = Spy()
    ta.run(toys.scenario(game="rps", steps=3, watch="player_1"), [spy])
    assert spy.calls == ["predict", "observe"] * 3


def test_a_private_card_shows_in_nothing():
    def first_view(card):
        spy = Spy()
        watcher = ta.watch(toys.Cards, spy)
        watcher.reset((card, 0))
        watcher.step({"player_0": "check"})
        return spy.handed

    assert pickle.dumps(first_view(0)) == pickle.dumps(first_view(1))
    view = first_view(1)[2]
    assert view.percept == (ta.HIDDEN, 0) and view.legal.all()
    with pytest.raises(ta.Hidden, match="hidden"):
        view.state  # noqa: B018


def test_reading_hidden_actions_is_a_clear_error():
    with pytest.raises(ValueError, match=r"toys.py, line \d+: this viewpoint does not show"):
        ta.watch("rps", toys.Frequency, sensor="states").step((0, 1))
    with pytest.raises(ta.Unsuited, match="frequency needs the players' actions"):
        ta.watch("rps", "frequency", sensor="states")
