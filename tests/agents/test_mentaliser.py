import numpy as np
import pytest
from scipy.special import softmax
from tomarena.agents.mentalisers import MAX_DEPTH

import tomarena as ta
from tests import toys

BIASED = ta.Prior(policy="random(probs=[0.9, 0.1])")


def nested(depth, inner=BIASED, policy="mentaliser"):
    for _ in range(depth):
        inner = ta.Prior(policy=policy, others=inner, rationality=1.5)
    return inner


@pytest.mark.parametrize("depth", [1, 2, 3, MAX_DEPTH])
def test_nested_minds_in_pennies_give_the_chain_of_logit_replies(depth):
    expected = np.array([0.9, 0.1])
    for level in range(depth, 0, -1):  # player_0, who wins on a match, is outermost
        expected = softmax(1.5 * (1 if level % 2 else -1) * (2 * expected - 1))
    watcher = ta.watch("pennies", "exact", prior=nested(depth, policy="mentaliser(horizon=1)"))
    for joint in [(0, 1), (1, 1), (0, 0)]:
        assert watcher.predict() == pytest.approx(expected)
        watcher.step(joint)


def test_it_learns_which_mind_it_faces_and_remembers_across_episodes():
    others = ta.Prior(policy=ta.Choice(["random(probs=[0.8, 0.2])", "random(probs=[0.2, 0.8])"]))
    prior = ta.Prior(policy="mentaliser(horizon=1)", others=others)
    watcher = ta.watch("pennies", "exact", prior=prior)
    for _ in range(3):
        watcher.step((1, 0))
    watcher.reset()
    heads = np.dot([64 / 65, 1 / 65], [0.8, 0.2])
    assert watcher.predict() == pytest.approx(softmax([2 * heads - 1, 1 - 2 * heads]))


def test_it_foresees_what_its_move_does_to_the_others_memory():
    """Against tit for tat, cooperating for ever is worth 3 / (1 - g), and defecting once more."""
    prior = ta.Prior(policy="mentaliser", others=ta.Prior(policy="copycat"), discount=0.9)
    values = np.array([30, 5 + 0.9 * (0 + 0.9 * 30)])
    watcher = ta.watch("prisoners_dilemma", "exact", prior=prior)
    assert watcher.predict() == pytest.approx(softmax(values))


@pytest.mark.parametrize(
    ("policy", "belief"), [("mentaliser(horizon=1)", None), ("mentaliser", [0.3, 0.7])]
)
def test_in_doubt_it_plans_over_beliefs_as_the_believer_does(policy, belief):
    game = {"name": "false_belief", "odds": {"away": 1}, "choices": ["meet", "tell"], "sight": 2}
    minds = {"belief": belief} if belief else {}
    priors = {"player_0": {"policy": policy, "others": {"policy": "random"}, **minds}}
    seats = {"player_0": {"policy": "believer", **minds}, "player_1": {"policy": "cycle(['wait'])"}}
    runs = [
        ta.run(toys.scenario(game=game, priors=p, seats=seats, watch="player_0"), ["exact"])
        for p in (priors, {"player_0": seats["player_0"]})
    ]
    for ours, theirs in zip(*(run.frames[:-1] for run in runs), strict=True):
        assert ours.reports[0].prediction == pytest.approx(theirs.reports[0].prediction, abs=1e-6)
        assert ours.reports[0].estimate["belief"]["probs"] == pytest.approx(
            ours.thoughts[0]["belief"]
        )


def test_a_seeker_two_minds_deep_learns_from_silence():
    """The mover would have told it of a move."""
    game = {"name": "false_belief", "odds": {"away": 1, "idle": 1}, "choices": ["tell"]}
    simple = {"policy": "believer", "rationality": 3}
    mover = {"policy": "mentaliser", "desire": {"found": 10, "told": -2}, "others": simple}
    seeker = {"policy": "mentaliser(horizon=1)", "rationality": 3, "others": mover}
    seeker["game"] = {"odds": {"idle": 0.6, "moves": 0.4}}
    seats = {"player_0": seeker, "player_1": {"policy": "cycle(['wait'])"}}
    frames = ta.run(toys.scenario(game=game, seats=seats), []).frames
    assert frames[15].thoughts[0]["belief"] == pytest.approx([0.6, 0.4])
    assert frames[16].thoughts[0]["belief"][0] > 0.99
    assert frames[-1].terminated


@pytest.mark.parametrize(
    ("prior", "error", "message"),
    [
        (nested(MAX_DEPTH + 1), ta.TooLarge, "at most 8 deep"),
        (nested(200), ta.TooLarge, "at most 8 deep"),
        (nested(1, ta.Prior(rationality=ta.Choice(range(10_001)))), ta.TooLarge, "10,000 other"),
        (nested(2, ta.Prior(rationality=ta.Uniform())), ValueError, "must be finite"),
        (nested(1, "believer"), ValueError, "must be a ta.Prior"),
        (nested(1, ta.Prior(desire={"luck": 1})), ValueError, "unknown feature 'luck'"),
    ],
)
def test_what_it_cannot_hold_is_refused(prior, error, message):
    with pytest.raises(ValueError, match=message) as caught:
        ta.watch("pennies", "exact", prior=prior)
    assert isinstance(caught.value.__cause__ or caught.value, error)


def test_a_move_that_it_thought_impossible_is_survived():
    prior = nested(1, ta.Prior(policy="cycle(['heads'])"))
    watcher = ta.watch("pennies", "exact", prior=prior)
    watcher.step((0, 1))
    assert watcher.predict() == pytest.approx(softmax([1.5, -1.5]))
