from itertools import product

import numpy as np
import pytest
from tomarena.envs.matrix import Matrix

import tomarena as ta
from tests.toys import Cards, Frequency, scenario
from tomarena.planning.response import credited_desire, joint_values, own_values, regularised

RESPONDERS = ["best_response", "help", "hinder", "probe", "pikl"]
ROCK, PAPER, SCISSORS = range(3)


class Sure(ta.Observer):
    def __init__(self, probs, desire=None):
        self.probs, self.desire = probs, desire

    def predict(self, view):
        return self.probs

    def estimate(self):
        return ta.Estimate(desire=self.desire)


class Untabled(Matrix):
    refusal = "it is too large"


def seated(game, observer, **options):
    return ta.watch(game, observer, actor=1, seat=0, **options)


def moves(record, player):
    return np.array([frame.actions[player] for frame in record.frames if frame.actions])


@pytest.mark.parametrize(("responder", "reply"), [(None, PAPER), ("hinder", PAPER), ("help", 2)])
@pytest.mark.parametrize("kind", [Matrix, Untabled])
def test_a_predicted_throw_is_answered_with_or_without_tables(kind, responder, reply):
    game = kind([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    assert seated(game, Sure([0.6, 0.2, 0.2]), responder=responder).act() == reply


def test_own_act_is_used_unless_a_responder_is_named():
    class Stubborn(Sure):
        def act(self, view):
            return "scissors"

    assert seated("rps", Stubborn([1.0, 0, 0])).act() == SCISSORS
    assert seated("rps", Stubborn([1.0, 0, 0]), responder="best_response").act() == PAPER


def test_it_plays_for_its_own_mind_and_helps_the_estimated_desire():
    loser = ta.Mind(desire={"payoff": -1})
    assert seated("rps", Sure([1.0, 0, 0]), mind=loser).act() == SCISSORS
    wants_to_lose = ta.make("rps").weights({"payoff": -1})
    assert seated("rps", Sure([1.0, 0, 0], wants_to_lose), responder="help").act() == PAPER


@pytest.mark.parametrize(
    "observer",
    [
        *("auto", "maxcausal", "multi_maxent", "game_tom", "smc(64)", "frequency", "markov"),
        *("uniform", "mwal", "lpal", "projection", "max_margin"),
    ],
)
@pytest.mark.parametrize(("responder", "move"), [("help", 0), ("hinder", 1)])
def test_a_cooperator_is_helped_or_hindered_whoever_observes(observer, responder, move):
    watcher = seated("prisoners_dilemma", observer, responder=responder)
    for _ in range(30):
        assert watcher.act() == move
        watcher.step([move, 0])


def test_only_clear_evidence_overrules_the_payoff():
    def credited(mean, payoff=(1.0, 0, 0)):
        estimate = ta.Estimate(desire=ta.Gaussian(mean, np.eye(3) / 4))
        return credited_desire(estimate, np.array(payoff)).tolist()

    assert credited([-0.2, 1, 2]) == [0.5, 0, 2]
    assert credited([-2, 1, 0]) == [-2, 0, 0]
    assert credited([3, 1, 0]) == [3, 0, 0]
    assert credited([-0.2, 1, 2], payoff=(0.0, 0, 0)) == [-0.2, 1, 2]


@pytest.mark.parametrize(("discount", "move"), [(0.9, 0), (0.68, 0), (0.2, 1)])
def test_it_cooperates_with_tit_for_tat_only_if_patient(discount, move):
    """Cooperating for ever beats alternating from a discount of 2/3."""
    prior, mind = ta.Prior(policy="copycat"), ta.Mind(discount=discount)
    watcher, last = seated("prisoners_dilemma", "exact", prior=prior, mind=mind), 0
    for _ in range(4):
        assert watcher.act() == move
        watcher.step([move, last])
        last = move


@pytest.mark.parametrize("observer", ["markov", "auto"])
def test_probing_discovers_that_it_pays_to_cooperate_with_tit_for_tat(observer):
    prober = {"observer": observer, "responder": "probe"}
    seats = {"player_0": prober, "player_1": {"policy": "copycat(noise=0.1)"}}
    record = ta.run(scenario(game="prisoners_dilemma", steps=100, seats=seats), [])
    assert moves(record, 0)[50:].mean() < 0.4  # taking turns to defect would give 0.5


class Offer(ta.ScalarGame):
    """player_0 takes 1 or passes; player_1 then gives it 0 or 3."""

    actions = (("wait", "take", "pass"), ("wait", "keep", "give"))
    features, sizes, payoff = ("money",), (3,), {"money": 1}

    def initial(self):
        return {(0,): 1}

    def moves(self, state, player):
        return [1, 2] if state[0] == player else [0]

    def transition(self, state, actions):
        return {(1 if actions[0] == 2 else 2,): 1}

    def gains(self, state, actions, after, player):
        return [(actions[0] == 1) + 3 * (actions[1] == 2)]

    def over(self, state):
        return state == (2,)


def test_predictions_made_while_it_waits_inform_its_plan():
    watcher = seated(Offer(), Frequency())
    assert watcher.act() == 2
    for _ in range(12):
        watcher.reset()
        watcher.step(["pass", "wait"])
        watcher.step(["wait", "keep"])
    watcher.reset()
    assert watcher.act() == 1


@pytest.mark.parametrize(("card", "move", "guess"), [(1, "raise", 2), (1, "check", 1)])
def test_it_reasons_about_a_hidden_state_without_seeing_it(card, move, guess):
    watcher = ta.watch(Cards(), "uniform", actor=0, seat=1)
    watcher.reset((card, 0))
    watcher.step([move, "wait"])
    assert watcher.act() == guess


def test_a_third_players_habits_are_learned():
    payoffs = np.zeros((2, 2, 2, 3))
    payoffs[0, :, 0, 0], payoffs[1, :, 1, 0] = 1, 2  # player_0 gains by matching player_2
    watcher = seated(Matrix(payoffs), "uniform")
    assert watcher.act() == 1
    for _ in range(10):
        watcher.step([0, 0, 0])
    assert watcher.act() == 0


def test_values_match_the_best_of_all_deterministic_policies():
    rng = np.random.default_rng(0)
    tables = Matrix(rng.normal(size=(2, 3, 2))).tables
    policies = [rng.dirichlet(np.ones(n), tables.n_states) for n in (2, 3)]
    reward = rng.normal(size=(tables.n_states, 6))
    leads = tables.transitions.toarray().reshape(tables.n_states, 6, -1)

    def worth(choices):
        joint = (np.eye(2)[list(choices)][:, :, None] * policies[1][:, None]).reshape(-1, 6)
        chain = np.einsum("sj,sjt->st", joint, leads)
        return np.linalg.solve(np.eye(len(chain)) - 0.7 * chain, (joint * reward).sum(1))

    best = np.max([worth(c) for c in product(range(2), repeat=tables.n_states)], 0)
    found = own_values(joint_values(tables, 0, policies, reward, 0.7), policies, 0)
    np.testing.assert_allclose(found.max(1), best, atol=1e-6)


def test_probing_pays_to_tell_two_strategies_apart_and_then_stops():
    """Both cooperate until crossed, and crossing costs something."""
    prior = ta.Prior(policy=ta.Choice(["copycat", "cycle([0])"]))
    game = Matrix([[3, 0], [2, 1]])
    assert seated(game, "exact", prior=prior).act() == 0
    watcher = seated(game, "exact", prior=prior, responder="probe")
    assert watcher.act() == 1
    watcher.step([1, 0])
    watcher.step([watcher.act(), 0])
    assert watcher.estimate().diagnostics["cycle([0])"] == 1
    assert watcher.act() == 0


def test_pikl_gives_the_known_policy():
    known = regularised(np.array([0.0, 1.0]), np.array([0.9, 0.1]), 1)
    np.testing.assert_allclose(known, [0.768, 0.232], atol=5e-4)
    game = Matrix([[0, 0], [1, 1]])
    watcher = seated(game, "uniform", responder="pikl(anchor=[0.9, 0.1])")
    assert np.mean([watcher.act() for _ in range(1000)]) == pytest.approx(0.232, abs=0.04)


def test_pikl_imitates_the_actor_when_the_penalty_is_high():
    watcher = seated("rps", Sure([0, 0, 1.0]), responder="pikl(penalty=100)")
    watcher.step([ROCK, SCISSORS])
    assert {watcher.act() for _ in range(10)} == {SCISSORS}


@pytest.mark.parametrize("observer", ["uniform", "frequency", "markov(states=True)", "exact"])
def test_an_observers_policy_agrees_with_its_prediction(observer):
    prior = ta.Prior(policy=ta.Choice(["copycat(noise=0.4)", "boltzmann", "random"]))
    watcher, rng = seated("rps", observer, prior=prior), np.random.default_rng(0)
    for joint in rng.integers(3, size=(30, 2)):
        watcher.step(joint)
    prediction, here = watcher.predict(), watcher.game.tables.index([joint])[0]
    np.testing.assert_allclose(watcher.observer.policy()[here], prediction)


@pytest.mark.parametrize("responder", RESPONDERS)
@pytest.mark.parametrize("observer", ["auto", "smc(particles=16)", "tests.toys:Frequency"])
def test_every_responder_plays_for_any_observer_and_repeats(responder, observer):
    seats = {"player_0": {"observer": observer, "responder": responder}}
    short = scenario(game="rps", steps=6, seats=seats)
    assert ta.run(short, []).frames == ta.run(short, []).frames


def test_mistakes_are_named():
    class Short(ta.Responder):
        def respond(self, view, reading):
            return [1.0]

    class Misshapen(Frequency):
        def policy(self):
            return np.ones((2, 3))

    for cause, call in {
        "only a seated observer": lambda: ta.watch("rps", "uniform").act(),
        "needs a seat": lambda: ta.watch("rps", responder="help"),
        "seat of its actor": lambda: ta.watch("rps", seat=0),
        "Did you mean 'hinder'": lambda: seated("rps", "uniform", responder="hindr"),
        "must be a ta.Mind": lambda: seated("rps", "uniform", mind={}),
        "anchor must have shape": lambda: seated("rps", "uniform", responder="pikl(anchor=[1])"),
        "the response must have shape": lambda: seated("rps", "uniform", responder=Short).act(),
        "Misshapen, in policy": lambda: seated("rps", Misshapen).act(),
    }.items():
        with pytest.raises(ValueError, match=cause):
            call()
