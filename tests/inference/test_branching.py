"""The general tracker's short cuts, and what trackers tell policies and readers."""

from itertools import islice

import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.arena.scenario import load
from tomarena.inference.bayesian import growth
from tomarena.inference.bayesian.branching import REVIVED, Branching
from tomarena.inference.bayesian.chain import GUESSED
from tomarena.inference.bayesian.trackers import RULED_OUT, Direct, Forward
from tomarena.model.crowd import Crowd
from tomarena.model.dynamics import Dynamics
from tomarena.model.sensor import Sensor


@pytest.mark.parametrize("name", ["goal_switching", "doors_keys_gems"])
def test_dropping_faint_branches_changes_no_answer(name, monkeypatch):
    scenario = load(name).model_copy(update={"sensor": {"noise": 0.05}, "episodes": 1})

    def followed():
        observer = ta.make_observer("exact")
        frames = islice(ta.Match(scenario, [observer], 3), 14)
        goals = [observer.estimate().goal.probs for _ in frames]
        assert not observer.estimate().notes
        return np.array(goals), len(observer.filter.tracker._now.branches)

    thin, few = followed()
    monkeypatch.setattr(growth, "FAINT", 0)
    whole, many = followed()
    assert thin == pytest.approx(whole, abs=1e-9) and few < many


def test_a_faint_state_is_still_found_and_the_doubt_is_noted():
    game, lens = ta.make("terrain", size=8, slip=0), ta.Lens(noise=1e-6)
    crowd = Crowd(
        game, 0, [ta.Mind(policy="soft", desire=np.zeros(len(game.features)))], ta.make_policy
    )
    exact, thin = trackers = Forward(crowd, lens), Branching(crowd, lens)
    eyes = Sensor(Dynamics(game), 0)
    for tracker in trackers:
        tracker.begin(eyes.view((0, 0)))
    for time, place in enumerate([(0, 0)] * 16 + [(7, 7)] * 16):
        step = eyes.step(place, (0,), place, False, False)
        wanted, found = exact.advance(step), thin.advance(step)
        assert found > RULED_OUT
        assert thin.caveat or found == pytest.approx(wanted, abs=1e-9)
        assert time >= 16 or not thin.caveat
    assert thin._now.branches[thin._now.mass.argmax()].state == (7, 7)
    assert thin.caveat == REVIVED


@pytest.mark.parametrize("seat", [None, 0])
def test_policies_are_given_the_actors_own_moves(seat):
    class Checking(ta.Policy):
        def probs(self, minds, memory):
            views = [memory.view, *(memory.step[:2] if memory.step else ())]
            assert all(np.array_equal(view.own_legal, view.legal) for view in views)
            return 1.0 * memory.view.own_legal

    game = ta.make("false_belief")
    dynamics = Dynamics(game)
    state = dynamics.start(np.random.default_rng(0))
    view = ta.View(game, state, dynamics.options(state).legal[1])
    if seat is not None:
        view = ta.View(game, state, view.legal, ~view.legal)
    tracker = Direct(Crowd(game, 1, [ta.Mind(policy=Checking)], lambda made: made()))
    tracker.begin(view)
    tracker.advance(ta.Step(view, view, (0, int(view.legal.argmax())), 1))
    assert tracker.probs()[0] == pytest.approx(view.legal / view.legal.sum())


@pytest.mark.parametrize("observer", ["exact", "exact(hindsight=True)"])
@pytest.mark.parametrize(("sensor", "guessed"), [("public", False), ({"dropout": 0.5}, True)])
def test_guessing_at_others_moves_is_noted(observer, sensor, guessed):
    prior = {"policy": "soft", "rationality": 1, "desire": {"choice": np.eye(8)[:2].tolist()}}
    priors = {"player_0": prior, "player_1": prior}
    scenario = toys.scenario(game="rps", steps=10, sensor=sensor, priors=priors)
    estimate = ta.run(scenario, [observer], 0).frames[-1].reports[0].estimate
    assert (GUESSED in estimate.get("notes", ())) == guessed
