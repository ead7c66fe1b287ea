import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import tomarena as ta

MAP = "A...B\n.#.#.\n..S.."
WORLD = ta.Scenario(game={"name": "goals", "map": MAP})
CELLS = [(2, 2), (1, 2), (0, 2), (0, 3), (0, 4)]


def answers(table, when="live"):
    return table.filter(when=when).select("goal_A", "goal_B").to_numpy()


def test_answers_and_predictions_are_those_of_a_watcher():
    table = ta.infer(WORLD, [{"moves": "up up right right"}])
    watcher = ta.watch(WORLD.make_game(0), "exact")
    predictions, goals = [], []
    for move in ("up", "up", "right", "right"):
        predictions.append(watcher.predict())
        watcher.step([move])
        goals.append(watcher.estimate().goal.probs)
    np.testing.assert_allclose(answers(table), [[0.5, 0.5], *goals])
    np.testing.assert_allclose(answers(table, "hindsight"), [goals[-1]] * 5)
    np.testing.assert_allclose(table.select("^p_.*$")[:4], predictions)
    assert table.filter(when="live").select("row", "col").rows() == CELLS


@pytest.mark.parametrize(
    "rows",
    [
        [{"moves": "NNEE"}],
        [{"moves": "uu rr"}],
        [{"moves": "↑↑→→"}],
        [{"moves": "^^>>"}],
        [{"Moves": "North, UP; east,Right"}],
        [{"moves": ["up", "up", "right", "right"]}],
        [{"move": move} for move in "NNEE"],
        [{"cells": CELLS}],
        [{"cells": "(2,2) (1,2) (0,2) (0,3) (0,4)"}],
        [{"xy": "2,0; 2,1; 2,2; 3,2; 4,2"}],
        [{"step": t, "row": r, "column": c} for t, (r, c) in reversed(list(enumerate(CELLS)))],
        pl.DataFrame({"x": [2, 2, 2, 3, 4], "y": [0, 1, 2, 2, 2]}),
    ],
)
def test_every_way_to_type_a_path_agrees(rows):
    expected = answers(ta.infer(WORLD, [{"moves": "up up right right"}]))
    np.testing.assert_allclose(answers(ta.infer(WORLD, rows)), expected)


def test_a_path_ends_the_episode_or_is_cut_short():
    cut, ended, spelt = (
        ta.infer(WORLD, [row])
        for row in ({"cells": CELLS}, {"cells": CELLS, "ends": "Yes"}, {"moves": "NNEE."})
    )
    assert (cut["step"].max(), ended["step"].max()) == (4, 5)
    np.testing.assert_allclose(answers(ended), answers(spelt))
    assert answers(ended)[-1, 0] < answers(cut)[-1, 0]


def test_trials_are_independent_and_share_one_set_up():
    class Counting(ta.Observer):
        starts = 0

        def start(self, briefing):
            Counting.starts += 1
            self.counts = np.ones(briefing.n_actions)

        def predict(self, view):
            return self.counts / self.counts.sum()

        def observe(self, step):
            self.counts[step.action] += 1

    rows = [{"trial": name, "moves": name} for name in ("NNE", "WWN", "NNW")]
    together = ta.infer(WORLD, rows, [Counting, "exact", "smc(particles=16)"])
    assert Counting.starts == 1
    alone = [ta.infer(WORLD, [row], [Counting, "exact", "smc(particles=16)"]) for row in rows]
    assert_frame_equal(together, pl.concat(alone))


def test_columns_set_parameters_or_pass_through():
    rows = [
        {"trial": "a", "moves": "N", "start": "(2, 0)", "Rated": 3, "goal_A": 0.9},
        {"trial": "b", "moves": "E", "map": "A.S.B", "Rated": 4},
    ]
    table = ta.infer(WORLD, rows).filter(when="live", step=1)
    assert table.select("row", "col", "Rated", "goal_A_given").rows() == [
        (1, 0, 3, 0.9),
        (0, 3, 4, None),
    ]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ({"moves": "NW"}, "trial t, step 2: left is not a legal move at row 1, column 2"),
        ({"cells": "2,2 1,2 1,1"}, r"step 2: no move leads from row 1, .* column 1 \(wall\)"),
        ({"xy": "2,0 2,1 2,9"}, "step 2: no move leads from x 2, y 1 to x 2, y 9, which is off"),
        ({"xy": "2,2"}, "step 0: the path starts at x 2, y 2, and the game at x 2, y 0"),
        ({"moves": "NNEE.W"}, "step 6: the episode is over"),
        ({"moves": "NN", "ends": True}, "step 2: ends is true, but no move"),
        ({"moves": "NNEE.", "ends": False}, "step 5 ends the episode, yet ends is false"),
        ({"moves": "up rihgt"}, "move at step 2: 'rihgt'. Did you mean 'right'"),
        ({"moves": "WWDD"}, "unknown move at step 1"),
        ({"cells": "2,2 1"}, "must be pairs"),
        ({"moves": "N", "cells": "2,2"}, "has its path twice"),
        ({"moves": "N", "map": "S.S\nA.B"}, "step 1: up is not a legal"),
        ({"moves": "S", "map": "S.S\nA.B"}, "step 0: the path leaves open where the actor starts"),
        ({"moves": "N", "world": "flat"}, "unknown world 'flat'"),
        ({"path": "N"}, "has no path among its columns"),
    ],
)
def test_an_impossible_path_names_its_trial_and_step(row, message):
    with pytest.raises(ValueError, match=message):
        ta.infer(WORLD, [{"trial": "t", **row}])


CAMPUS = {"name": "food_trucks", "map": "....?\n.####\n.@...\nK...."}
PEEK = [(2, 1), (2, 0), (1, 0), (0, 0), (1, 0), (2, 0), (3, 0)]


def test_beliefs_live_and_in_hindsight_are_those_of_a_watcher_that_sees_no_actions():
    world = ta.Scenario(game=CAMPUS | {"bumps": True})
    table = ta.infer(world, [{"cells": PEEK, "ends": True, "world": "l"}])
    game = world.make_game(0)
    watcher = ta.watch(game, "exact(hindsight=True)", sensor="states")
    watcher.reset((2, 1, 0, 0, 0))
    live = []
    for move in ("left", "up", "up", "down", "down", "down", "eat"):
        watcher.predict()
        live.append(watcher.estimate())
        watcher.step([move])
    live.append(watcher.estimate())
    for when, expected in (("live", live), ("hindsight", watcher.hindsight())):
        found = table.filter(when=when).select("^belief_.*$", "^desire_.*$")
        np.testing.assert_allclose(found, [[*e.belief.probs, *e.desire.mean] for e in expected])
    first = table.filter(step=0)["belief_M"]
    assert first[1] > first[0] + 0.1  # it went to look, so it had hoped for M


def test_the_world_must_be_given_only_if_a_spectator_sees_it():
    with pytest.raises(ValueError, match=r"step 0: .* add a column `world` \(L, M, none\)"):
        ta.infer(ta.Scenario(game=CAMPUS), [{"cells": PEEK}])
    rows = [{"cells": PEEK}, *({"cells": PEEK, "world": world} for world in ("L", "M", "none"))]
    table = ta.infer(ta.Scenario(game=CAMPUS | {"secret": True}), rows)
    first, *others = table.drop("world").partition_by("trial", include_key=False)
    for other in others:
        assert_frame_equal(first, other)


def test_cells_hide_the_actions_and_the_observer_sums_over_them():
    world = ta.Scenario(game=CAMPUS | {"bumps": True})
    paths = [{"moves": move} for move in ("stay", "up", "eat")] + [{"cells": "2,1 2,1"}]
    table = ta.infer(world, [path | {"world": "L"} for path in paths]).filter(when="live")
    chances = np.array(table.select("p_stay", "p_up", "p_eat").row(0))
    *seen, hidden = table.filter(step=1).select("^desire_.*$").to_numpy()
    np.testing.assert_allclose(hidden, chances @ seen / chances.sum())


def test_a_game_with_no_board_takes_moves_but_no_cells():
    world = ta.Scenario(game={"name": "rps"})
    with pytest.raises(ValueError, match="on no board"):
        ta.infer(world, [{"cells": "0,0"}], "frequency")
    with pytest.raises(ValueError, match="step 1: the path leaves open"):
        ta.infer(world, [{"moves": "rock paper"}], "frequency")


def test_an_observer_that_cannot_be_copied_starts_afresh():
    class Closed(ta.Observer):
        def start(self, briefing):
            counts = np.ones(briefing.n_actions)
            self.counts = lambda: counts

        def predict(self, view):
            return self.counts() / self.counts().sum()

        def observe(self, step):
            self.counts()[step.action] += 1

    table = ta.infer(WORLD, [{"moves": "EE"}] * 2, Closed)
    assert_frame_equal(*table.partition_by("trial", include_key=False))
