"""Maximum causal entropy through a lens, against known answers and the sum over all paths."""

import itertools

import numpy as np
import pytest
from scipy import optimize

import tomarena as ta
from tests import toys
from tomarena.inference import climbing
from tomarena.inference.entropy import latent_online

GAME = {"name": "terrain", "map": "*.~\n.@.", "terrains": {"*": "flowers", "~": "water"}}


def arms(ends=(1, 2)):
    """One choice, between arms that lead to these terminal states; the first is the feature."""
    transitions, features = np.zeros((3, len(ends), 3)), np.zeros((3, len(ends), 1))
    transitions[0, range(len(ends)), ends], features[0, 0] = 1, 1
    return ta.MDP(transitions, features, terminal=[False, True, True])


def first_arm(estimate):
    return 1 / (1 + np.exp(-estimate.desire.mean[0]))


def test_being_unseen_is_evidence():
    seen = [([0, 1], [0])] * 25 + [([0, 2], [1])] * 50
    assert first_arm(ta.fit("maxcausal", arms(), seen, prior=None)) == pytest.approx(1 / 3)
    read = seen + [([0, None], [None])] * 25
    found = ta.fit("maxcausal", arms(), read, prior=None, unseen=[0, 0.5, 0])
    assert first_arm(found) == pytest.approx(0.5, abs=1e-4)
    # Gaps that fall at random say nothing, and add nothing.
    assert first_arm(ta.fit("maxcausal", arms(), read, prior=None)) == pytest.approx(1 / 3, 1e-3)


def test_states_that_reveal_actions_give_the_same_fit():
    episodes = [([0, 1, 2, 1, 2, 3], [1, 1, 0, 1, 1]), ([2, 1, 0, 1, 2], [0, 0, 1, 1])]
    whole = ta.fit("maxcausal", toys.chain(slip=0), episodes).desire
    bare = ta.fit("maxcausal", toys.chain(slip=0), [(s, None) for s, _ in episodes]).desire
    assert bare.mean == pytest.approx(whole.mean, abs=2e-3)
    assert bare.cov == pytest.approx(whole.cov, rel=1e-2)


def test_actions_with_the_same_effect_cannot_be_told_apart():
    found = ta.fit("maxcausal", arms((1, 1)), [([0, 1], None)] * 500, prior=2.0).desire
    assert (*found.mean, *found.std) == pytest.approx((0, 2), abs=1e-6)


def test_error_bars_allow_for_what_noise_loses():
    noise, n, share = 0.6, 1000, 0.6
    read = [([0], [0])] * 600 + [([0], [1])] * 400
    mdp = arms()
    found = ta.fit("maxcausal", mdp, read, prior=None, sensor={"noise": noise})
    p = (share - noise / 2) / (1 - noise)
    assert first_arm(found) == pytest.approx(p, abs=1e-4)
    std = np.sqrt(share * (1 - share) / n) / ((1 - noise) * p * (1 - p))
    assert found.desire.std[0] == pytest.approx(std, rel=1e-3)


def log_chance_of(episode, weights, game, lens):
    """Sum over every path, with plain arrays."""
    policy = ta.plan(game.tables.mdp(), weights, tol=1e-12).policy
    moves, (states, actions) = game.tables.transitions.toarray().reshape(6, 5, 6), episode
    fits = np.zeros((len(states), 6))
    for t, s in itertools.product(range(len(states)), range(6)):
        missed = 1 if lens.blind and s < 3 else lens.dropout
        same = np.equal(states[t] or 0, divmod(s, 3))
        right = np.prod((1 - lens.noise) * same + lens.noise / np.array([2, 3]))
        fits[t, s] = missed if states[t] is None else (1 - missed) * right
    paths = np.array(list(itertools.product([4], *[range(6)] * len(actions))))
    chances = fits[np.arange(len(states)), paths].prod(1)
    for t, action in enumerate(actions):
        read = 1 if action is None else lens.noise / 5 + (1 - lens.noise) * np.eye(5)[action]
        chances *= np.einsum("sa,sat->st", policy * read, moves)[paths[:, t], paths[:, t + 1]]
    return np.log(chances.sum())


class Reader(ta.Observer):
    """Keeps what the sensor read, in the form that `fit` takes."""

    def start(self, briefing):
        self.episodes, self.n = [], briefing.n_actions

    def begin(self, game):
        self.episodes.append(([], []))

    def predict(self, view):
        return np.full(self.n, 1 / self.n)

    def observe(self, step):
        states, actions = self.episodes[-1]
        views = [step.after] if states else [step.before, step.after]
        states += [None if ta.HIDDEN in view.percept else view.percept for view in views]
        actions.append(None if step.seen[0] == ta.HIDDEN else step.seen[0])


SENSORS = [{"blind": [[0, 0, 0, 2]]}, {"noise": 0.3}, {"dropout": 0.4, "actions": False}]


def watched(sensor, episodes, steps, observer="maxcausal"):
    reader, seats = Reader(), {"player_0": {"desire": [0.4, -0.3]}}
    scenario = toys.scenario(game=GAME, episodes=episodes, steps=steps, sensor=sensor, seats=seats)
    match = ta.Match(scenario, [reader, observer], 1)
    estimate = list(match)[-1].reports[1].estimate
    return match.game, reader.episodes, estimate


@pytest.mark.parametrize("sensor", SENSORS)
def test_the_fit_is_the_top_of_the_sum_over_all_paths(sensor):
    game, episodes, _ = watched(sensor, 8, 4, "uniform")
    found = ta.fit("maxcausal", game, episodes, sensor=sensor, prior=1.0).desire

    def depth(weights):
        lens = ta.Lens(**sensor)
        return weights @ weights / 2 - sum(log_chance_of(e, weights, game, lens) for e in episodes)

    slope = optimize.approx_fprime(found.mean, depth, 1e-6)
    assert slope * found.std == pytest.approx([0, 0], abs=2e-3)


@pytest.mark.parametrize("sensor", SENSORS)
def test_the_bounded_observer_agrees_with_the_fit_to_everything(sensor, monkeypatch):
    monkeypatch.setattr(latent_online, "WINDOW", 120)
    game, episodes, online = watched(sensor, 2, 150)
    found = ta.fit("maxcausal", game, episodes, sensor=sensor, prior=1.0).desire
    assert (abs(online["desire"]["mean"] - found.mean) < 0.4 * found.std).all()
    assert online["desire"]["std"] == pytest.approx(found.std, rel=0.25)


def test_forgetting_follows_a_change_through_noise():
    tastes = []
    for observer in ("maxcausal", "maxcausal(forgetting=0.95)"):
        watcher = ta.watch("pennies", observer, sensor={"noise": 0.1})
        rng = np.random.default_rng(0)
        for tails in [0.1] * 200 + [0.9] * 50:
            watcher.step((int(rng.random() < tails), rng.integers(2)))
        tastes.append(watcher.estimate().desire.mean[-1])
    assert tastes[0] < 0 < tastes[1]


@pytest.mark.parametrize(
    ("method", "episodes", "options", "message"),
    [
        ("maxcausal", [([0, 1], None), ([0, 1, 3], None)], {}, "episode 1: step 1: the rules"),
        ("maxcausal", [([0, None, 9], None)], {}, "step 2"),
        ("maxcausal", [([0, None], [1, 1, 1])], {}, "as many actions"),
        ("maxcausal", [([0, None], None)], {"unseen": [0.5]}, "each of the 4 states"),
        ("maxcausal", [([0, 1], None)], {"sensor": "state"}, "Did you mean 'states'"),
        ("mwal", [([0, 1], None)], {}, "needs every state and action"),
    ],
)
def test_bad_readings_are_named(method, episodes, options, message):
    with pytest.raises(ValueError, match=message):
        ta.fit(method, toys.chain(), episodes, **options)


WALK = [(0, 4, 0), (0, 5, 0), (0, 6, 0), (0, 7, 0), (0, 8, 0), (0, 8, 1)], [4, 4, 4, 4, 0]


@pytest.mark.parametrize("discount", [0.999, 0.99, 0.9])
def test_a_prior_that_would_never_end_the_episode_does_not_trap_the_fit(discount):
    game = ta.make("goals", map="A...S...B", discount=discount)
    clear = ta.fit("maxcausal", game, [WALK] * 20).desire
    noisy = ta.fit("maxcausal", game, [WALK] * 20, sensor={"noise": 0.01})
    assert clear.mean[0] < -4 and not noisy.notes
    assert noisy.desire.mean == pytest.approx(clear.mean, abs=0.1)
    assert noisy.desire.std == pytest.approx(clear.std, abs=0.1)
    believed = ta.fit("believed_dynamics", game, [WALK] * 20).desire
    assert believed.mean == pytest.approx(clear.mean, abs=0.2)


@pytest.mark.parametrize("method", ["maxcausal", "believed_dynamics"])
def test_nor_does_it_trap_maximum_likelihood(method):
    game = ta.make("goals", map="A...S...B")
    options = [{}, {"sensor": {"noise": 0.01}}] if method == "maxcausal" else [{}]
    for option in options:
        step, a, b = ta.fit(method, game, [WALK] * 20, prior=None, **option).desire.mean
        assert step < -4 and b > a


@pytest.mark.parametrize("sensor", [{"noise": 0.01}, {"dropout": 0.3}, {"blind": [[0, 6, 0, 8]]}])
def test_nor_does_it_trap_the_observer(sensor):
    game, priors = {"name": "goals", "map": "A...S...B"}, {"player_0": {"goal": "B"}}
    scenario = toys.scenario(game=game, episodes=8, steps=30, sensor=sensor, priors=priors)
    step, a, b = ta.run(scenario, ["maxcausal"], 0).frames[-1].reports[0].estimate["desire"]["mean"]
    assert step < -1 and b > a + 1


def test_a_stalled_climb_says_so(monkeypatch):
    monkeypatch.setattr(climbing, "MAX_RETREATS", 0)
    found = ta.fit("maxcausal", arms(), [([0, 1], [0])] * 20, sensor={"noise": 0.5})
    assert "standard deviations short" in found.notes[0]
