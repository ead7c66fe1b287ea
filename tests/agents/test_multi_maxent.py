import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tests.multiplayer import DESIRES, Coupled, equilibrium_play, sample
from tomarena.arena.scenario import load
from tomarena.inference.multiagent.forms import FORMS
from tomarena.inference.multiagent.online import OVERCONFIDENT
from tomarena.inference.multiagent.tally import Tally
from tomarena.model.tables import joint_product


def watched(game, observer, episodes, actor=0):
    watcher = ta.watch(game, observer, actor)
    for states, actions in episodes:
        watcher.reset(states[0])
        for joint, after in zip(actions, states[1:], strict=True):
            watcher.step(joint, after)
    return watcher


def test_online_it_reaches_the_batch_fit_and_predicts_by_its_policy():
    episodes = equilibrium_play(Coupled(), DESIRES, 200, 0)
    watcher = watched(Coupled, "multi_maxent", episodes)
    online, batch = watcher.estimate().desire, ta.fit("multi_maxent", Coupled, episodes, 0).desire
    assert online.mean == pytest.approx(batch.mean, abs=0.05)
    assert online.std == pytest.approx(batch.std, rel=0.05)
    assert watcher.predict() == pytest.approx(watcher.observer.policy()[episodes[0][0][-1, 0]])


def test_forgetting_follows_a_change_of_taste():
    later = np.array([[2, -4], [1, -1]])
    episodes = [
        *equilibrium_play(Coupled(), -later, 150, 0),
        *equilibrium_play(Coupled(), later, 150, 1),
    ]
    effort = [
        watched(Coupled, f"multi_maxent(forgetting={kept})", episodes).estimate().desire.mean[1]
        for kept in (1, 0.96)
    ]
    assert effort[0] > -1.5 and effort[1] < -2.5


def test_forgetting_never_overflows():
    tally = Tally(Coupled().tables, 0.01)
    for _ in range(400):
        tally.observe(1, (0, 1))
    assert tally.joint()[1, 1] == tally.own(1)[1, 1] == pytest.approx(1 / 0.99)


def test_a_player_whom_the_model_cannot_describe_is_flagged_and_still_predicted():
    game = ta.make("public_goods(players=2, amounts=10, multiplier=[1.2, 1.8])")
    quirk = np.eye(3)[np.random.default_rng(0).integers(3, size=game.tables.n_states)] * 0.94 + 0.02
    episodes = sample(game, joint_product([quirk, game.tables.uniform(1)]), 400, 0)
    watcher = watched(game, "multi_maxent", episodes)
    assert "stray from the model" in watcher.estimate().notes[0]
    visited = np.bincount(game.tables.index(episodes[0][0]), minlength=len(quirk)) >= 15
    assert abs(watcher.observer.policy() - quirk)[visited].mean() < 0.05
    assert "stray" not in " ".join(ta.fit("multi_maxent", game, episodes, "player_1").notes)


@pytest.mark.parametrize("form", FORMS)
def test_every_form_runs_online(form):
    episodes = equilibrium_play(Coupled(), [[0, 8], [0, 8]], 30, 0)
    watcher = watched(Coupled, f"multi_maxent(form={form!r})", episodes)
    assert watcher.predict()[1] > 0.7 and watcher.estimate().desire.mean[1] > 0


def test_online_a_failed_equilibrium_is_reported_and_gives_no_desire(monkeypatch):
    monkeypatch.setattr("tomarena.planning.equilibrium.NEWTON_STEPS", 0)
    estimate = ta.watch(Coupled, "multi_maxent(form='full_likelihood')").estimate()
    assert estimate.desire is None and "no logit equilibrium" in estimate.notes[0]


def test_seated_it_learns_what_a_responder_will_accept():
    envious = {"policy": "soft", "desire": {"money": 2, "envy": 1.5}}
    seats = {"player_0": {"observer": "multi_maxent"}, "player_1": envious}
    record = ta.run(toys.scenario(game="ultimatum", episodes=60, seats=seats), [])
    offers = [frame.actions[0] for frame in record.frames if frame.step == 1]
    assert set(offers[-20:]) == {4}  # 3 leaves it indifferent


@pytest.mark.parametrize("name", ["trust", "ultimatum", "public_goods", "commons", "matrix"])
def test_each_scenario_runs_with_error_bars_that_shrink(name):
    short = load(name).model_copy(update={"episodes": 1 if name == "commons" else 3, "steps": 8})
    frames = ta.run(short).frames
    for first, last in zip(frames[0].reports, frames[-1].reports, strict=True):
        assert sum(last.estimate["desire"]["std"]) < sum(first.estimate["desire"]["std"])


def test_what_it_cannot_do_is_refused():
    with pytest.raises(ta.Unsuited, match="needs tables"):
        ta.watch("public_goods(players=12)", "multi_maxent")
    with pytest.raises(ValueError, match="Did you mean 'two_step'"):
        ta.make_observer("multi_maxent(form='twostep')")


@pytest.mark.parametrize(
    ("method", "observer"),
    [("multi_maxent",) * 2, ("maxcausal",) * 2, ("maxcausal", "refit('maxcausal', every=1)")],
)
def test_watching_and_fitting_share_the_games_prior(method, observer):
    game = ta.make("ultimatum(endowment=1, amounts=0.1)")
    episodes = equilibrium_play(game, [[3, 0, 0], [8, 5, 0]], 80, 0)
    online = watched(game, observer, episodes, 1).estimate().desire
    batch = ta.fit(method, game, episodes, 1).desire
    assert (abs(online.mean - batch.mean) < 0.1 * batch.std).all()
    assert online.std == pytest.approx(batch.std, rel=0.1)


def test_a_hunter_whom_it_misreads_is_flagged_and_costs_little_more_than_uniform():
    uniform, ours = ta.score(record := ta.run("stag_hunt", ["uniform", "multi_maxent"], seed=1))[1:]
    assert ours["scores"]["log_loss"] < uniform["scores"]["log_loss"] + 0.02
    assert OVERCONFIDENT in record.frames[-1].reports[-1].estimate["notes"]


def test_a_player_who_fits_the_model_is_not_flagged():
    episodes = equilibrium_play(Coupled(), DESIRES, 200, 1)
    assert OVERCONFIDENT not in watched(Coupled, "multi_maxent", episodes).estimate().notes


def test_it_watches_a_trust_game_for_100_in_steps_of_1():
    watcher = ta.watch("trust(endowment=100)", "multi_maxent", actor=1)
    for sent in range(20, 100, 10):
        watcher.reset()
        watcher.step((str(sent), "wait"))
        expected = watcher.predict() @ np.arange(302)
        watcher.step(("wait", str(2 * sent)))
    assert expected == pytest.approx(180, abs=20)
