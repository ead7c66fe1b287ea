from itertools import islice

import numpy as np
import pytest

import tomarena as ta
from benchmarks.real_data import mean_loss, throws
from tests import toys
from tomarena.arena import conformance, registry, scenario


@pytest.mark.parametrize("observer", registry.names("observer"))
def test_every_observer_conforms(observer):
    checks = list(islice(conformance.observer_checks(observer), 3))
    assert [run() for _, run in checks] == [None] * len(checks) != []


@pytest.mark.parametrize("name", scenario.shipped())
def test_auto_watches_every_scenario(name):
    short = scenario.load(name).model_copy(update={"episodes": 1, "steps": 2})
    assert ta.run(short, ["auto"], seed=7).frames[-1].last


@pytest.mark.parametrize("actor", registry.names("actor"))
def test_every_actor_conforms(actor):
    checks = list(islice(conformance.actor_checks(actor), 3))
    assert [run() for _, run in checks] == [None] * len(checks) != []


@pytest.mark.parametrize("responder", registry.names("responder"))
def test_every_responder_conforms(responder):
    checks = list(islice(conformance.responder_checks(responder), 2))
    assert [run() for _, run in checks] == [None] * len(checks) != []


@pytest.fixture(scope="module")
def people(public_data):
    return throws(public_data("rps_brockbank_bots"))


def test_shortcuts_score_the_data_sets_own_baselines(people):
    assert mean_loss("frequency", people) == pytest.approx(1.0697, abs=1e-4)
    # That baseline keeps a missed move as a context of its own.
    assert mean_loss("markov", people) == pytest.approx(0.7487, abs=2e-3)


def test_maxcausal_predicts_people_better_than_frequency(people):
    assert mean_loss("maxcausal", people[::20]) < mean_loss("frequency", people[::20]) - 0.1


def test_forgetting_follows_an_actor_who_changes():
    tastes = []
    for observer in ("maxcausal", "maxcausal(forgetting=0.9)"):
        watcher, rng = ta.watch("pennies", observer), np.random.default_rng(0)
        for tails in [0.1] * 200 + [0.9] * 30:
            watcher.step((int(rng.random() < tails), rng.integers(2)))
        tastes.append(watcher.estimate().desire.mean[-1])
    assert tastes[0] < 0 < tastes[1]


def test_nearest_goal_ignores_the_path():
    watcher = ta.watch(ta.make("goals", map="A.S.......B"), "nearest_goal")
    watcher.step("right")
    assert watcher.estimate().goal.probs.tolist() == [1, 0]
    assert watcher.predict().argmax() == 3


def test_auto_trusts_the_model_when_it_fits_and_a_shortcut_when_it_does_not():
    def favourite(seats):
        record = ta.run(toys.scenario(game="goals", steps=40, seats=seats))
        trust = ta.score(record)[0]["estimate"]["diagnostics"]
        return max(trust, key=trust.get)

    assert favourite({"player_0": {"rationality": 2}}) == "trust in exact"
    assert favourite({"player_0": {"policy": "cycle(moves=['stay'])"}}) != "trust in exact"


def test_scripted_actors_follow_their_rules():
    seats = {
        "player_0": {"policy": "cycle(moves=[0, 1, 1])"},
        "player_1": {"policy": "win_stay(2)"},
    }
    record = ta.run(toys.scenario(game="prisoners_dilemma", steps=5, seats=seats), [])
    assert [f.actions for f in record.frames[1:]] == [(0, 0), (1, 0), (1, 1), (0, 0), (1, 0)]


@pytest.mark.parametrize("fixed", [{"rationality": 2}, {"discount": 0.5}, {"discount": 0.9}])
def test_maxcausal_honours_what_the_prior_fixes(fixed):
    mdp = ta.MDP(np.eye(2)[[[0, 1], [1, 0]]], [[0], [1]], 0.9)
    watcher = ta.watch(
        mdp, "maxcausal", prior=ta.Prior(policy="soft", desire=ta.Normal(0.5, 0.4), **fixed)
    )
    watcher.reset(0)
    assert watcher.estimate().desire.mean == pytest.approx([0.5])
    states, actions = [0, 1, 1, 1, 0] * 8, [1, 0, 0, 1, 0] * 8
    for state, action in zip(states, actions, strict=True):
        watcher.reset(state)
        watcher.step(action)
    grid = np.linspace(-2, 3, 400)
    policies = ta.plan(mdp, grid[:, None], **fixed).policy
    heights = np.log(policies[:, states, actions]).sum(1) - (grid - 0.5) ** 2 / 0.32
    assert watcher.estimate().desire.mean == pytest.approx([grid[heights.argmax()]], abs=0.02)
