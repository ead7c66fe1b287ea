import math

import pytest

import tomarena as ta
from tests import toys
from tomarena.scoring.scores import brier, log_loss

GOALS = '[game]\nname = "goals"\n'


def write(folder, text):
    (folder / "s.toml").write_text(text, encoding="utf-8")
    return folder / "s.toml"


def test_files_are_found_beside_the_scenario(tmp_path):
    (tmp_path / "m.txt").write_text("A.S.B")
    (tmp_path / "mine.py").write_text("from tests.toys import Frequency")
    text = (
        f'\ufeffobservers = "mine.py:Frequency"\n{GOALS}map = "m.txt"\n[seats.player_0]\ngoal = "B"'
    )
    record = ta.run(write(tmp_path, text))
    assert record.frames[-1].state == (0, 4, 1)
    assert record.header.observers[0].name == "mine.py:Frequency"


def test_a_seats_fields_stay_out_of_the_published_prior():
    scenario = toys.scenario(game="goals", seats={"player_0": {"goal": "B"}})
    record = ta.run(scenario, ["exact"])
    assert record.header.truths[0]["goal"] == 1
    assert record.frames[0].reports[0].estimate["goal"]["probs"] == pytest.approx([0.25] * 4)


def test_a_mixture_is_drawn_by_its_weights():
    kinds = [{"policy": "cycle", "weight": 3}, {"policy": "random"}]
    scenario = toys.scenario(
        game="pennies", priors={"player_0": kinds}, seats={"player_1": kinds[1]}
    )
    drawn = [ta.Match(scenario, [], seed).header.truths[0]["policy"] for seed in range(200)]
    assert drawn.count("cycle") == pytest.approx(150, abs=20)


def test_a_policy_object_can_sit_and_be_recorded(tmp_path):
    seats = {"player_0": {"policy": ta.make_policy("cycle")}}
    record = ta.run(toys.scenario(game="rps", steps=2, seats=seats), [], out=tmp_path / "r")
    assert ta.read_record(tmp_path / "r") == record


def test_an_observer_can_take_a_seat(tmp_path):
    (tmp_path / "counter.py").write_text(
        "from tests.toys import Frequency\n"
        "class Counter(Frequency):\n"
        "    def act(self, view): return (self.counts.argmax() + 1) % 3\n"
    )
    text = """game = "rps"\nobservers = []\nsteps = 10
    seats.player_0.observer = "counter.py:Counter"
    seats.player_1.policy = "cycle(['paper'])"
    """
    assert ta.score(ta.run(write(tmp_path, text)))[0]["scores"]["payoff"] == 9


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"episode = 2\n{GOALS}", "Did you mean 'episodes'"),
        (f"episodes = 0\n{GOALS}", "episodes: input should be greater than or equal to 1"),
        (f"version = 2\n{GOALS}", "has version 2"),
        (f"{GOALS}size = ", "not valid TOML"),
        ("title = 'x'", "game: field required"),
        ("[game]\nsize = 9", "needs a name"),
        (f"{GOALS}sise = 9", "Did you mean 'size'"),
        (f"{GOALS}episodes = 9", "belongs above"),
        (f"{GOALS}[seats.player_1]", "unknown player 'player_1'"),
        (f"{GOALS}[seats.player_0]\ngoal = 'Z'", r"\[seats.player_0\]: unknown goal 'Z'"),
        (f"{GOALS}[seats.player_0]\npolicy = 'boltzman'", "Did you mean 'boltzmann'"),
        (f"{GOALS}[seats.player_0]\npolicy = ['soft']", "policy must be"),
        ("game = 'rps'\n[seats.player_0]\nobserver = 3", "no observer"),
        (f"{GOALS}[priors.player_0]\nrationality.norml = [0, 1]", "Did you mean 'normal'"),
        (
            f"{GOALS}[priors.player_0]\ngoal = {{ choice = ['A', 'B'], probs = [0.5, 0.6] }}",
            r"\[priors.player_0\]: goal: probs must sum to 1, not 1.1",
        ),
    ],
)
def test_a_bad_scenario_is_named(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        ta.Match(write(tmp_path, text))


def test_log_loss_mixes_in_uniform_and_renormalises():
    assert log_loss([0.2, 0.2, 0.6], [0, 1], 0) == pytest.approx(math.log(2))
    assert log_loss([1, 0], [0, 1], 1) == pytest.approx(-math.log(0.5e-6))
    assert brier([0.25, 0.75], [1]) == pytest.approx(2 * 0.75**2)


def test_forced_moves_are_not_scored():
    seats = dict.fromkeys(["player_0", "player_1"], {"policy": "random"})  # noqa: RUF024
    scenario = toys.scenario(game="tests.toys:Cards", episodes=20, seats=seats)
    for result in ta.score(ta.run(scenario, ["uniform"])):
        assert result["scores"]["log_loss"] == pytest.approx(math.log(2))
