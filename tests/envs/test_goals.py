import numpy as np
import pytest

import tomarena as ta

MAP = "#####\n#S.A#\n#.#.#\n#B..#\n#####"


def steps_to(game, goal):
    mdp = game.tables.mdp()
    values = ta.plan(mdp, game.goal_desire(goal, 0), soft=False, discount=1).values
    return -mdp.start @ values - 1  # the last step takes the goal


def test_planned_walks_have_the_published_lengths(public_data):
    folder = public_data("movingai_arena")
    for line in (folder / "arena.map.scen").read_text().splitlines()[1::10]:
        *_, x, y, goal_x, goal_y, length = line.split()
        goals = {"G": (int(goal_y), int(goal_x))}
        game = ta.make(
            "goals", map=folder / "arena.map", start=(int(y), int(x)), goals=goals, diagonal=True
        )
        assert steps_to(game, 0) == pytest.approx(float(length), abs=1e-5)


def test_the_observer_finds_the_goal_on_the_arena_map(public_data):
    record = ta.run(f"goals(map={str(public_data('movingai_arena') / 'arena.map')!r})", seed=1)
    assert record.frames[-1].terminated
    assert ta.score(record)[0]["estimate"]["goal"]["probs"][record.header.truths[0]["goal"]] > 0.99


@pytest.mark.parametrize("seed", range(8))
def test_drawn_mazes_can_be_walked(seed):
    game = ta.make("goals", size=(5 + seed, 12), seed=seed)
    rows = [sprite for sprite in game.scene((1, 1, 0)).sprites if sprite.kind == "goal"]
    walks = game.grid.distances(game.start()[0][0, :2])
    assert [steps_to(game, g) for g in range(4)] == pytest.approx(
        [walks[s.row, s.col] for s in rows]
    )


@pytest.mark.parametrize(
    "saved",
    [MAP.replace("\n", "\r\n"), f"\ufeff{MAP}", f"\n\n{MAP}\n\n", MAP.replace("\n", "  \n\t")],
)
def test_a_map_reads_the_same_however_it_was_saved(saved, tmp_path):
    (tmp_path / "m.txt").write_bytes(saved.encode())
    game, clean = ta.make("goals", map=tmp_path / "m.txt"), ta.make("goals", map=MAP)
    assert game.scene((1, 1, 0)) == clean.scene((1, 1, 0))
    assert np.array_equal(game.tables.start, clean.tables.start)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"map": "S..\n.A\n..."}, "line 2: this row has 2 cells and the map is 3 wide"),
        ({"map": "S..\n.?A"}, r"line 2, column 2: unknown character '\?'"),
        ({"map": "S#A"}, "goal A, at row 0, column 2, is walled off"),
        ({"map": ""}, "empty"),
        ({"map": "arena"}, "looks like a file's name"),
        ({"map": "###"}, "no open cell"),
        ({"map": "absent.map"}, "no map file absent.map"),
        ({"map": "type octile\nheight 2\nwidth 2\nmap\n.."}, "height as 2 but has 1 rows"),
        ({"map": "S.", "goals": 3}, "room for 1 goals"),
        ({"map": MAP, "start": (0, 0)}, "start is in a wall"),
        ({"size": 10**6}, "size must be a whole number from 5 to 4,096"),
        ({"mapp": MAP}, "Did you mean 'map'"),
    ],
)
def test_a_bad_map_is_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        ta.make("goals", **parameters)
