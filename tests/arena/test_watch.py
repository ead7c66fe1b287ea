import copy
import pickle

import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.arena import registry


def test_the_designs_loop():
    watcher = ta.watch("rps", "auto", actor="player_1", seed=0)
    watcher.reset()
    assert watcher.predict() == pytest.approx([1 / 3] * 3, abs=0.05)
    for turn in range(150):  # past the game's own max_steps
        watcher.step({"player_0": turn % 3, "player_1": 2})
    assert watcher.predict()[2] > 0.9
    low, high = watcher.estimate().desire.interval(0.9)
    assert (low < watcher.estimate().desire.mean).all() and (low < high).all()


@pytest.mark.parametrize(
    "actions",
    [
        {"player_1": "scissors", "player_0": "paper"},
        (1, 2),
        np.array([1, 2]),
        ["paper", np.array(2)],
    ],
)
def test_actions_may_be_given_in_many_ways(actions):
    watcher = ta.watch("rps", toys.Frequency())
    watcher.step(actions)
    assert watcher.predict().tolist() == [0.25, 0.5, 0.25]


@pytest.mark.parametrize(
    ("actions", "message"),
    [
        ({"player_0": 0}, "player_1 is missing"),
        ({"player_0": 0, "player1": 0}, "Did you mean 'player_1'"),
        ({"player_0": 3, "player_1": 0}, "from 0 to 2, not 3"),
        ({"player_0": -1, "player_1": 0}, "from 0 to 2, not -1"),
        ({"player_0": 0.5, "player_1": 0}, "whole number"),
        (("rok", 0), "Did you mean 'rock'"),
        ((0,), "one action for each"),
    ],
)
def test_a_bad_move_is_named_and_changes_nothing(actions, message):
    watcher = ta.watch("rps", "frequency")
    with pytest.raises(ValueError, match=message):
        watcher.step(actions)
    assert watcher.predict() == pytest.approx([1 / 3] * 3)


def test_an_mdp_is_a_game_with_integer_states():
    class Peek(toys.Frequency):
        def observe(self, step):
            self.last = step.before.state, step.actions, step.after.state, step.terminated

    watcher = ta.watch(toys.chain(), Peek())
    with pytest.raises(ValueError, match=r"reset\(state\)"):
        watcher.predict()
    watcher.reset(0)
    assert watcher.predict().tolist() == [0, 1]
    for arguments, message in [
        ((0, 0), "cannot play 0"),
        ((1,), "chance decides"),
        ((1, 2), "cannot follow"),
    ]:
        with pytest.raises(ValueError, match=message):
            watcher.step(*arguments)
    watcher.reset(2)
    watcher.step({"player_0": 1}, 3)
    assert watcher.observer.last == (2, {"player_0": 1}, 3, True)
    with pytest.raises(ValueError, match="episode is over"):
        watcher.predict()


@pytest.mark.parametrize("observer", registry.names("observer"))
def test_a_copied_or_pickled_watcher_goes_on_alike(observer):
    try:
        watcher = ta.watch("rps", observer)
    except ValueError as error:
        if "needs" not in str(error):
            raise
        pytest.skip(str(error))
    watcher.step((0, 1))
    twins = [watcher, copy.deepcopy(watcher), pickle.loads(pickle.dumps(watcher))]
    for twin in twins:
        for _ in range(5):
            twin.step((2, 1))
    assert np.ptp([twin.predict() for twin in twins], axis=0).max() == 0


@pytest.mark.parametrize(
    ("method", "answer", "message"),
    [
        ("predict", [0.5, 0.5], r"shape \(3,\)"),
        ("predict", np.array([0.5, 0.5, 0.5]), "must sum to 1, not 1.5"),
        ("predict", np.array([np.nan, 0.5, 0.5]), "is nan"),
        ("predict", np.array([1.5, -0.5, 0]), "negative"),
        ("predict", None, "is None"),
        ("predict", "rock", "array of numbers"),
        ("estimate", {"goal": 1}, "must return a ta.Estimate"),
        ("estimate", ta.Estimate(desire=[1]), "1 weights for 8 features"),
    ],
)
def test_nonsense_from_an_observer_is_named(method, answer, message):
    watcher = ta.watch("rps", toys.Frequency)
    setattr(watcher.observer, method, lambda *_: answer)
    with pytest.raises(ta.PluginError, match=f"Frequency, in {method} at move 1: .*{message}"):
        getattr(watcher, method)()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("rsp",), "Did you mean 'rps'"),
        (("rps", "maxcasual"), "Did you mean 'maxcausal'"),
        (("rps", "auto", "player_2"), "Known: player_0, player_1"),
        (("rps", "maxcausal(forgeting=0.9)"), "Did you mean 'forgetting'"),
        (("rps", "maxcausal(forgetting=2)"), "from 0.01 to 1, not 2"),
        (("rps", "maxcausal(forgetting=print())"), "must be literals"),
        (("rps", "exact"), "needs a finite prior.*would work: auto"),
        (("rps", "tests.toys:Race"), "is no observer"),
        (("rps", "absent.py:Mine"), "no file absent.py"),
        (("rps", "mine.py"), "file.py:Class"),
        (("rps", "auto", "player_0", -1), "seed must be a whole number"),
    ],
)
def test_a_bad_name_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        ta.watch(*arguments)


def test_a_state_in_a_wall_is_refused():
    with pytest.raises(ValueError, match=r"\(0, 1\) is not among the states"):
        ta.watch('terrain(map="@#.")', "frequency").reset((0, 1))


def test_one_instance_cannot_watch_two_matches_at_once():
    observer = toys.Frequency()
    first, second = ta.watch("rps", observer), ta.watch("rps", observer)
    second.step((0, 0))
    with pytest.raises(ValueError, match="started another match"):
        first.predict()
