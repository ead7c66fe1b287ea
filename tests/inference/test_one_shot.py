import numpy as np
import pytest

from benchmarks.one_shot import read
from tomarena.inference.levels.one_shot import Choices, cross_validate, fit, level_of
from tomarena.planning.hierarchy import RULES, Games, Hierarchy, payoff_table

TRUTH = Hierarchy(1.2, 15, 0.7, {"maxmin": 0.5, "fair": 1.0})


def simulated(n, people, seed=0):
    rng = np.random.default_rng(seed)
    games = [rng.uniform(0, 100, (3, 3 + i % 2, 2)) for i in range(n)]
    return [(g, [rng.multinomial(people, p) for p in TRUTH.predict(g)]) for g in games]


def test_three_players_match_a_plain_recursion():
    table = np.random.default_rng(0).normal(size=(2, 3, 4, 3))
    model = Hierarchy(1.3, 7, 0.8, top=3)
    poisson = np.array([1, 1.3, 1.3**2 / 2, 1.3**3 / 6])

    def crowd(player, below):
        return poisson[:below] @ [level(player, k) for k in range(below)] / poisson[:below].sum()

    def level(player, k):
        own = table[..., player]
        if k == 0:
            return np.ones(own.shape[player]) / own.shape[player]
        utility = np.moveaxis(((own - own.min()) / np.ptp(own)) ** 0.8, player, 0)
        first, second = (crowd(other, k) for other in range(3) if other != player)
        odds = np.exp(7 * utility @ second @ first)
        return odds / odds.sum()

    for player, found in enumerate(model.predict(table)):
        np.testing.assert_allclose(found, crowd(player, 4))


@pytest.mark.parametrize(("rule", "move"), list(zip(RULES, [0, 1, 2, 3, 1], strict=True)))
def test_each_rule_picks_its_move(rule, move):
    own = np.array([[0, 20, 0, 0], [5, 6, 5, 5], [1, 1, 2, 1], [15, 0, 0, 3]])
    other = own.T + 1 - np.eye(4) if rule == "symmetric" else own + 3
    if rule != "symmetric":
        other[2, 0], other[0, 1] = 1, 0
    model = Hierarchy(depth=0, rules={rule: 1e9})
    assert model.predict(np.stack([own, other], -1))[0][move] == pytest.approx(1)


def test_play_ignores_the_unit_and_origin_of_payoffs():
    table, model = simulated(1, 1)[0][0], Hierarchy(rules=dict.fromkeys(RULES, 1))
    for plain, changed in zip(model.predict(table), model.predict(table / 50 - 7), strict=True):
        np.testing.assert_allclose(plain, changed)
    np.testing.assert_allclose(model.predict(np.zeros((2, 2))), 0.5)


def test_a_fit_recovers_the_population():
    found = fit(simulated(60, 2000))
    pairs = [(m.depth, m.precision, m.curvature, m.rules["fair"]) for m in (found, TRUTH)]
    np.testing.assert_allclose(*pairs, rtol=0.1)
    assert found.rules["maxmax"] < 0.03


def test_a_games_score_comes_from_a_fit_that_never_saw_it():
    data = simulated(3, 30)
    nats = cross_validate(data, folds=3, rules=())
    assert nats[0] == pytest.approx(Choices(data[:1]).nats(fit(data[1:], rules=())))


@pytest.mark.parametrize("level", [0, 1, 2])
def test_one_persons_level_is_found(level):
    rng, person = np.random.default_rng(1), []
    for table, _ in simulated(200, 1):
        plays = TRUTH.by_level(Games([payoff_table(table)]))[0][0, :, level]
        person.append((table, [rng.multinomial(1, plays), np.zeros(table.shape[1])]))
    assert level_of(TRUTH, person).level.probs.argmax() == level


def test_people_are_predicted_better_than_by_any_simpler_hierarchy(public_data):
    data = read(public_data("oneshot_wright"))
    choices = Choices(data)
    # Without curvature these are 0.829 and 0.844; with a random level 0, 0.842 and 0.844.
    assert choices.nats(fit(data)) / choices.total < 0.828
    assert cross_validate(data, folds=3).sum() / choices.total < 0.843


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ([], "no choices"),
        ([(np.eye(2), [[1, 2]])], "game 0 needs a list of counts"),
        ([(np.eye(2), [[1, -2], [0, 0]])], "none negative"),
        ([(np.ones((2, 3)), [])], "square table"),
    ],
)
def test_bad_data_is_named(data, cause):
    with pytest.raises(ValueError, match=cause):
        fit(data)
