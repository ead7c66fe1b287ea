"""Priors that learn, against closed forms and quadrature."""

import numpy as np
import pytest

import tomarena as ta
from tests import toys
from tomarena.arena.acquaintance import Acquaintance, Population
from tomarena.inference.population import Tastes
from tomarena.model.correlated import GaussianPrior

ARMS = ta.MDP(np.ones((1, 2, 1)), [[[1], [0]]], 0)
TYPES = ta.Prior(policy="soft", desire=ta.Choice([[np.log(4)], [-np.log(4)]]))


def meet(observer, picks, prior=TYPES, game=ARMS):
    watcher = ta.watch(game, observer, prior=prior)
    for pick in picks:
        watcher.step(pick)
    return observer


def chances(prior):
    return prior.support()[1]


def test_three_picks_in_three_encounters_tell_the_type():
    friend = Acquaintance("exact")
    for _ in range(3):
        meet(friend, [0])
    assert chances(friend.posterior())[0] == pytest.approx(0.985, abs=5e-4)


@pytest.mark.parametrize("observer", ["exact", "auto"])
def test_a_posterior_carries_from_one_run_to_the_next(observer):
    short, friend = ta.Match("patience").header.scenario | {"episodes": 1}, Acquaintance(observer)
    first, second = (ta.run(toys.scenario(**short), [friend], seed) for seed in (0, 1))
    ended, began = first.frames[-1].reports[0], second.frames[0].reports[0]
    assert began.estimate["discount"] == pytest.approx(ended.estimate["discount"])
    assert began.estimate["discount"] != first.frames[0].reports[0].estimate["discount"]


def test_a_goal_can_be_redrawn_while_rationality_lasts():
    game, friend = ta.make("goals", map="A..S..B"), Acquaintance("exact", goal="any")
    for _ in range(4):
        meet(friend, ["right"] * 3, None, game)
    estimate = ta.watch(game, friend).estimate()
    assert estimate.goal.probs == pytest.approx([0.5, 0.5])
    assert estimate.rationality.mean > 2.5
    assert friend.briefing.prior.size == 8


def test_a_gaussian_posterior_carries_its_correlations():
    game = ta.make("terrain", size=4, terrains={"*": "flowers", "~": "water"})
    desire = ta.Gaussian([1, -1], [[1, 1.6], [1.6, 4]])
    prior = GaussianPrior(game, desire)
    drawn = ta.Minds(game, 0, prior.sample(np.random.default_rng(0), 4000)).desire
    assert np.cov(drawn.T) == pytest.approx(desire.cov, rel=0.08)
    assert ta.watch(game, "maxcausal", prior=prior).estimate().desire.cov == pytest.approx(
        desire.cov
    )


def test_two_short_encounters_are_worth_one_long_one():
    prior, picks = ta.Prior(policy="soft", desire=ta.Normal(0, 1)), [0, 0, 1] * 20
    twice = meet(meet(Acquaintance("maxcausal"), picks, prior), picks, prior).estimate().desire
    once = meet(Acquaintance("maxcausal"), picks * 2, prior).estimate().desire
    assert (*twice.mean, *twice.std) == pytest.approx((*once.mean, *once.std), abs=0.01)


def test_shares_of_types_match_quadrature():
    people = [[0, 0], [0], [0, 1, 0], [1, 1], [0, 0, 0], [0], [1, 0]]
    population = Population("exact", strength=2)
    for picks in people:
        population.add(meet(population.newcomer(), picks))
    share = (np.arange(2000)[:, None] + 0.5) / 2000
    odds = np.array([4.0 ** (picks.count(0) - picks.count(1)) for picks in people])
    mixed = share * odds + 1 - share
    density = mixed.prod(1) / mixed.prod(1).sum()
    assert chances(population.prior)[0] == pytest.approx(density @ share[:, 0], abs=0.01)
    members = [chances(population.member(i))[0] for i in range(len(people))]
    assert members == pytest.approx(density @ (share * odds / mixed), abs=0.02)


def test_the_mean_and_covariance_of_tastes_are_learned_through_noise():
    game = ta.make("terrain", size=4, terrains={"*": "flowers", "~": "water"})
    rng, mean, cov = np.random.default_rng(0), [1, -2], np.array([[1, 0.6], [0.6, 0.8]])
    base = GaussianPrior(game, ta.Gaussian([0, 0], 4 * np.eye(2)))
    model, tastes = Tastes(base, 2, game), rng.multivariate_normal(mean, cov, 1000)
    for reading in rng.normal(tastes):  # with unit noise, the posterior is known exactly
        model.add(base, GaussianPrior(game, ta.Gaussian(0.8 * reading, 0.8 * np.eye(2))))
    learned = model.newcomer().gaussian_desire(game)
    assert learned.mean == pytest.approx(mean, abs=0.1)
    assert learned.cov == pytest.approx(cov, abs=0.15)
    assert model.member(0).gaussian_desire(game).cov == pytest.approx(
        np.linalg.inv(np.linalg.inv(cov) + np.eye(2)), abs=0.05
    )


def test_a_newcomer_is_expected_to_be_like_the_members():
    prior, population = ta.Prior(policy="soft", desire=ta.Normal(0, 1)), Population()
    for _ in range(10):
        population.add(meet(population.newcomer(), [0, 0, 1, 0, 0] * 4, prior))
    assert ta.watch(ARMS, population.newcomer()).predict()[0] == pytest.approx(0.77, abs=0.03)


def test_misuse_is_named():
    with pytest.raises(ValueError, match="not watched anyone"):
        Population().add(Acquaintance())
    with pytest.raises(ValueError, match="keeps no posterior"):
        meet(Acquaintance("frequency"), [0]).posterior()
    with pytest.raises(ValueError, match="needs a finite prior, or"):
        vague = ta.Prior(policy="soft", rationality=ta.LogNormal())
        Population().add(meet(Acquaintance("smc"), [0], vague))
    population = Population()
    population.add(meet(population.newcomer(), [0]))
    with pytest.raises(ValueError, match="the population's own minds"):
        population.add(meet(Acquaintance(), [0], ta.Prior(policy="random")))
