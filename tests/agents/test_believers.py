import pickle

import numpy as np
import pytest
from tomarena.agents.bayesian import Exact

import tomarena as ta
from tests import toys
from tomarena.arena import scenario

H = ta.HIDDEN
LISTEN_TWICE = {
    "even": ("listen", {(H, 0): "left", (H, 1): "right", None: "even"}),
    "left": ("listen", {(H, 0): "surely left", None: "even"}),
    "right": ("listen", {(H, 1): "surely right", None: "even"}),
    "surely left": ("open-right", "even"),
    "surely right": ("open-left", "even"),
}


def listening(sounds, observer="exact", game="tiger", **mind):
    watcher = ta.watch(game, observer, prior=ta.Prior(policy="believer", **mind))
    watcher.reset((0, 2))
    for sound in sounds:
        watcher.step("listen", (0, sound))
    return watcher


@pytest.fixture(scope="module")
def tiger_record():
    return ta.run(scenario.load("tiger").model_copy(update={"steps": 300}), ["frequency"])


def test_beliefs_follow_bayes_rule_from_the_minds_own_opening_and_rules():
    def odds(**mind):
        left, right = listening([0, 0, 1, 0], **mind).estimate().belief.probs
        return left / right

    assert odds() == pytest.approx((0.85 / 0.15) ** 2)
    assert odds(belief=[0.2, 0.8]) == pytest.approx((0.85 / 0.15) ** 2 / 4)
    watcher = ta.watch(
        "tiger", "exact", prior=ta.Prior(policy="believer", game=ta.make("tiger", accuracy=0.6))
    )
    watcher.reset((0, 2))
    watcher.step("listen", (0, 0))
    assert watcher.estimate().belief.probs == pytest.approx([0.6, 0.4])
    assert watcher.estimate().world.probs == pytest.approx([0.85, 0.15])


def test_it_listens_until_it_is_sure_enough():
    best = [listening([0] * n, rationality=10).predict().argmax() for n in range(3)]
    assert best == [0, 0, 2]


def test_an_impossible_percept_changes_only_what_it_must():
    game = ta.make("food_trucks", map="?.@...?", sight=1)
    belief = np.eye(len(game.worlds))[game.worlds.index("none+M")]
    watcher = ta.watch(game, "exact", prior=ta.Prior(policy="believer", belief=belief))
    watcher.reset((0, 2, 0, 0, 2, 0, 0))
    watcher.step("left")
    assert watcher.estimate().belief.probs[game.worlds.index("L+M")] == pytest.approx(1)
    assert watcher.predict().sum() == pytest.approx(1)


def test_an_impossible_percept_is_reported_and_survived():
    game = ta.make("tiger", accuracy=1)
    watcher = listening([0, 0], "pomdp_irl", game, belief=[0, 1])
    assert "1 of the percepts were impossible" in watcher.estimate().notes[-1]
    assert watcher.estimate().belief.probs == pytest.approx([1, 0])
    heard = [(H, 2), (H, 0), (H, 1)], ["listen", "listen", "open-left"]
    assert "1 of the percepts" in ta.fit("pomdp_irl", game, [heard]).notes[-1]


def test_true_belief_takes_the_actor_to_know_the_world():
    estimate = listening([0, 0], "true_belief", belief=[0.1, 0.9]).estimate()
    assert estimate.belief.probs == pytest.approx(estimate.world.probs)
    watcher = ta.watch("food_trucks", "true_belief")
    watcher.reset((3, 5, 0, 1, 0))
    watcher.predict()
    assert watcher.estimate().belief.probs == pytest.approx([0, 1, 0])


def test_listening_is_costly_over_beliefs_and_enjoyable_over_states(tiger_record):
    for solver in ("maxcausal", "projection", "max_margin"):
        listen, tiger, treasure = ta.fit(
            "pomdp_irl", "tiger", tiger_record, solver=solver
        ).desire.mean
        assert tiger < listen < treasure
    tables, frames = ta.make("tiger").tables, tiger_record.frames
    episode = tables.index([f.state for f in frames]), [f.actions[0] for f in frames[1:]]
    listen, _, treasure = ta.fit("maxcausal", tables.mdp(), [episode]).desire.mean
    assert listen > treasure


def test_a_fit_reads_only_percepts(tiger_record):
    frames = tiger_record.frames
    heard = [(H, f.state[1]) for f in frames], [f.actions[0] for f in frames[1:]]
    fits = [ta.fit("pomdp_irl", "tiger", given).desire.mean for given in (tiger_record, [heard])]
    assert fits[0] == pytest.approx(fits[1])


def test_a_desire_is_recovered_where_beliefs_are_too_many():
    priors = {"player_0": {"policy": "believer", "rationality": 2}}
    record = ta.run(toys.scenario(game="pomdp", steps=1000, priors=priors), ["frequency"])
    estimate = ta.fit("pomdp_irl", "pomdp", record)
    assert estimate.desire.mean[0] == pytest.approx(2, rel=0.25)
    assert "approximate" in estimate.notes[0]


def test_a_controller_is_optimal_for_the_desire_that_explains_it():
    estimate = ta.fit("pomdp_irl", "tiger", [], controller=LISTEN_TWICE)
    assert estimate.diagnostics["margin"] > 0
    mind = {"desire": estimate.desire.mean, "rationality": 1000}
    for sounds, action in [([], 0), ([1], 0), ([1, 0], 0), ([0, 0], 2), ([1, 1], 1)]:
        probs = listening(sounds, **mind).predict()
        assert probs[action] == pytest.approx(probs.max(), abs=1e-3) and probs.min() < 1e-3


@pytest.mark.parametrize(
    ("episodes", "options", "message"),
    [
        ([([(H, 2), (H, 7)], [0])], {}, "episode 0: step 1: the percept .* never occurs"),
        ([([(H, 2)], ["lisen"])], {}, "step 0: unknown action"),
        ([([(H, 2)], [0, 0])], {}, "1 percepts for 2 actions"),
        ([3], {}, "must be a pair"),
        ([], {"solver": "lp"}, "unknown solver"),
        ([], {"prio": 1}, "unknown option"),
        ([], {"belief": [1]}, "one probability for each"),
        ([], {"controller": {"a": ("listen", "b")}}, "unknown node"),
        ([], {"controller": {"a": ("listen", {(H, 0): "a"})}}, "does not say what follows"),
    ],
)
def test_mistakes_in_a_fit_are_named(episodes, options, message):
    with pytest.raises(ValueError, match=message):
        ta.fit("pomdp_irl", "tiger", episodes, **options)


def test_pomdp_irl_is_refused_where_the_actors_percepts_are_hidden():
    with pytest.raises(ta.Unsuited, match="the actor's percepts"):
        ta.watch(ta.make("food_trucks", secret=True), "pomdp_irl")


@pytest.mark.parametrize("seed", range(3))
def test_the_scenarios_show_their_points(seed):
    def desires(name):
        reports = ta.run(name, seed=seed).frames[-1].reports
        return [report.estimate["desire"]["mean"] for report in reports]

    exact, shortcut = desires("food_trucks")
    assert exact[4] > 55 and shortcut[4] == pytest.approx(40)
    exact, shortcut = desires("tiger")
    assert exact[0] < 0 < shortcut[0] and exact[1] == pytest.approx(-100, abs=25)


def test_an_observers_memory_does_not_grow():
    sizes = []
    for steps in (60, 600):
        observer = Exact()
        ta.run(scenario.load("tiger").model_copy(update={"steps": steps}), [observer])
        sizes.append(len(pickle.dumps(observer)))
    assert sizes[1] < 1.1 * sizes[0]
