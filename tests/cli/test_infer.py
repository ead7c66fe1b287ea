import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import tomarena as ta
from benchmarks import published
from tests.cli.test_commands import folder, tomarena  # noqa: F401
from tomarena.arena.files import replacing

WORLD = 'questions = ["goal"]\n[game]\nname = "goals"\nmap = ["A...B", ".#.#.", "..S.."]\n'
HEADER, *ROWS = "trial,step,x,y", "a,0,2,0", "a,1,2,1", "a,2,2,2", "b,0,2,0", "b,1,1,0"
CLEAN = "\n".join([HEADER, *ROWS])


def infer(text, *options):
    Path("w.toml").write_text(WORLD)
    Path("p.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return tomarena("infer", "w.toml", "p.csv", *options)


def test_the_files_the_json_and_the_library_agree():
    result = infer(CLEAN, "--estimates", "out/e.csv", "--predictions", "out/p.csv", "--json")
    table = ta.infer("w.toml", "p.csv")
    np.testing.assert_allclose(pl.read_csv("out/e.csv")["goal_A"], table["goal_A"])
    np.testing.assert_allclose(pl.read_csv("out/p.csv")["p_up"], table["p_up"].drop_nulls())
    steps = [step for trial in json.loads(result.stdout)["trials"] for step in trial["steps"]]
    assert [step["goal_A"] for step in steps] == table["goal_A"].to_list()
    assert np.asarray(Image.open("out/e.sheet.png")).std() > 0


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(HEADER, HEADER.upper()).replace(",", " , "),
        CLEAN.replace("\n", "\n\n,,,\n"),
        "Paths, by step\nMoves\n\n" + CLEAN,
        "\n".join([HEADER, *ROWS[2::-1], *ROWS[:2:-1]]),
        "\n".join(",".join(f' "{cell}" ' for cell in row.split(",")) for row in (HEADER, *ROWS)),
        CLEAN.replace(",2", ",2.0").replace("\n", ",\n"),
    ],
)
def test_files_as_people_save_them_give_the_same_result(text):
    assert infer(text, "--json").stdout == infer(CLEAN, "--json").stdout != ""


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (CLEAN + "\nb,1,3,0", "line 7: trial b already has a step 1, at p.csv, line 6"),
        (CLEAN + "\nb,3,0,0", "line 7: trial b lacks step 2"),
        (CLEAN + "\nb,2,1,1", "line 7: trial b, step 2: no move leads"),
        (CLEAN + "\nb,2,0,", "line 7: trial b: its y is missing"),
        (CLEAN + "\n,2,0,0", "line 7: the trial's name is missing"),
        (CLEAN + "\nb,2,0.5,0", "line 7: trial b: x must be a whole number"),
        (CLEAN + "\nb,2,0,0,late", "line 7: 'late', in column 5, has no heading"),
        ('moves,note\nN,"open\nE,shut\n', "line 2"),
        ("step,move\n2,N", "line 2: trial 1 lacks its first step"),
        ("trial,moves\na,N\na,E", "line 3: trial a already has a path"),
        ("moves,Moves\nN,N", "two columns are called 'moves'"),
        ("moves,ends\nN,maybe", "line 2: trial 1: ends must be true or false"),
        ("moves,map\nN,gone.txt", "line 2: trial 1: w.toml: the game goals: there is no map"),
        ("move,diagonal\nN,true\nN,false", "line 3: trial 1 has another diagonal"),
        (HEADER, "has no trials"),
        ("", "has no path"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_faulty_file_names_its_line_and_writes_nothing(text, message):
    result = infer(text, "--estimates", "e.csv")
    assert (result.exit_code, result.stdout) == (1, "") and message in result.stderr
    assert sorted(path.name for path in Path().iterdir()) == ["p.csv", "w.toml"]


def test_a_map_file_is_found_beside_the_table():
    Path("stimuli").mkdir()
    Path("stimuli/line.txt").write_text("C.S.D")
    Path("stimuli/p.csv").write_text("moves,map\nEE,line.txt")
    assert "D (" in tomarena("infer", "goals", "stimuli/p.csv").stdout


def test_users_text_is_never_a_formula():
    infer("trial,moves,@who,score\n=1+1,N,-cmd|x,-2.5\n007,E,+a,", "--estimates", "e.csv")
    first, *_, last = csv.DictReader(Path("e.csv").read_text().splitlines())
    assert [first[name] for name in ("trial", "'@who", "score")] == ["'=1+1", "'-cmd|x", "-2.5"]
    assert (last["trial"], last["'@who"]) == ("007", "'+a")


@pytest.mark.parametrize(
    "options",
    [
        ("--estimates", "./p.csv"),
        ("--predictions", "link.csv"),
        ("--sheet", "w.toml"),
        ("--estimates", "map.txt"),
        ("--estimates", "e.csv", "--predictions", "e.csv"),
    ],
)
def test_no_output_overwrites_an_input_or_another(options):
    Path("link.csv").symlink_to("p.csv")
    assert infer(CLEAN, *options).exit_code == 1
    assert (Path("p.csv").read_text(), Path("w.toml").read_text()) == (CLEAN, WORLD)


def test_a_file_is_replaced_only_when_whole():
    Path("e.csv").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), replacing(Path("e.csv")) as file:
        file.write(b"half")
        raise KeyboardInterrupt
    assert [path.read_text() for path in Path().iterdir()] == ["earlier"]


def test_help_imports_nothing_heavy():
    code = "import sys; from tomarena.cli.main import app\n"
    code += "app(['infer', '--help'], standalone_mode=False)\n"
    code += "assert not {'polars', 'numpy', 'pygame'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).returncode == 0


@pytest.mark.parametrize(
    ("name", "model", "expected"),
    [
        ("doors_keys_gems", {"model": "ap"}, {"goal": (0.891, 216)}),
        (
            "baker2017_foodtrucks",
            {"model": "btom", "beta": 2.5},
            {"desire": (0.908, 219), "belief": (0.783, 219)},
        ),
    ],
)
def test_correlations_of_the_authors_own_predictions(public_data, name, model, expected):
    data = published.folder(name, public_data(name).parent)
    assert published.folder(name, data) == data
    stored = pl.read_csv(data / "model_predictions.csv", infer_schema_length=None).filter(**model)
    found = published.correlations(name, data, stored)
    assert {measure: (round(r, 3), n) for measure, (r, n) in found.items()} == expected
