import numpy as np
import pytest
from scipy.special import rel_entr

import tomarena as ta
from benchmarks.multi_maxent import accounts
from tests import toys
from tests.multiplayer import DESIRES, Coupled, OneShot, equilibrium_play, rounds, sample, symmetric
from tomarena.arena.episodes import read_episodes
from tomarena.inference.multiagent import ice
from tomarena.inference.multiagent.choices import score
from tomarena.inference.multiagent.full import likelihood
from tomarena.inference.multiagent.future import Future
from tomarena.inference.multiagent.pseudolikelihood import Pseudolikelihood
from tomarena.inference.multiagent.two_step import Stage
from tomarena.planning.equilibrium import NoEquilibrium, equilibrium
from tomarena.planning.redrawing import redrawn

METHODS = ["multi_maxent", "multi_maxent_full", "pseudolikelihood", "maxent_ice", "inverse_game"]
CHICKEN = symmetric([[6, 2], [7, 0]])
# The features are u(D, C) - u(C, C) and u(C, D) - u(D, D).
UNKNOWN = symmetric([[[0, 0], [0, 1]], [[1, 0], [0, 0]]])


def flat(d):
    return ta.Gaussian(np.zeros(d), 1e10 * np.eye(d))


def means(estimates):
    return np.array([estimate.desire.mean for estimate in estimates.values()])


def stds(estimates):
    return np.array([estimate.desire.std for estimate in estimates.values()])


def test_the_reference_likelihood_and_gradient():
    tables, counts = Coupled().tables, [np.array([[0, 1.0], [0, 1]])] * 2
    found = likelihood(equilibrium(tables, DESIRES), counts)
    assert found.height == pytest.approx(-3.428487, abs=1e-6)
    assert found.gradient == pytest.approx([0.452112, 1.396030, 0.899064, 1.909805], abs=1e-6)


def test_the_gradient_matches_finite_differences_with_three_players():
    tables, rng = ta.make("public_goods(players=3, amounts=20)").tables, np.random.default_rng(0)
    desires, way = 0.1 * rng.normal(size=(2, 3, 4))
    counts = [rng.poisson(1, legal.shape) * 1.0 for legal in tables.legal]
    low, here, high = (
        likelihood(equilibrium(tables, desires + step * way), counts) for step in (-1e-4, 0, 1e-4)
    )
    assert here.gradient @ way.ravel() == pytest.approx((high.height - low.height) / 2e-4, 1e-5)


@pytest.mark.parametrize("game", [Coupled, "commons(capacity=1)"])
def test_two_steps_return_the_desires_behind_exact_policies(game):
    game = ta.make(game)
    shape = len(game.players), len(game.features)
    desires = DESIRES if shape == (2, 2) else np.random.default_rng(0).normal(size=shape)
    policies = equilibrium(game.tables, desires).policies
    stage = Stage(Future(game.tables), policies)
    for choices, policy, desire in zip(stage.choices, policies, desires, strict=True):
        assert choices.fit(policy, flat(shape[1])).mean == pytest.approx(desire, abs=1e-4)


def test_the_first_steps_effect_on_the_score_matches_finite_differences():
    tables, rng = ta.make("public_goods(players=3, amounts=10)").tables, np.random.default_rng(0)
    desires = 0.1 * rng.normal(size=(3, 4))
    policies, future = list(equilibrium(tables, desires).policies), Future(tables)
    counts, way = 7 * policies[0], rng.normal(size=policies[2].shape)
    way = policies[2] * (way - (way * policies[2]).sum(1, keepdims=True))

    def gradient(step):
        choices = Stage(future, [*policies[:2], policies[2] + step * way]).choices[0]
        return score(choices.policy(desires[0]), choices.slopes, counts).gradient

    slopes = Stage(future, policies).sensitivity(0, desires[0], counts)[2]
    expected = (gradient(-1e-5) - gradient(1e-5)) / 2e-5
    assert np.einsum("sa,sad->d", way, slopes) == pytest.approx(expected, rel=1e-5)


def test_error_bars_match_the_scatter_of_estimates_and_the_full_likelihoods():
    game = Coupled()
    played = [equilibrium_play(game, DESIRES, 1000, seed) for seed in range(50)]
    fits = [ta.fit("multi_maxent", game, episodes, prior=None) for episodes in played]
    errors = np.array([(means(fit) - DESIRES) / stds(fit) for fit in fits])
    assert abs(errors.mean(0)).max() < 0.45
    assert errors.std(0) == pytest.approx(np.ones((2, 2)), abs=0.25)
    full = ta.fit("multi_maxent_full", game, played[0], prior=None)
    assert means(full) == pytest.approx(means(fits[0]), abs=0.02)
    assert stds(full) == pytest.approx(stds(fits[0]), rel=0.2)


def test_in_commons_it_recovers_desires_that_ignoring_the_others_distorts():
    game = ta.make("commons(capacity=1)")
    truth = np.array([[4, 1, 0, -0.5, 1], [0, 4, 2, -1, -1], [3, 0, 3, 0, 0]])
    ((states, actions),) = episodes = equilibrium_play(game, truth, 4000, 0)
    ours = ta.fit("multi_maxent", game, episodes)
    assert (abs(means(ours) - truth) < 3.5 * stds(ours)).all() and stds(ours).mean() < 0.15
    rows = game.tables.index(states)
    alone = {p: ta.fit("maxcausal", game.tables.mdp(p), [(rows, actions[:, p])]) for p in range(3)}
    assert abs(means(alone) - truth).mean() > 2 * abs(means(ours) - truth).mean()


def test_the_full_likelihood_follows_the_equilibrium_that_was_played():
    hunt = symmetric([[4, 0], [3, 3]])
    estimates = ta.fit("multi_maxent_full", hunt, rounds([[984, 8], [8, 0]]), prior=None)
    assert means(estimates) == pytest.approx(5, abs=0.1)


def test_the_full_likelihood_raises_where_no_equilibrium_is_reached(monkeypatch):
    monkeypatch.setattr("tomarena.planning.equilibrium.NEWTON_STEPS", 0)
    with pytest.raises(ValueError, match="no logit equilibrium") as caught:
        ta.fit("multi_maxent_full", Coupled, [([0], [(0, 1)])])
    assert isinstance(caught.value, NoEquilibrium)


def test_the_pseudolikelihood_inverts_redrawing():
    match = symmetric(np.eye(2))
    episodes = sample(match, redrawn(match.tables, [[1], [1]]), 3000, 0)
    assert means(ta.fit("pseudolikelihood", match, episodes)) == pytest.approx(1, abs=0.1)
    # With a future, the reply of whoever redraws last is exact.
    tables = Coupled().tables
    joint = redrawn(tables, DESIRES)
    found = Pseudolikelihood(Future(tables), joint, joint, [flat(2)] * 2)
    assert found.fits[1].mean == pytest.approx(DESIRES[1], abs=1e-4)


def test_the_reference_inverse_correlated_equilibrium():
    estimate = ta.fit("maxent_ice", CHICKEN, rounds([[1, 1], [1, 0]]), "player_0", slack=0)
    assert estimate.joint[0] * 27 == pytest.approx(np.array([[7, 8], [8, 4]]), abs=1e-3)
    assert estimate.diagnostics["entropy"] == pytest.approx(1.353703, abs=1e-5)


def test_ice_has_no_more_regret_than_the_play_seen_under_any_desire():
    rng = np.random.default_rng(0)
    game, counts = OneShot(rng.normal(size=(3, 2, 2, 3, 2))), rng.poisson(3, (3, 2, 2))
    joint = ta.fit("maxent_ice", game, rounds(counts), "player_0", slack=0).joint
    tables, desires = game.tables, rng.normal(size=(2, 200))
    seen, ours = (
        (ice.regrets(tables, tables.features, np.stack([p.ravel(), 0 * p.ravel()])) @ desires).max(
            0
        )
        for p in (counts, joint[0])
    )
    assert (ours <= seen + 1e-4).all()


def test_ice_carries_over_to_another_game():
    swapped = symmetric([[0, 7], [2, 6]])  # chicken, with its moves the other way round
    episodes = rounds([[1, 1], [1, 0]])
    estimate = ta.fit("maxent_ice", CHICKEN, episodes, "player_0", slack=1e-6, target=swapped)
    assert estimate.joint[0] * 27 == pytest.approx(np.array([[4, 8], [8, 7]]), abs=0.01)
    with pytest.raises(ValueError, match="with the features f0"):
        ta.fit("maxent_ice", CHICKEN, episodes, target=UNKNOWN)


def test_the_reference_inverse_game():
    for estimate in ta.fit("inverse_game", UNKNOWN, rounds([[1, 1], [1, 0]])).values():
        assert estimate.desire.mean == pytest.approx([0.5, 1])
        assert estimate.diagnostics["margin"] == pytest.approx(1 / 6)
        assert (estimate.low.tolist(), estimate.high.tolist()) == ([0, 0], [1, 1])


def test_a_mixed_equilibrium_gives_a_ratio_and_no_sign():
    estimate = ta.fit("inverse_game", UNKNOWN, rounds([[4, 2], [2, 1]]), "player_0")
    assert estimate.diagnostics["margin"] == 0 and "no sign" in estimate.notes[0]
    assert [*estimate.low, *estimate.high] == pytest.approx([-0.5, -1, 0.5, 1])


def test_where_noise_empties_the_cone_the_payoff_is_fixed_and_regret_minimised():
    dilemma = symmetric([[3, 0], [5, 1]], payoff={"f0": 1})
    estimate = ta.fit("inverse_game", dilemma, rounds([[0, 1], [1, 8]]), "player_0")
    assert estimate.desire.mean == pytest.approx([1])
    assert estimate.diagnostics["regret"] == pytest.approx(0.1)


def test_ice_refuses_too_many_regrets(monkeypatch):
    monkeypatch.setattr("tomarena.inference.multiagent.regret.MAX_ENTRIES", 10)
    with pytest.raises(ta.TooLarge, match="16 regrets"):
        ta.fit("maxent_ice", CHICKEN, [])
    with pytest.raises(ta.Unsuited, match="a smaller game"):
        ta.watch(CHICKEN, "multi_maxent(form='maxent_ice')")


@pytest.mark.parametrize("method", [*METHODS, "maxcausal"])
@pytest.mark.parametrize("episodes", [[], [(None, [("3", "wait"), {"player_1": "reject"}])]])
def test_every_method_answers_for_every_player_with_little_or_no_evidence(method, episodes):
    estimates = ta.fit(method, "ultimatum", episodes)
    assert list(estimates) == ["player_0", "player_1"] and np.isfinite(means(estimates)).all()


def test_with_one_player_it_is_maximum_causal_entropy():
    episodes = [([0, 1, 0, 1, 2, 3], [1, 0, 1, 1, 1]), ([2, 1, 1, 2], [0, 0, 1])]
    single = ta.fit("maxcausal", toys.chain(), episodes)
    for method in METHODS[:2]:
        found = ta.fit(method, toys.chain(), episodes).desire
        assert found.mean == pytest.approx(single.desire.mean, abs=0.03)


def test_every_form_of_episodes_gives_the_same_fit():
    seats = {player: {"policy": "random"} for player in ("player_0", "player_1")}
    record = ta.run(toys.scenario(game="rps", steps=30, seats=seats), [])
    states, joints = [f.state for f in record.frames], [f.actions for f in record.frames[1:]]
    names = [[record.header.actions[0][a] for a in joint] for joint in joints]
    named = [{"player_1": b, "player_0": a} for a, b in names]
    forms = [record, [(states, joints)], [(np.array(states[:-1]), names)], [(None, named)]]
    for method in ("multi_maxent", "maxcausal"):
        first, *rest = (means(ta.fit(method, "rps", episodes)) for episodes in forms)
        assert all(np.array_equal(first, other) for other in rest)


def test_a_single_agent_method_on_a_seat_allows_for_the_others_habits():
    episodes = equilibrium_play(Coupled(), DESIRES, 8000, 0)
    assert means(ta.fit("maxcausal", Coupled(), episodes)) == pytest.approx(DESIRES, abs=0.15)


@pytest.mark.parametrize(
    ("game", "episode", "message"),
    [
        ("trust", (None, [("1", "wait"), ("wait", "4")]), "step 1: player_1 cannot play 4"),
        ("trust", ([(1, 31)], [(11, 4)]), "step 0: player_1 cannot play 4"),
        ("trust", (None, [(0, 31), (11, 0), (0, 31)]), "step 2: the episode is over"),
        ("rps", ([(3, 3), (1, 1)], [(0, 0)]), "cannot follow"),
        ("rps", ([(3, 3)], [("rock", "papr")]), "Did you mean 'paper'"),
        ("rps", ([(3, 3)], [0]), "one action for each"),
        ("rps", (None, [{"player_0": 0}]), "player_1 is missing"),
        ("rps", ([(3, 3)], [(0, 0)] * 3), "1 states for 3 actions"),
        ("rps", ([(9, 3)], [(0, 0)]), "from 0 to 3"),
        ("rps", [1, 2, 3], "a pair"),
        (Coupled, (None, [(0, 0)] * 2), "chance decides the state at step 1"),
    ],
)
def test_a_bad_episode_is_named(game, episode, message):
    with pytest.raises(ValueError, match=f"episode 0.*{message}"):
        ta.fit("multi_maxent", game, [episode])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"prior": -1}, "prior"),
        ({"prior": {"player_7": 1}}, "unknown player"),
        ({"prior": ta.Gaussian([0], [[1]])}, "1 weights for 2"),
        ({"prior": ta.Prior(desire=ta.Uniform())}, "normal weights"),
        ({"discount": 2}, "discount"),
        ({"actor": "nobody"}, "unknown player"),
    ],
)
def test_a_bad_option_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        ta.fit("multi_maxent", Coupled, [], **options)


def test_hidden_state_is_refused():
    with pytest.raises(ValueError, match="see the whole state"):
        ta.fit("multi_maxent", toys.Cards, [])


@pytest.mark.parametrize("method", [*METHODS[:3], "maxcausal"])
@pytest.mark.parametrize("options", [{}, {"prior": None}, {"prior": {"player_0": 1e-9}}])
def test_a_fit_does_not_depend_on_the_unit_of_money(method, options):
    episodes = [
        (None, [(offer, "wait"), ("wait", reply)])
        for offer, reply in [(0, 1), (1, 0), (2, 0), (3, 1), (4, 0), (5, 1), (7, 0), (8, 1), (9, 1)]
    ]
    found = []
    for unit in (1, 0.1, 1e-3):
        game = ta.make("ultimatum", endowment=10 * unit, amounts=unit)
        found.append(ta.fit(method, game, episodes, "player_1", **options).desire.mean * unit)
    assert np.array(found[1:]) == pytest.approx(np.array(found[:1] * 2), abs=0.01)


@pytest.mark.parametrize("options", [{"discount": 0}, {}])
def test_ice_does_not_depend_on_the_unit_of_payoff(options):
    moves = np.array([(0, 0), (0, 1), (1, 0)])[np.random.default_rng(0).integers(3, size=300)]
    games = [ta.make("matrix", payoffs=np.array([[6, 2], [7, 0]]) * k) for k in (1, 0.01, 1000)]
    first, *rest = (ta.fit("maxent_ice", g, [(None, moves)], 0, **options).joint for g in games)
    assert all(other == pytest.approx(first, abs=0.005) for other in rest)
    assert first[:3, 1, 1].mean() < 0.2  # the crash that was never seen is rarer than by chance


def test_in_commons_it_predicts_held_out_play_better_than_single_agent_irl():
    game = ta.make("commons(capacity=1)")
    truth = np.array([[4, 1, 0, -0.5, 1], [0, 4, 2, -1, -1], [3, 0, 3, 0, 0]])
    (states, actions), (later, _) = (
        read_episodes(game, equilibrium_play(game, truth, 1500, seed))[0] for seed in (1, 2)
    )
    # Averaging over the true policy in the held-out states takes the luck out of the log loss.
    true = np.array(equilibrium(game.tables, truth).policies)[:, later]
    ours, ignoring, counting = (
        rel_entr(true, [policy[later] for _, policy in players]).sum(2).mean()
        for _, players in accounts(game, states[:-1], actions)
    )
    assert ours < ignoring / 2 and ours < counting


def test_a_fit_that_would_outgrow_memory_is_refused(monkeypatch):
    monkeypatch.setattr("tomarena.inference.multiagent.future.MAX_BYTES", 1e6)
    ta.fit("multi_maxent", "trust", [])  # it touches only the joint actions that are legal
    for method, game in (("pseudolikelihood", "trust"), ("multi_maxent", "commons")):
        with pytest.raises(ta.TooLarge, match="besides the game's tables"):
            ta.fit(method, game, [])


def test_an_unknown_option_is_answered_with_only_the_real_ones():
    for method, known in (("multi_maxent", "prior, discount, passes"), ("maxcausal", "prior")):
        with pytest.raises(ValueError, match=f"Known: {known}$"):
            ta.fit(method, "rps", [], colour=1)
