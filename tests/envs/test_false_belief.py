import numpy as np
import pytest

import tomarena as ta

HALL = "A&.B\n#%##\nx@.."
PRIZE = 7


def story(game, choice="wait"):
    """Return the states of the likeliest story, up to when the seeker is set free."""
    openings, chances = game.start()
    states = [openings[[chances.argmax()]]]
    while game.legal(states[-1], 0).sum() == 1:
        choosing = game.legal(states[-1], 1).sum() > 1
        joint = np.array([[0, game.actions[1].index(choice) if choosing else 0]])
        states.append(game.successors(states[-1], joint)[0][:, 0])
    return np.concatenate(states)


def hall(seeker, **changes):
    scripts = {"seeker": {"only": seeker}, "mover": {"moves": "1 B put &"}}
    return ta.make("false_belief", **{"map": HALL, **scripts, **changes})


def test_scripts_walk_wait_and_put_on_time():
    states = story(hall("x 3 @"))
    assert states[:, 3:5].tolist() == [[2, 1], *[[2, 0]] * 3, *[[2, 1]] * 4]
    assert states[:, 6].tolist() == [1, 1, 2, 3, 3, 2, 1, 1]
    assert states[:, PRIZE].tolist() == [0] * 4 + [1] * 4


@pytest.mark.parametrize(
    ("script", "changes", "sees_prize", "is_seen"),
    [
        ("x", {}, False, False),
        ("&", {}, True, True),
        ("&", {"sight": 1}, False, False),
        ("%", {"map": "A&.B\n#%..\nx@##"}, True, False),
        ("", {"map": "A&..B\n####%\nx...@"}, False, False),  # cover hides what is behind it too
    ],
)
def test_who_sees_the_prize_put_and_who_is_seen(script, changes, sees_prize, is_seen):
    game = hall(script, **changes)
    states = story(game)
    put = states[[states[:, PRIZE].argmax()]]
    assert (game.percepts(put, 0)[0, PRIZE] == 1) == sees_prize
    assert (game.percepts(put, 1)[0, 3] != ta.HIDDEN) == is_seen
    fog = game.scene(tuple(put[0].tolist())).fog
    assert (tuple(put[0, 5:7]) not in fog[0]) == sees_prize
    assert game.percepts(states[-1:], 0)[0, [2, PRIZE]].tolist() == [ta.HIDDEN] * 2


def test_telling_shows_the_prize_and_a_meeting_is_kept_secret():
    game = hall("x", choices=["meet", "tell"])
    waits, tells, meets = (
        game.percepts(story(game, choice)[-1:], 0)[0] for choice in ("wait", "tell", "meet at B")
    )
    assert tells[PRIZE] == 1
    assert meets.tolist() == waits.tolist()


def test_a_world_is_made_without_code(tmp_path):
    (tmp_path / "flat.txt").write_text("C.&.D.E\n###.###\ny..@...")
    (tmp_path / "flat.toml").write_text("""
        watch = "player_0"
        [game]
        name = "false_belief"
        map = "flat.txt"
        prize = "D"
        seeker = { leaves = "& 4 y" }
        mover = { once = "C put 8 &", twice = "C put 8 E put &" }
        odds = { twice = 1 }
        [priors.player_0]
        policy = "believer"
        rationality = 5
        game = { odds = { once = 0.9, twice = 0.1 } }
    """)
    last = ta.run(tmp_path / "flat.toml", ["exact"]).frames[-1]
    assert last.world == 2
    assert last.state[3:5] == (0, 0)
    assert last.reports[0].estimate["belief"]["probs"] == pytest.approx([0.9, 0, 0.1])


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"map": "A&@"}, "at least two boxes"),
        ({"map": "A.@B"}, "exactly one &"),
        ({"map": "A&@BB"}, "at most one B"),
        ({"map": "A&@#B"}, "B is walled off"),
        ({"map": "A&@B#%"}, "% is walled off"),
        ({"seeker": {"s": "y"}}, "seeker's script 's': unknown word 'y'"),
        ({"seeker": {"s": "A put"}}, "only the mover may put"),
        ({"mover": {"m": "put"}}, "stands on a box"),
        ({"mover": {"m": "B 1"}}, "until time 1, as the time is 2"),
        ({"mover": {"m": "9999999999"}}, "at most 1,000 steps"),
        ({"mover": "B put"}, "mover must name 1 to 16 scripts"),
        ({"mover": {"only": ""}}, "share a name"),
        ({"odds": {"move": 1}}, "Did you mean 'moves'"),
        ({"odds": {"moves": 0.5}}, "must sum to 1"),
        ({"prize": "Z"}, "unknown box 'Z'"),
        ({"choices": "tell"}, "must be a list"),
        ({"choices": ["lie"]}, "unknown choice 'lie'"),
        ({"payoff": {"fond": 1}}, "Did you mean 'found'"),
    ],
)
def test_a_bad_world_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        ta.make("false_belief", **{"map": HALL, "seeker": {"only": ""}, **changes})
