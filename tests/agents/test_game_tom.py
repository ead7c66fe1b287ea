from itertools import pairwise

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from tomarena.agents.game_tom import GameToM

import tomarena as ta
from benchmarks import hunting
from benchmarks.game_tom import coverage, duel, scenario
from tests import toys
from tests.planning.test_levels import Tangle
from tomarena.inference.levels.logits import Logits
from tomarena.model.dynamics import Dynamics
from tomarena.model.sensor import Sensor

LINE = {"name": "line_hunt", "rounds": 32}
SEATED = {"observer": "game_tom"}
ABOVE = {"observer": "game_tom(reply='above')"}
ADAPTIVE = "tomarena.agents.levels:Adaptive"


def final(record, observer=0):
    return record.frames[-1].reports[observer].estimate


def named(record, observer=0):
    return np.argmax(final(record, observer)["level"]["probs"])


def earned(record, player=0):
    return np.mean([frame.payoffs[player] for frame in record.frames if frame.payoffs])


def test_it_follows_the_papers_update_and_plays_one_level_above():
    match = ta.Match(scenario(LINE, ABOVE, {"level": 2}, episodes=3), seed=1)
    policies, scores = hunting.ladders(match.game, 4), np.zeros(4)
    for before, frame in pairwise(match):
        if frame.actions is None:
            continue
        (state,), turn = match.game.tables.index([before.state]), before.state[-1]
        level = before.reports[0].estimate["diagnostics"]["own level"]
        assert level == (scores.argmax() + 2 if scores.any() else 1)
        if turn:
            scores = 0.95 * scores + np.log(policies[1, 1:5, state, frame.actions[1]])
        probs = frame.reports[0].estimate["level"]["probs"]
        assert probs == pytest.approx([0, *softmax(scores)])
    assert scores.any()


@pytest.mark.parametrize("level", [1, 3])
def test_its_own_policy_is_the_next_rung(level):
    game, observer = ta.make("line_hunt"), GameToM([level], reply="above")
    rng = np.random.default_rng(0)
    observer.start(ta.Briefing(game, "player_1", game.prior(1), rng, seat="player_0"))
    sensor = Sensor(Dynamics(game), 1, 0)
    observer.observe(sensor.step((7, 7, 1), (1, 2), (7, 8, 0), False, False))
    table = np.array([observer.planner.probs(state) for state in range(game.tables.n_states)])
    assert table == pytest.approx(hunting.ladders(game, 4)[0, level + 1])
    moves = [observer.act(sensor.view((7, 7, 0))) for _ in range(2000)]
    assert np.bincount(moves) / 2000 == pytest.approx(
        table[game.tables.index([(7, 7, 0)])[0]], abs=0.04
    )
    assert observer.policy() == pytest.approx(hunting.ladders(game, 4)[1, level])


def test_both_seats_can_model_each_other():
    seats = [{"observer": f"game_tom({[*range(1, top + 1)]}, reply='above')"} for top in (4, 3)]
    record = ta.run(scenario(LINE, *seats, episodes=2))
    levels = np.array(
        [[r.estimate["diagnostics"]["own level"] for r in f.reports] for f in record.frames]
    )
    assert levels[0].tolist() == [1, 1] and levels.max(0).tolist() == [5, 4]


def test_without_forgetting_it_is_exact_about_level_and_desire():
    record = ta.run("line_hunt", ["exact"], seed=4)
    ours, exact = final(record, 0), final(record, 1)
    assert ours["level"]["probs"] == pytest.approx(exact["level"]["probs"])
    assert ours["desire"]["mean"] == pytest.approx(exact["desire"]["mean"])
    truth = record.header.truths[1]
    assert named(record) == truth["level"] and "notes" not in ours
    assert ours["desire"]["mean"] == pytest.approx(truth["desire"], abs=0.05)


def test_it_says_when_level_and_desire_cannot_be_separated():
    # To expect cooperation more is the same as to value it more.
    game = ta.make("matrix", payoffs=[[4, 0], [0, 0]])
    deep = ta.Mind(level=2)
    (partner,) = softmax([[2, 0]], 1)
    shallow = ta.Mind(level=1, desire={"payoff": 2 * partner[0]})
    watcher = ta.watch(game, "game_tom(model='planners')", prior=ta.Prior.mixture([deep, shallow]))
    for _ in range(50):
        watcher.step((0, 0))
    estimate = watcher.estimate()
    assert estimate.level.probs == pytest.approx([0, 0.5, 0.5], abs=1e-3)
    (note,) = estimate.notes
    assert "level from desire: level 1 with payoff at 1.8" in note and "no move can" in note


def test_it_says_when_values_never_settle():
    prior = ta.Prior(level=2, rationality=3)
    assert "never settled" in ta.watch("line_hunt", "game_tom", prior=prior).estimate().notes[0]


@pytest.mark.parametrize("truth", ["level_k", ADAPTIVE])
def test_replaying_candidates_tells_an_inferring_player_from_a_fixed_one(truth):
    priors = {
        "player_0": {"policy": {"choice": ["level_k", ADAPTIVE]}, "level": {"choice": [3, 4]}}
    }
    seats = {"policy": truth, "level": 4}, {"level": 1}
    match = scenario(LINE, *seats, episodes=8, priors=priors, watch="player_0")
    assert final(ta.run(match, "exact"))["diagnostics"][truth] > 0.99


def test_the_adaptive_actor_takes_the_seated_observers_levels():
    record = ta.run(scenario(LINE, ABOVE, {"level": 2}, watch="player_0"), seed=2)
    game = ta.make("line_hunt")
    policies = hunting.ladders(game, 5)[0]
    watcher = ta.watch(game, "exact", prior=ta.Prior(policy=ADAPTIVE, level=4))
    watcher.reset(record.frames[0].state)
    for before, frame in pairwise(record.frames):
        level = int(before.reports[0].estimate["diagnostics"]["own level"])
        (state,) = game.tables.index([before.state])
        assert watcher.predict() == pytest.approx(policies[level, state])
        watcher.step(frame.actions)


def test_alone_a_player_has_a_goal_and_no_depth():
    record = ta.run("goals", ["game_tom(levels=[1], forgetting=1)", "exact", "game_tom"])
    assert final(record)["goal"]["probs"] == pytest.approx(
        final(record, 1)["goal"]["probs"], abs=1e-3
    )
    assert named(record, 2) == 1 and "nobody else" in final(record, 2)["notes"][0]


@pytest.mark.parametrize("level", [0, 1, 2])
def test_it_reads_and_plays_a_game_of_three(level):
    seats = {
        "player_0": {"observer": "game_tom(2, forgetting=1)", "watches": "player_2"},
        "player_1": {"policy": "random"},
        "player_2": {"level": level},
    }
    priors = {"player_2": {"policy": "level_k", "rationality": 4}}
    game = f"{Tangle.__module__}:Tangle"
    record = ta.run(toys.scenario(game=game, seats=seats, priors=priors, steps=600), [])
    assert named(record) == level
    seats["player_0"] = {"policy": "random"}
    aimless = ta.run(toys.scenario(game=game, seats=seats, priors=priors, steps=600), [])
    assert earned(record) > earned(aimless)


@pytest.mark.parametrize("level", [0, 1, 2])
@pytest.mark.parametrize("game", ["pennies", "rps"])
def test_it_names_and_beats_a_learner(game, level):
    partner = {"policy": "learner(0.7)", "level": level, "rationality": 2.5}
    record = ta.run(scenario(game, SEATED, partner, steps=200))
    assert named(record) == level and earned(record) > 0.15


def test_smc_infers_a_learners_level():
    prior = {
        "policy": "learner",
        "level": {"choice": [0, 1, 2]},
        "rationality": {"uniform": [1, 4]},
    }
    seats = {"policy": "random"}, {"level": 1}
    match = scenario("pennies", *seats, steps=80, priors={"player_1": prior}, watch="player_1")
    assert named(ta.run(match, "smc(32, 1)")) == 1


def test_it_finds_a_learners_taste_with_its_level():
    partner = {"policy": "learner", "level": 1, "rationality": 1}
    partner["desire"] = {"payoff": 1, "play tails": 1.5}
    match = scenario("pennies", {"policy": "random"}, partner, steps=3500, watch="player_1")
    record = ta.run(match, "game_tom(forgetting=1)")
    early, desire = record.frames[20].reports[0].estimate, final(record)["desire"]
    assert "do not separate" in early["notes"][0]
    assert named(record) == 1 and desire["mean"][0] == pytest.approx(1, abs=0.2)
    assert desire["low"][-1] < 1.5 < desire["high"][-1] < desire["low"][-1] + 0.5


@pytest.mark.parametrize("seat", [0, 1])
def test_in_pennies_a_spectator_who_best_responds_plays_as_the_seated_observer_does(seat):
    seats = [{"policy": "learner", "level": 1}] * 2
    seats[seat] = SEATED
    record, watcher = ta.run(scenario("pennies", *seats)), ta.watch("pennies", "game_tom", 1 - seat)
    for frame in record.frames[1:]:
        heads = watcher.predict()[0]
        assert heads == pytest.approx(0.5) or frame.actions[seat] == (heads < 0.5) ^ seat
        watcher.step(frame.actions)


def test_it_says_when_no_one_level_fits():
    partner = {"policy": "learner", "level": 0}
    match = scenario("pennies", {"policy": "random"}, partner, steps=200, watch="player_1")
    assert "No one level fits" in final(ta.run(match, "game_tom([1])"))["notes"][0]


@pytest.mark.parametrize(
    ("reply", "forgetting", "name"),
    [("best", 0.95, "line_hunt"), ("above", 0.75, "line_hunt"), ("above", 1, "maze_hunt")],
)
def test_the_benchmarks_quick_hunter_is_the_observer(reply, forgetting, name):
    """They agree after every move, over several episodes and a change of the partner's level."""
    game = ta.make(name, rounds=32)
    table = hunting.fixed_earnings(32) if reply == "best" else None
    runs = hunting.Runs(game, hunting.ladders(game, 5), hunting.FOUR, forgetting, 1, 3, table)
    observer = f"game_tom([1, 2, 3, 4], {forgetting}, reply='{reply}')"
    watcher = ta.watch(game, observer, actor=1, seat=0)
    watcher.reset(tuple(runs.simulator.states[0]))
    for partner in (4, 1):
        for moves, ended in runs.turns(None, partner, 48):
            if ended[0]:  # the simulator has begun again, so any successor will do
                watcher.step(moves[0])
                watcher.reset(tuple(runs.simulator.states[0]))
            else:
                watcher.step(moves[0], tuple(runs.simulator.states[0]))
            estimate = watcher.estimate()
            assert estimate.level.probs[1:] == pytest.approx(softmax(runs.scores[0][0]))
            assert estimate.diagnostics["own level"] == runs.adapted(0)[0]
    assert runs.episodes[0] >= 3


@pytest.mark.parametrize("rounds", [32, 128])
def test_the_adaptive_hunter_earns_about_what_the_best_fixed_level_does(rounds):
    fixed = hunting.fixed_earnings(rounds)
    assert hunting.adaptive_earnings(rounds, fixed, 100).mean() > 0.97 * fixed.mean(1).max()


def test_the_second_hunter_picks_its_level_too():
    watcher = ta.watch(ta.make("line_hunt", rounds=32), "game_tom([4])", actor=0, seat=1)
    assert watcher.estimate().diagnostics["own level"] == 2


def test_it_beats_tomsups_agents():
    pytest.importorskip("tomsup")
    paid = np.array([[duel(level, seed % 2, seed) for seed in range(8)] for level in range(3)])
    assert paid[0].mean() > 0.1 and paid.mean() > 0.05  # chance is 0 +/- 0.015


def against_tit_for_tat(trials=200, **options):
    watcher = ta.watch("prisoners_dilemma", "game_tom", actor=1, seat=0, **options)
    moves = [0]
    for move in np.random.default_rng(0).integers(2, size=trials).tolist():
        watcher.step((move, moves[-1]))
        moves.append(move)
    for _ in range(50):
        watcher.step((move := watcher.act(), moves[-1]))
        moves.append(move)
    return watcher, moves[-50:]


@pytest.mark.parametrize("responder", [None, "best_response", "probe"])
def test_it_cooperates_with_tit_for_tat(responder):
    watcher, moves = against_tit_for_tat(responder=responder)
    assert np.mean(moves) <= 0.02
    last = watcher.game.tables.states[:4, 0]
    assert (watcher.observer.policy()[range(4), last] > 0.9).all()


def test_probe_finds_tit_for_tat_out_unaided():
    assert np.mean(against_tit_for_tat(0, responder="probe")[1][-20:]) < 0.3


def test_it_defects_against_tit_for_tat_if_impatient():
    assert all(against_tit_for_tat(mind=ta.Mind(discount=0.1))[1])


def test_its_hypotheses_disagree_where_it_has_not_looked():
    watcher = ta.watch("prisoners_dilemma", "game_tom", actor=1)
    for _ in range(100):
        watcher.step((1, 1))
    chances, policies = watcher.observer.hypotheses()
    spread = policies[..., 0].std(0)
    assert spread.max() > 0.1 > 0.03 > spread[3]
    assert chances @ policies[..., 0] == pytest.approx(watcher.observer.policy()[:, 0], abs=0.1)


def test_asking_about_other_states_changes_no_later_prediction():
    asked, plain = (ta.watch("rps", "game_tom") for _ in range(2))
    for joint in np.random.default_rng(0).integers(3, size=(20, 2)):
        assert asked.predict() == pytest.approx(plain.predict())
        asked.observer.policy(), asked.observer.hypotheses()
        asked.step(joint), plain.step(joint)


@pytest.mark.parametrize("game", ["line_hunt", "pennies"])
def test_no_interval_rests_on_a_few_draws(game):
    prior = ta.Prior(desire=ta.Uniform(0, 0.5), rationality=ta.Uniform(0.5, 1), level=1)
    estimate = ta.watch(game, "game_tom", prior=prior).estimate()
    assert estimate.desire is estimate.rationality is None and "draws" in estimate.notes[-1]


@pytest.mark.parametrize("rationality", [None, 2])
def test_intervals_cover_a_learners_desire(rationality):
    covered = coverage(rationality, games=15)
    assert covered.mean() > 0.8 and covered[:, 0].mean() > 0.7


def test_minds_that_could_gain_for_ever_are_left_out():
    moves, features = np.eye(3)[[[0, 1], [0, 2], [2, 2]]], np.array([[1.0, 0], [1, 1], [0, 0]])
    mdp = ta.MDP(moves, features, discount=1, terminal=np.array([False, False, True]))
    estimate = ta.watch(mdp, "game_tom").estimate()
    assert estimate.level.probs == pytest.approx([0.5, 0.5]) and estimate.desire is None
    assert "unbounded" in estimate.notes[1]
    prior = ta.Prior(desire=ta.Choice([[1, 0], [-1, 0]]), level=1)
    assert ta.watch(mdp, "game_tom", prior=prior).estimate().desire.mean.tolist() == [-1, 0]
    with pytest.raises(ValueError, match="unbounded"):
        ta.watch(mdp, "game_tom", prior=ta.Prior(desire=[1, 0], level=1))


def test_the_kalman_filter_agrees_with_logistic_regression():
    rng, weights = np.random.default_rng(0), np.array([1.0, -0.5])
    prior = np.zeros((1, 2)), 4 * np.eye(2)[None]
    models = Logits(np.zeros(1, int), np.ones(1), *prior, np.zeros(1), 3)
    features = rng.normal(size=(400, 1, 3, 2))
    moves = [rng.choice(3, p=softmax(offer @ weights)) for (offer,) in features]
    for offer, move in zip(features, moves, strict=True):
        models.forecast(offer, np.ones(3, bool))
        models.revise(offer, move, 1.0)

    def loss(w):
        return w @ w / 8 - log_softmax(features[:, 0] @ w, 1)[range(400), moves].sum()

    batch = minimize(loss, weights)
    assert models.means[0] == pytest.approx(batch.x, abs=0.05)
    assert models.covs[0].diagonal() == pytest.approx(batch.hess_inv.diagonal(), rel=0.25)


class Throng(ta.Game):
    features = ("gain",)

    def __init__(self, players=2, states=1):
        self.actions, self.sizes = [("a", "b")] * players, (states,)

    def start(self):
        return [[0]], [1]

    def successors(self, states, actions):
        assert len(states) == 1, "a refusal must come before any tables are built"
        return states[:, None], np.ones((1, 1))

    def measure(self, states, actions, after, player):
        return np.zeros((len(states), 1))


@pytest.mark.parametrize(
    ("game", "observer", "message"),
    [
        (Throng(players=40), "game_tom", "too large to enumerate"),
        (Throng(states=10**9), "game_tom", "too large to enumerate"),
        (Throng(players=18), "game_tom", "fewer players"),
        (Throng(states=2 * 10**6), "game_tom(32)", "fewer levels"),
        (toys.Cards(), "game_tom", "the whole state"),
        ("line_hunt", "game_tom(model='learners')", "a repeated game"),
        ("pennies", "game_tom(model='learner')", "Did you mean 'learners'"),
        ("pennies", "game_tom(reply='abov')", "Did you mean 'above'"),
        ("pennies", "game_tom(levels=[])", "at least one level"),
        ("pennies", "game_tom(levels=99)", "from 0 to 32"),
        ("pennies", "game_tom(forgetting=2)", "forgetting"),
    ],
)
def test_what_does_not_suit_it_is_refused(game, observer, message, monkeypatch):
    monkeypatch.setattr("tomarena.arena.lookout.suited_observers", lambda briefing: [])
    with pytest.raises(ValueError, match=message):
        ta.watch(game, observer)
