"""The game, and Bayesian theory of mind in it."""

import itertools

import numpy as np
import polars as pl
import pytest

import tomarena as ta
from benchmarks.published import correlations, foodtrucks

THERE, BACK = ["left"] * 5 + ["up"] * 2, ["down"] * 3 + ["eat"]


def watched(observer, moves, world=0, **options):
    watcher = ta.watch(ta.make("food_trucks", **options), observer)
    watcher.reset((3, 5, 0, world, 0))
    for move in moves:
        watcher.step(move)
    return watcher


def test_the_favourite_is_the_absent_truck_which_true_belief_cannot_conclude():
    watcher = watched("exact(hindsight=True)", THERE + BACK)
    k, lebanese, m = watcher.estimate().desire.mean[2:]
    assert m > 60 and m > k > lebanese
    assert watcher.hindsight()[0].belief.probs.argmax() == 1
    assert watcher.estimate().belief.probs == pytest.approx([1, 0, 0])
    assert watched("true_belief", THERE + BACK).estimate().desire.mean[4] == pytest.approx(40)


def test_turning_back_shows_a_watcher_what_it_cannot_see():
    def empty(moves, world):
        return watched("exact", moves, world, secret=True).estimate().world.probs[2]

    assert empty(THERE, 0) == pytest.approx(1 / 3)
    assert empty([*THERE, "right", "right"], 0) < 0.01
    assert empty(THERE + BACK, 0) == pytest.approx(empty(THERE + BACK, 2))
    assert empty(THERE + BACK, 0) > 0.45


def test_the_posterior_matches_a_separate_enumeration():
    """In the corridor `K@.?`, the spot is seen from the cell beside it."""

    def q(cell, belief, likes, values):
        def worth(to):
            known = sum(p * values[to, w] for w, p in enumerate(belief))
            return known if to >= 2 or max(belief) == 1 else values[to, None]

        meal = likes[0] if cell == 0 else [*likes[1:], -np.inf][np.argmax(belief)]
        moves = [cell, None, None, cell - 1, cell + 1]
        walks = [-1 + 0.9 * worth(to) if to in range(4) else -np.inf for to in moves]
        return np.array([*walks, meal - 1 if cell in (0, 3) else -np.inf])

    hunches = [[0.6, 0.3, 0.1], [0.1, 0.2, 0.7]]
    minds, chances = list(itertools.product(itertools.product([2, 9], repeat=3), hunches)), []
    for likes, hunch in minds:
        held = {None: hunch, **dict(enumerate(np.eye(3).tolist()))}
        values = dict.fromkeys(itertools.product(range(4), held), 0)
        for _ in range(15):
            values = {(cell, w): q(cell, held[w], likes, values).max() for cell, w in values}
        path = [(1, None, 4), (2, 0, 3), (1, 0, 3), (0, 0, 5)]
        odds = [(np.exp(0.7 * q(cell, held[w], likes, values)), a) for cell, w, a in path]
        chances.append(np.prod([row[a] / row.sum() for row, a in odds]))
    posterior = np.array(chances) / sum(chances)

    desire = {"step": -1, "wait": -1} | {f"eat {name}": ta.Choice([2, 9]) for name in "KLM"}
    prior = ta.Prior(policy="believer", desire=desire, belief=ta.Choice(hunches), rationality=0.7)
    game = ta.make("food_trucks", map="K@.?", sight=1, discount=0.9)
    watcher = ta.watch(game, "exact(hindsight=True)", prior=prior)
    watcher.reset((0, 1, 0, 0, 0))
    for *_, action in path:
        watcher.step(action)
    likes, beliefs = map(np.array, zip(*minds, strict=True))
    assert watcher.estimate().desire.mean[2:] == pytest.approx(posterior @ likes)
    assert watcher.hindsight()[0].belief.probs == pytest.approx(posterior @ beliefs)


def test_the_papers_predictions_are_reproduced(public_data):
    data = public_data("baker2017_foodtrucks")
    ours = foodtrucks.predictions(data)
    stored = pl.read_csv(data / "model_predictions.csv", infer_schema_length=None)
    stored = stored.filter(model="btom", beta=2.5).select(ours.columns)
    assert ours.to_numpy() == pytest.approx(stored.to_numpy(), abs=1e-3)
    found = correlations("baker2017_foodtrucks", data, ours)
    assert [round(r, 3) for r, _ in found.values()] == [0.908, 0.783]


def test_a_users_own_world_needs_no_code(tmp_path):
    (tmp_path / "yard.txt").write_text("?.#..\n#.#.#\n..@.A\n")
    (tmp_path / "yard.toml").write_text(
        'observers = ["exact"]\n[game]\nname = "food_trucks"\nmap = "yard.txt"\nsight = 3\n'
        'trucks = ["taco"]\nspots = [[0, 4]]\nodds = { "none+taco" = 1 }\n'
        '[seats.player_0]\nbelief = [0.9, 0.05, 0.05]\ndesire = { step = -1, "eat taco" = 70 }\n'
    )
    record = ta.run(tmp_path / "yard.toml")
    assert record.header.worlds == ("taco+none", "none+taco", "none+none")
    beliefs = [frame.thoughts[0]["belief"] for frame in record.frames]
    assert pytest.approx([0, 0.5, 0.5]) in beliefs
    assert record.frames[-1].scene.caption == "The walker eats at taco."
    assert (0, 4) in record.frames[0].scene.fog[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "K.?"}, "needs a start"),
        ({"map": "K.@"}, "needs 1 to 4 spots"),
        ({"map": "@#?"}, "column 2 is walled off"),
        ({"map": "@?x"}, "line 1, column 3"),
        ({"spots": [[2, 3]]}, "free floor"),
        ({"spots": [1, 2]}, "list of .row, column."),
        ({"trucks": "LM"}, "trucks must list"),
        ({"trucks": ["K"]}, "K is on the map"),
        ({"trucks": ["L", "L"]}, "unique"),
        ({"odds": {"N": 1}}, "unknown world"),
        ({"odds": [0.5, 0.5]}, "one probability for each"),
        ({"sight": -1}, "sight must be"),
        ({"secret": "no"}, "true or false"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        ta.make("food_trucks", **options)
