import inspect
import json
import signal
import subprocess
import sys
import time

import pytest
from PIL import Image
from typer.testing import CliRunner

import tomarena as ta
from tests import toys
from tomarena.cli.main import app

PRELUDE = "import numpy as np\nimport tomarena as ta\n"
FREQUENCY = PRELUDE + inspect.getsource(toys.Frequency)
COMMAND = [sys.executable, "-c", "from tomarena.cli.main import app; app()"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


def tomarena(*arguments):
    return CliRunner().invoke(app, arguments, catch_exceptions=False)


def test_with_no_display_it_says_so_and_prints_the_result():
    result = tomarena("run")
    assert result.exit_code == 0
    assert "no display" in result.stderr and "log loss" in result.stdout


@pytest.mark.parametrize(
    ("kind", "name"),
    [("games", "rps"), ("scenarios", "goals"), ("observers", "auto"), ("actors", "soft")],
)
def test_list(kind, name):
    listed = json.loads(tomarena("list", kind, "--json").stdout)
    assert name in [entry["name"] for entry in listed]
    assert all(entry["description"] for entry in listed)
    assert name in tomarena("list").stdout


def test_a_plug_in_file_scores_as_the_built_in_and_its_prints_stay_out_of_the_result(folder):
    (folder / "my file (1).py").write_text(FREQUENCY + "        print('hello')\n")
    result = tomarena(
        "run", "rps", "--json", "--observer", "my file (1).py:Frequency", "--observer", "frequency"
    )
    mine, built_in = json.loads(result.stdout)["observers"]
    assert set(mine) == {"name", "actor", "scores", "estimate"}
    assert mine["scores"]["log_loss"] == pytest.approx(built_in["scores"]["log_loss"])
    assert tomarena("check", "my file (1).py:Frequency").exit_code == 0


def test_a_replay_gives_the_runs_result_and_a_video():
    played = tomarena("run", "--headless", "--json", "--out", "new/r.jsonl")
    replayed = tomarena("replay", "new/r.jsonl", "--json", "--video", "v.gif")
    assert played.stdout == replayed.stdout
    with Image.open("v.gif") as video:
        assert video.n_frames >= json.loads(played.stdout)["moves"]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            FREQUENCY + "        1 / 0\n",
            "in observe at move 1 raised ZeroDivisionError at mine.py, line 12",
        ),
        (FREQUENCY + "        raise SystemExit\n", "raised SystemExit at mine.py, line 12"),
        (FREQUENCY + "  oops(\n", "mine.py, line 12"),
        (FREQUENCY.replace("/ self.counts.sum()", ""), "the prediction must sum to 1, not 5"),
        (FREQUENCY.replace("def predict", "def guess"), "predict"),
        (FREQUENCY.replace("class Frequency", "class Frequenzy"), "Did you mean 'Frequenzy'"),
        ("import absent_module", "No module named 'absent_module'"),
    ],
)
def test_a_faulty_plug_in_gets_one_message(folder, source, message):
    (folder / "mine.py").write_text(source)
    result = tomarena("run", "--headless", "--observer", "mine.py:Frequency")
    assert result.exit_code == 1 and not result.stdout
    assert message in result.stderr and result.stderr.count("\n") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run", "gaols"], "Did you mean 'goals'"),
        (["run", "absent.toml"], "no scenario file absent.toml"),
        (["run", "--out", "."], "is a folder"),
        (["run", "--video", "v.doc"], ".gif"),
        (["replay", "absent"], "no record file"),
        (["replay", __file__], "not a tomarena record"),
        (["check", "frequncy"], "Did you mean 'frequency'"),
    ],
)
def test_a_mistake_gets_one_message(arguments, message):
    result = tomarena(*arguments)
    assert result.exit_code == 1 and message in result.stderr


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (
            "class Mine(ta.Observer):\n"
            "    def predict(self, view): return np.random.dirichlet(np.ones(len(view.legal)))",
            "two runs differ",
        ),
        (
            "class Mine(ta.Policy):\n"
            "    def begin(self, minds): return np.ones(minds.n_actions)\n"
            "    def probs(self, minds, counts): return counts / counts.sum()\n"
            "    def update(self, minds, counts, percept):\n"
            "        counts[0] += 1\n"
            "        return counts",
            "changed the old memory",
        ),
        (
            "from tests.toys import Race\n"
            "class Mine(Race):\n"
            "    def gains(self, *_): return [np.random.rand()]",
            "depend on that row alone",
        ),
    ],
)
def test_check_finds_impure_plug_ins(folder, source, message):
    (folder / "mine.py").write_text(PRELUDE + source)
    result = tomarena("check", "mine.py:Mine")
    assert result.exit_code == 1 and message in result.stdout


def test_users_text_stays_text_in_the_terminal(folder):
    (folder / "s.toml").write_text('title = "[bold]x \\u001b[2J :cat:"\ngame = "goals"')
    assert tomarena("run", "s.toml").stdout.startswith("[bold]x  [2J :cat:")


def test_a_record_replaces_no_other_file_and_follows_a_link(folder):
    (folder / "s.toml").write_text('game = "goals"')
    assert "not a record" in tomarena("run", "s.toml", "--out", "s.toml").stderr
    assert (folder / "s.toml").read_text() == 'game = "goals"'
    (folder / "link").symlink_to("real")
    for seed in "12":
        tomarena("run", "--headless", "--seed", seed, "--out", "link")
    assert (folder / "link").is_symlink() and ta.read_record("real").header.seed == 2


def test_a_package_adds_names_through_entry_points(folder):
    (folder / "extra.py").write_text(FREQUENCY)
    (info := folder / "extra-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: extra\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[tomarena.observers]\nextra = extra:Frequency\n")
    output = subprocess.check_output(
        [*COMMAND, "run", "--headless", "--json", "--observer", "extra"]
    )
    assert json.loads(output)["observers"][0]["name"] == "extra"


def test_help_imports_nothing_heavy():
    code = (
        "import sys, tomarena.cli.main; print({'numpy', 'pydantic', 'pygame'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.mark.skipif(sys.platform == "win32", reason="sends a POSIX signal")
def test_an_interrupted_run_leaves_earlier_files_whole(folder):
    (folder / "long.toml").write_text('game = "rps"\nsteps = 10_000_000\nobservers = "frequency"')
    for name in ("r.jsonl", "v.gif"):
        (folder / name).write_text("earlier")
    arguments = ["run", "long.toml", "--headless", "--out", "r.jsonl", "--video", "v.gif"]
    unfinished = folder / "r.unfinished-1.jsonl"
    with subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (
            unfinished.exists() and unfinished.stat().st_size > 5000
        ):
            time.sleep(0.02)
        process.send_signal(signal.SIGTERM)
        errors = process.communicate()[1]
    assert process.returncode == 130 and "Traceback" not in errors
    assert (folder / "r.jsonl").read_text() == (folder / "v.gif").read_text() == "earlier"
    assert ta.read_record(unfinished).frames
    assert len(list(folder.iterdir())) == 4
