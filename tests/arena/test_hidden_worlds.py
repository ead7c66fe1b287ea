"""Partially observable games as users meet them: world files, `watch`, `infer` and `auto`."""

import pickle

import numpy as np
import pytest
from tomarena.agents import auto

import tomarena as ta
from tests import toys

H = ta.HIDDEN
LOT = {"name": "food_trucks", "map": "....?\n.####\nK.@.."}
TASTES = {"step": -1, "eat K": 10, "eat L": {"choice": [0, 40]}}


def published(game=LOT, **table):
    scenario = toys.scenario(game=game, priors={"player_0": table})
    return scenario.seating(scenario.make_game(0))[0].published


def test_auto_reads_minds_where_its_cheap_models_do_not_suit():
    watcher = ta.watch('food_trucks(spots=[[4,10],[0,0]],trucks=["L","M","N"])')
    assert "exact" in watcher.observer.members
    assert watcher.estimate().desire and not watcher.estimate().notes


@pytest.mark.parametrize("policy", ["believer", "soft"])
def test_auto_falls_back_on_sampling(monkeypatch, policy):
    monkeypatch.setattr(auto, "SAMPLING_BUDGET", 0)
    prior = ta.Prior(policy=policy, desire={"listen": ta.Normal(-1, 1)})
    briefing = ta.Briefing(ta.make("tiger"), "player_0", prior, np.random.default_rng(0))
    assert list(auto._models(briefing))[-1] == "smc"


def test_auto_says_when_it_has_no_model(monkeypatch):
    monkeypatch.setattr(auto, "SAMPLING_BUDGET", 0)
    monkeypatch.setattr(auto, "EXACT_BUDGET", 0)
    (note,) = ta.watch("tiger").estimate().notes
    assert "no mind is read" in note


def test_letters_are_read_where_the_opening_scene_has_no_directions():
    letters, words = (
        ta.infer("false_belief", [{"moves": moves}], "uniform")
        for moves in ("." * 16 + "EEENNN", "stay " * 16 + "right " * 3 + "up " * 3)
    )
    assert letters.equals(words) and letters.select("row", "col").row(-1) == (0, 3)


def test_infer_does_not_ask_for_moves_that_it_was_given():
    with pytest.raises(ValueError, match=r"step 1: .*\(\?, 0\) or \(\?, 1\).*ta.watch") as caught:
        ta.infer("tiger", [{"moves": "listen, listen, open-left"}])
    assert "`moves`" not in str(caught.value)


def test_a_prior_without_a_policy_takes_the_games():
    assert published(desire=TASTES).policies == ["believer"]
    assert published(policy="random").policies == ["random"]
    assert published("goals", goal="any").policies == ["boltzmann"]


@pytest.mark.parametrize(
    ("belief", "vectors"),
    [
        ("M", [[0, 1, 0]]),
        ({"M": 0.2, "L": 0.8}, [[0.8, 0.2, 0]]),
        ({"choice": ["none", {"L": 1}, [0.5, 0.5, 0]]}, [[0, 0, 1], [1, 0, 0], [0.5, 0.5, 0]]),
    ],
)
def test_beliefs_may_be_named(belief, vectors):
    assert [mind.belief for mind in published(belief=belief).support()[0]] == vectors
    assert ta.Minds(ta.make("tiger"), 0, [ta.Mind(belief="tiger right")])[0].belief == [0, 1]


@pytest.mark.parametrize("section", ["priors", "seats"])
@pytest.mark.parametrize("belief", ["X", {"X": 1}, {"L": 0.5}, [0.5, 0.5], 3, {"uniform": [0, 1]}])
def test_a_wrong_belief_names_its_section_and_the_worlds(section, belief):
    scenario = toys.scenario(game=LOT, **{section: {"player_0": {"belief": belief}}})
    with pytest.raises(ValueError, match=rf"scenario, \[{section}.player_0\]: .*L, M, none"):
        ta.Match(scenario)


@pytest.mark.parametrize("box", [[3, 0, 9, 9], [0, 5, 9, 9]])
def test_a_blind_rectangle_must_touch_the_map(box):
    with pytest.raises(ValueError, match=r"scenario: .*off the map.*0 to 2.*0 to 4"):
        ta.Match(toys.scenario(game=LOT, sensor={"blind": [box]}))
    with pytest.raises(ValueError, match="off the map"):
        ta.watch(ta.make("food_trucks", map=LOT["map"]), sensor={"blind": [box]})
    ta.Match(toys.scenario(game=LOT, sensor={"blind": [[2, 4, 9, 9]]}), [])


def test_tiger_is_watched_from_actions_and_growls():
    told, guessing = ta.watch("tiger", "exact"), ta.watch("tiger", "exact")
    told.reset((1, 2))
    for growl in (0, 0):
        told.step("listen", (1, growl))
        guessing.step("listen", (H, growl))
    guessing = pickle.loads(pickle.dumps(guessing))
    assert guessing.estimate().world.probs[0] == pytest.approx(0.85**2 / (0.85**2 + 0.15**2))
    told.step("open-right", (0, 2))
    guessing.step("open-right")
    assert guessing.predict() == pytest.approx(told.predict())
    assert guessing.estimate().desire.mean == pytest.approx(told.estimate().desire.mean)
    assert not guessing.estimate().notes


def test_no_one_guess_at_the_hidden_state_is_held_against_later_readings():
    for side in (0, 1):
        watcher = ta.watch("tiger(accuracy=1)", "exact")
        watcher.reset((H, 2))
        watcher.step("listen", (H, side))
        assert watcher.estimate().world.probs[side] == 1 and not watcher.estimate().notes


@pytest.mark.parametrize("observer", ["auto", "exact", "pomdp_irl", "frequency"])
def test_a_reading_that_nothing_explains_is_reported_and_survived(observer):
    watcher = ta.watch("tiger(accuracy=1)", observer)
    for growl in (0, 1, 1):
        watcher.step("listen", (H, growl))
    assert "1 of the readings could not follow" in watcher.estimate().notes[-1]
    assert watcher.predict().sum() == pytest.approx(1)


@pytest.mark.parametrize(
    ("after", "message"),
    [(None, "chance decides"), ((H, H), "only where it cannot see"), ((H, 3), "0 to 2, not 3")],
)
def test_a_bad_reading_is_refused_and_changes_nothing(after, message):
    watcher = ta.watch("tiger", "frequency")
    with pytest.raises(ValueError, match=message):
        watcher.step("listen", after)
    assert watcher.predict() == pytest.approx([1 / 3] * 3)


def test_a_move_that_only_some_hidden_states_allow_is_followed():
    game = ta.make("food_trucks", map="K@?", odds=[0.1, 0.1, 0.8], secret=True)
    watcher = ta.watch(game, "exact")
    watcher.step("right")
    watcher.step("eat", (0, 2, 1, H, 1))
    assert watcher.estimate().world.probs[2] == pytest.approx(0)
