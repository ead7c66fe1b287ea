import numpy as np
import polars as pl
import pytest

import tomarena as ta
from benchmarks.published import doors
from tomarena.model.dynamics import Dynamics


def legal_moves(game, moves):
    dynamics, names = Dynamics(game), game.actions[0]
    state = tuple(dynamics.openings[0].tolist())
    for move in moves:
        state = dynamics.lottery(state, (names.index(move),)).outcomes[0].state
    return [names[action] for action in dynamics.options(state).legal[0].nonzero()[0]]


def test_a_door_needs_a_key_and_uses_it_up():
    game = ta.make("doors_keys_gems", map=["AdkdB", "##S##"])
    assert legal_moves(game, ["up"]) == ["down", "take"]
    assert legal_moves(game, ["up", "take"]) == ["down", "unlock left", "unlock right"]
    assert legal_moves(game, ["up", "take", "unlock left"]) == ["down", "left"]
    assert legal_moves(game, ["up", "take", "unlock left", "left", "left", "take"]) == []


def test_a_world_needs_only_a_map_and_a_scenario(tmp_path):
    (tmp_path / "hall.txt").write_text(".......\n")
    (tmp_path / "hall.toml").write_text(
        """
        [game]
        name = "doors_keys_gems"
        map = "hall.txt"
        start = [0, 2]
        keys = [[0, 1]]
        doors = [[0, 4]]
        gems = { ruby = [0, 0], opal = [0, 6] }
        [seats.player_0]
        policy = "optimal"
        goal = "opal"
        """
    )
    record = ta.run(tmp_path / "hall.toml")
    assert [frame.actions[0] for frame in record.frames[1:]] == [2, 4, 3, 3, 8, 3, 3, 3, 4]
    assert ta.score(record)[0]["estimate"]["goal"]["probs"][1] > 0.95
    assert [sprite.kind for sprite in record.frames[-1].scene.sprites] == ["gem", "gem", "agent"]


@pytest.mark.parametrize("seed", range(12))
def test_every_gem_of_a_drawn_maze_can_be_won_and_most_need_a_key(seed):
    game = ta.make("doors_keys_gems", seed=seed, keys=1 + seed % 3)
    tables, reached = game.tables, game.tables.start > 0
    while not np.array_equal(
        reached, grown := reached | (reached.repeat(9) @ tables.transitions > 0)
    ):
        reached = grown
    ends = tables.states[reached & (tables.states[:, 4] == 1)].tolist()
    assert {(row, col) for row, col, *_ in ends} == set(game.vault.gems.values())
    assert len({(row, col) for row, col, _, opened, _ in ends if not opened}) <= 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"map": "S.k"}, "no gem"),
        ({"map": "A.."}, "one start"),
        ({"map": "A.S.A"}, "more than one gem A"),
        ({"map": "A#S"}, "walled off"),
        ({"map": "A.S\n.x."}, "line 2, column 2"),
        ({"map": "A#S", "keys": [[0, 1]]}, "a key is in a wall"),
        ({"map": "A.S", "doors": [[0, 0]]}, "a door shares row 0, column 0 with gem A"),
        ({"map": "A.S", "doors": [[0, 2]]}, "start is in a door"),
        ({"map": "A.S", "keys": 2}, "list of"),
        ({"map": "AS" + "k" * 11}, "the limit is 10"),
        ({"size": 1000}, "the limit is 40,000"),
        ({"size": 7, "gems": 9}, "no solvable maze"),
    ],
)
def test_a_bad_world_is_named(options, message):
    with pytest.raises(ValueError, match=message):
        ta.make("doors_keys_gems", **options)


def test_the_replanner_judges_as_people_do(public_data):
    data = public_data("doors_keys_gems")
    human = pl.read_csv(data / "human_mean.csv", schema_overrides={"scenario": pl.String})
    (ours,) = doors.judgments(data, ["replanner(budget=4, slip=0.2)"])
    assert ours[doors.KEYS].equals(human[doors.KEYS]) and ours.columns == human.columns
    assert doors.correlation(ours, human) > 0.89


def test_a_trials_own_judgments_never_choose_its_model():
    def table(values):
        keys = {"scenario": list("aabbcc"), "n_actions": [0, 1] * 3}
        return pl.DataFrame(keys | dict(zip(doors.VALUES, values, strict=True)))

    rng = np.random.default_rng(0)
    human = rng.random((3, 6))
    first, second = human.copy(), human + rng.normal(0, 0.01, (3, 6))
    first[:, :2] = rng.random((3, 2))  # it fits perfectly, but for trial a
    chosen = doors.held_out([table(first), table(second)], table(human))
    assert chosen.equals(table(np.hstack([first[:, :2], second[:, 2:]])))
