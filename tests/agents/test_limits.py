"""The trackers against each other, on impossible readings, and on minds with their own game."""

from itertools import pairwise

import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.inference.bayesian import history
from tomarena.inference.bayesian.branching import Branching
from tomarena.inference.bayesian.chain import GUESSED, Chain
from tomarena.inference.bayesian.trackers import Forward
from tomarena.model.crowd import Crowd
from tomarena.model.dynamics import Dynamics
from tomarena.model.sensor import Sensor, spectator

SENSORS = ["states", {"dropout": 0.4}, {"noise": 0.2}, {"noise": 0.1, "actions": False}]
RUNNERS = {"policy": "soft", "desire": {"running": {"choice": [-2, 0, 1]}}}


@pytest.mark.parametrize("sensor", SENSORS)
def test_the_trackers_agree_in_a_game_of_two(sensor):
    scenario = toys.scenario(
        game="tests.toys:Race", episodes=3, steps=6, sensor=sensor, priors={"player_0": RUNNERS}
    ).model_copy(update={"watch": ["player_0"]})
    for frame in ta.Match(scenario, ["exact", "exact(hindsight=True)"]):
        quick, general = frame.reports
        assert quick.prediction == pytest.approx(general.prediction)
        assert quick.estimate["desire"]["mean"] == pytest.approx(general.estimate["desire"]["mean"])


class Tug(ta.ScalarGame):
    """The state shows whether two moves differed, and not what they were."""

    actions, features, sizes = (("a", "b"),) * 2, ("a",), (2,)

    def initial(self):
        return {(0,): 1}

    def transition(self, state, actions):
        return {(actions[0] ^ actions[1],): 1}

    def gains(self, state, actions, after, player):
        return [actions[player] == 0]


def test_a_seat_uses_its_own_move_and_a_spectator_admits_its_guess():
    prior = ta.Prior(policy="soft", desire=ta.Choice([[np.log(4)], [-np.log(4)]]))
    seated = ta.watch(Tug(), "exact", prior=prior, sensor="states", seat=1)
    outside = ta.watch(Tug(), "exact", prior=prior, sensor="states")
    for watcher in (seated, outside):
        watcher.step((0, 1))
    assert seated.estimate().desire.weights == pytest.approx([0.8, 0.2])
    assert outside.estimate().desire.weights == pytest.approx([0.5, 0.5])
    assert (seated.estimate().notes, outside.estimate().notes) == ((), (GUESSED,))


@pytest.mark.parametrize("sensor", [{"blind": [[0, 0, 0, 2]]}, *SENSORS[1:]])
def test_a_replay_of_merged_stretches_equals_the_filter(sensor):
    game, lens = ta.make("terrain", map="*.~\n.@.", slip=0), ta.Lens.of(sensor)
    rng, dynamics = np.random.default_rng(0), Dynamics(game)
    crowd = Crowd(game, 0, game.prior(0).on(game, 0).sample(rng, 3), ta.make_policy)
    live, replayed = Forward(crowd, lens), Forward(crowd, lens)
    readings, eyes, totals = (
        history.Readings(Chain(game, 0, lens)),
        spectator(dynamics, 0, lens, rng),
        0,
    )
    for _ in range(20):
        eyes.begin(state := dynamics.start(rng))
        live.begin(eyes.view(state))
        readings.add(eyes.view(state))
        for action in rng.integers(5, size=5).tolist():
            before, state = state, dynamics.lottery(state, (action,)).draw(rng).state
            step = eyes.step(before, (action,), state, False, False)
            totals += live.advance(step)
            readings.add(step)
    assert readings.replay(replayed) == pytest.approx(totals)
    assert replayed.probs() == pytest.approx(live.probs())


def test_smc_says_when_it_stops_keeping_history(monkeypatch):
    monkeypatch.setattr(history, "MAX_EVENTS", 10)
    watcher = ta.watch("pennies", "smc(particles=32)", sensor={"noise": 0.1})
    for move in range(15):
        watcher.step((move % 2, 0))
    assert "no longer redrawn" in watcher.estimate().notes[-1]


@pytest.mark.parametrize("sensor", ["public", "states", {"dropout": 1e-9}])
@pytest.mark.parametrize(
    "observer", ["exact", "exact(hindsight=True)", "smc(particles=16)", "auto"]
)
def test_a_move_that_no_mind_would_make_is_reported_and_survived(observer, sensor):
    game, prior = ta.make("goals", map="S..A.B"), ta.Prior(policy="optimal", goal="any")
    watcher = ta.watch(game, observer, prior=prior, sensor=sensor)
    for move in ("stay", "right", "right", "right", "right"):
        watcher.step(move)
    assert "1 of the moves fitted none" in watcher.estimate().notes[0]
    assert watcher.estimate().goal.probs.argmax() == 1


@pytest.mark.parametrize("reading", [(0, 5), (0, 1)], ids=["a jump", "a wall"])
@pytest.mark.parametrize(
    "name", ["exact", "exact(hindsight=True)", "smc(particles=16)", "maxcausal", "auto"]
)
def test_a_reading_that_the_rules_forbid_is_reported_and_survived(name, reading):
    game = ta.make("terrain", map="@#...*\n......", slip=0)
    prior = ta.Prior(policy="soft", desire={"flowers": ta.Choice([-1, 1])})
    observer, eyes = ta.make_observer(name), Sensor(Dynamics(game), 0)
    rng, lens = np.random.default_rng(0), ta.Lens(dropout=0.1)
    observer.start(ta.Briefing(game, "player_0", prior, rng, False, lens=lens))
    observer.begin(game)
    views = [eyes.view((0, 0)), ta.View(game, reading, np.ones(5, bool)), *[eyes.view((0, 5))] * 6]
    for before, after in pairwise(views):
        assert sum(observer.predict(before)) == pytest.approx(1)
        observer.observe(ta.Step(before, after, (0,), 0))
    assert observer.estimate().notes[0].startswith("1 of the")
    assert observer.estimate().desire.mean[0] > 0


def test_a_game_too_large_for_tables_survives_a_jump():
    game, prior = Tug(), ta.Prior(policy="random")
    game.sizes, game.refusal = (3,), "it is too large"
    observer, legal = ta.make_observer("exact"), np.ones(2, bool)
    observer.start(ta.Briefing(game, "player_0", prior, np.random.default_rng(0), False))
    observer.begin(game)
    before, after = (ta.View(game, (state,), legal) for state in (0, 2))
    observer.predict(before)
    observer.observe(ta.Step(before, after, (ta.HIDDEN,) * 2, 0))
    assert observer.predict(after) == pytest.approx([0.5, 0.5])
    assert observer.estimate().notes[0].startswith("1 of the")


@pytest.mark.parametrize("sensor", [*SENSORS, {"blind": [[0, 0, 2, 5]]}])
def test_auto_infers_a_desire_under_every_sensor(sensor):
    game, seats = {"name": "terrain", "size": 6}, {"player_0": {"desire": {"flowers": 1.5}}}
    scenario = toys.scenario(game=game, episodes=8, steps=12, sensor=sensor, seats=seats)
    estimate = ta.run(scenario).frames[-1].reports[0].estimate
    assert "trust in maxcausal" in estimate["diagnostics"]
    assert np.argmax(estimate["desire"]["mean"]) == 0


def test_a_mind_plans_on_its_own_map_and_walks_on_the_real_one():
    real = ta.make("goals", map="....\n....\nS..A")
    believed = ta.make("goals", map="#...\n...#\nS#.A")
    prior = ta.Prior(policy="optimal", goal="A", game=believed)
    for sensor in ("public", {"dropout": 1e-9}):
        watcher = ta.watch(real, "exact", prior=prior, sensor=sensor)
        assert watcher.predict().tolist() == [0, 1, 0, 0, 0]
        watcher.step("up")
        assert watcher.predict().tolist() == [0, 0, 0, 0, 1]
        watcher.step("up")  # into what it took for a wall
        assert watcher.predict() == pytest.approx([1 / 3, 0, 1 / 3, 0, 1 / 3])


def test_a_version_keeps_the_layout_and_is_not_the_observers_copy():
    priors = {"player_0": {"game": {"choice": [{"slip": 0.3}]}}}
    scenario = toys.scenario(game="terrain", priors=priors)
    (seat,) = scenario.seating(game := scenario.make_game(7), 7)
    public, own = (prior.support()[0][0].game for prior in (seat.published, seat.drawn))
    assert public is not own
    assert public.grid.tiles == own.grid.tiles == game.grid.tiles


def test_others_nest():
    inner = {"policy": "soft", "others": [{"level": {"choice": [0, 1]}}, {"policy": "random"}]}
    scenario = toys.scenario(game="pennies", priors={"player_0": {"others": inner}})
    (mind,), _ = scenario.seating(scenario.make_game(0))[0].published.support()
    assert mind.others.support()[0][0].others.support()[1].tolist() == [0.25, 0.25, 0.5]


@pytest.mark.parametrize(
    ("game", "fields", "message"),
    [
        ("terrain", {"game": {"slop": 0.3}}, "Did you mean 'slip'"),
        ("terrain", {"game": {"size": 5}}, "the real one's states"),
        ("terrain", {"game": {"slip": {"choice": [0, 1]}}}, "a choice of such tables"),
        ("terrain", {"others": {}}, "no others"),
        ("pennies", {"others": "soft"}, "a prior's table"),
        ("pennies", {"others": {"rationalty": 1}}, "others: unknown field"),
    ],
)
def test_bad_minds_are_named(game, fields, message):
    with pytest.raises(ValueError, match=message):
        ta.Match(toys.scenario(game=game, priors={"player_0": fields}))


def test_a_tracker_with_too_little_room_says_so_and_stays_close():
    game, lens = ta.make("terrain", size=6), ta.Lens(noise=0.1)
    rng, dynamics = np.random.default_rng(0), Dynamics(game)
    crowd = Crowd(game, 0, game.prior(0).on(game, 0).sample(rng, 3), ta.make_policy)
    trackers = Forward(crowd, lens), Branching(crowd, lens, limit=12)
    eyes = spectator(dynamics, 0, lens, rng)
    eyes.begin(state := dynamics.start(rng))
    for tracker in trackers:
        tracker.begin(eyes.view(state))
    for action in rng.integers(5, size=15).tolist():
        before, state = state, dynamics.lottery(state, (action,)).draw(rng).state
        step = eyes.step(before, (action,), state, False, False)
        exact, cramped = (tracker.advance(step) for tracker in trackers)
        assert cramped - cramped[0] == pytest.approx(exact - exact[0], abs=0.02)
    assert "only the 12 likeliest" in trackers[1].caveat
