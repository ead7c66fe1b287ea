import numpy as np
import pytest
from tomarena.agents.refit import Refit

import tomarena as ta
from benchmarks import problems
from tests import toys
from tomarena.inference.refitting import Refitter
from tomarena.inference.window import Window
from tomarena.model.mixture import Mixture
from tomarena.planning.zero_sum import maximin

OBSERVERS = ("mwal", "lpal", "projection", "max_margin")


def follow(watcher, episodes):
    """Show an MDP's episodes, less their last moves, and return the mean log loss."""
    losses = []
    for states, actions in episodes:
        watcher.reset(states[0])
        for action, after in zip(actions, states[1:], strict=False):
            losses.append(-np.log(watcher.predict()[action]))
            watcher.step(action, after)
    return np.mean(losses)


@pytest.fixture(scope="module")
def shown():
    mdp, weights = problems.random(40, 1, 0.8)
    return mdp, problems.play(mdp, ta.plan(mdp, weights).policy, 300)


@pytest.mark.parametrize("observer", OBSERVERS)
def test_it_predicts_better_than_uniform_and_its_policy_agrees(observer, shown):
    mdp, episodes = shown
    watcher = ta.watch(mdp, f"{observer}(every=10)")
    assert follow(watcher, episodes) < np.log(5) - 0.1
    watcher.reset(7)
    assert watcher.observer.policy()[7] == pytest.approx(watcher.predict())
    assert "game value" in watcher.estimate().diagnostics


@pytest.mark.parametrize("observer", OBSERVERS)
def test_a_random_actor_costs_little_more_than_uniform(observer, shown):
    episodes = problems.play(shown[0], np.full((40, 5), 0.2), 300)
    assert follow(ta.watch(shown[0], f"{observer}(every=10)"), episodes) < np.log(5) + 0.025


@pytest.mark.parametrize("method", OBSERVERS)
def test_with_budget_the_online_fit_reaches_the_offline_one(method, shown):
    mdp, episodes = shown
    signs = {"signs": 1} if method in ("mwal", "lpal") else {}
    settings = ", ".join(f"{k}={v}" for k, v in (signs | {"iterations": 300, "every": 999}).items())
    watcher = ta.watch(mdp, f"{method}({settings})")
    follow(watcher, episodes[:4])
    watcher.observer.refitter.refit()
    offline = ta.fit(method, mdp, [(s, a[:-1]) for s, a in episodes[:4]], **signs)
    online = watcher.estimate().diagnostics["game value"]
    assert online == pytest.approx(offline.diagnostics["game value"], abs=0.02)


def test_a_method_with_a_likelihood_predicts_as_its_offline_fit(shown):
    mdp, episodes = shown
    watcher = ta.watch(mdp, Refit("maxcausal", likelihood="soft", every=999))
    follow(watcher, episodes)
    watcher.observer.refitter.refit()
    offline = ta.fit("maxcausal", mdp, [(s, a[:-1]) for s, a in episodes])
    expected = ta.plan(mdp, offline.desire.mean).policy
    assert watcher.observer.policy() == pytest.approx(expected, abs=1e-3)


def test_methods_may_return_only_samples_or_only_a_policy(shown):
    mdp, episodes = shown
    weights = problems.random(40, 1, 0.8)[1]

    def samples(mdp, evidence):
        return ta.Estimate(desire=np.random.default_rng(0).normal(weights, 0.1, (100, 8)))

    def cloning(mdp, evidence):
        table = (evidence.counts + 0.1) / (evidence.counts + 0.1).sum(1, keepdims=True)
        return ta.Estimate(policy=Mixture(table[None], np.ones(1)))

    for method in (samples, cloning):
        assert follow(ta.watch(mdp, Refit(method)), episodes) < np.log(5) - 0.1


def test_a_warm_method_gets_its_last_estimate_and_the_budget():
    calls = []

    def method(mdp, evidence, warm=None, iterations=99):
        calls.append((evidence.counts.sum(), warm and warm.checkpoint, iterations))
        return ta.Estimate(desire=[1, 0], checkpoint=len(calls))

    refitter = Refitter(method, toys.chain(), iterations=3, every=4)
    for _ in range(12):
        refitter.observe(1, 1, 1)
    assert calls == [(1, None, 3), (2, 1, 3), (4, 2, 3), (8, 3, 3), (12, 4, 3)]


def test_the_window_drops_old_episodes_whole_and_then_old_moves():
    window = Window((9, 1), size=4)
    for state in range(8):
        if state == 2:
            window.begin()
        window.observe(state, 0, state + 1)
        held = [states.tolist() for states, _ in window.evidence().episodes]
        assert held == {3: [[0, 1, 2], [2, 3, 4]], 4: [[2, 3, 4, 5]], 7: [[4, 5, 6, 7, 8]]}.get(
            state, held
        )
    assert window.evidence().counts.sum() == 8


def test_forgetting_follows_an_actor_who_changes_in_an_endless_game():
    tastes = []
    for observer in ("max_margin(every=5)", "max_margin(every=5, forgetting=0.97)"):
        watcher, rng = ta.watch("pennies", observer), np.random.default_rng(0)
        for tails in [0.05] * 250 + [0.95] * 80:
            watcher.step((int(rng.random() < tails), rng.integers(2)))
        tastes.append(watcher.observer.refitter.mixture.table[:-1, 1].mean())
    assert tastes[0] < 0.5 < 0.8 < tastes[1]


def test_signs_come_from_the_published_prior():
    prior = ta.Prior(
        desire={"speed": 1, "collision": ta.Uniform(-2, 0), "off-road": ta.Normal(0, 1)}
    )
    observer = ta.watch("highway", "lpal", prior=prior).observer
    assert observer.options(observer.briefing)["signs"].tolist() == [1, -1, 0, 0]


class Stubborn(ta.ScalarGame):
    actions, features, sizes = (("left", "right"),), ("right",), (1,)

    def initial(self):
        return {(0,): 1}

    def transition(self, state, actions):
        return {state: 1}

    def gains(self, state, actions, after, player):
        return actions


def left_or_right():
    return Mixture(np.eye(2)[:, None], np.array([0.25, 0.75]))


def test_an_actor_keeps_to_one_member_of_a_mixture_for_each_episode():
    seats = {"player_0": {"policy": f"{__file__}:left_or_right"}}
    game = f"{__file__}:Stubborn"
    record = ta.run(toys.scenario(game=game, episodes=300, steps=4, seats=seats), [])
    moves = np.reshape([frame.actions for frame in record.frames if frame.actions], (300, 4))
    assert (moves == moves[:, :1]).all()
    assert moves.mean() == pytest.approx(0.75, abs=0.08)
    with pytest.raises(ValueError, match="was learned for"):
        left_or_right().begin(ta.Minds(ta.make("rps"), 0, [ta.Mind()]))


def test_the_seated_apprentice_outdrives_its_teacher():
    record = ta.run("highway")
    late = [frame for frame in record.frames if frame.payoffs and frame.episode >= 10]
    teacher, pupil = (np.mean([f.payoffs[p] for f in late if f.state[0] == p]) for p in (0, 1))
    assert pupil > teacher


@pytest.mark.parametrize("observer", [*OBSERVERS, "mwal(zero_sum=True)"])
def test_it_takes_a_seat_in_a_game_that_ends_and_one_that_does_not(observer):
    for game in ("tests.toys:Race", "rps"):
        seats = {"player_1": {"observer": observer}}
        record = ta.run(toys.scenario(game=game, episodes=2, steps=15, seats=seats), [])
        assert np.isfinite(ta.score(record)[0]["scores"]["log_loss"])


def test_the_zero_sum_form_predicts_the_evader_better_than_uniform():
    record = ta.run("pursuit")
    uniform = np.mean([np.log(len(f.legal[1])) for f in record.frames if f.reports[0].prediction])
    assert ta.score(record)[0]["scores"]["log_loss"] < uniform - 0.1


@pytest.mark.parametrize(
    ("observer", "message"),
    [
        ("mwal(windw=3)", "Did you mean 'window'"),
        ("mwal(rate='fast')", "unknown rate"),
        ("refit('lpal(colour=1)')", "Known: signs, iterations, tol, warm$"),
        ("lpal(signs=[1, 1])", "signs must be"),
        ("projection(every=0)", "every must be"),
    ],
)
def test_bad_settings_are_refused_before_play(observer, message):
    with pytest.raises(ValueError, match=message):
        ta.watch("rps", observer)


@pytest.mark.parametrize("observer", [*OBSERVERS, "refit"])
def test_there_is_a_desire_before_the_first_move(observer):
    assert ta.watch("rps", observer).estimate().desire.mean.tolist() == [0] * 8


def test_given_a_game_the_zero_sum_form_takes_each_players_own_seat():
    game = ta.make("matrix", payoffs=[[(3, -3), (-1, 1)], [(-2, 2), (1, -1)]])
    episodes = [(None, np.random.default_rng(0).integers(2, size=(30, 2)))]
    options = {"signs": {"payoff": 1}, "iterations": 10}
    found = ta.fit("mwal", game, episodes, zero_sum=True, **options)
    for seat, estimate in enumerate(found.values()):
        for desire, policy in zip(estimate.policy.desires, estimate.policy.tables, strict=True):
            assert policy == pytest.approx(maximin(game.tables, seat, desire).policy, abs=1e-3)
    with pytest.raises(ValueError, match="seat 0, but player_1 is being fitted"):
        ta.fit("mwal", game, episodes, zero_sum=(game.tables, 0), **options)
    with pytest.raises(ValueError, match="that the MDP comes from"):
        ta.fit("mwal", game.tables.mdp(1), [([0], [0])], zero_sum=(game.tables, 0))


@pytest.mark.parametrize("method", ["mwal", "lpal"])
def test_given_a_game_signs_may_be_named(method):
    game, episodes = ta.make("rps"), [(None, [(0, 1), (2, 1), (1, 1)])]
    named, listed = (
        ta.fit(method, game, episodes, 0, signs=signs, iterations=10).desire.mean
        for signs in ({"repeat": -1}, [0, -1, 0, 0, 0, 0, 0, 0])
    )
    assert named.tolist() == listed.tolist()
    with pytest.raises(ValueError, match="give the game"):
        ta.fit(method, game.tables.mdp(), [([0], [0])], signs={"repeat": -1})
