import numpy as np
import pytest
from tomarena.envs.pomdp_file import read_pomdp

import tomarena as ta
from tomarena.planning.beliefs import POMDP, BeliefPlanner

HEAD = "discount: 0.9\nstates: a b\nactions: go stop\nobservations: x y\n"
VALID = HEAD + "T: * identity\nO: * uniform\n"


def value(game):
    return BeliefPlanner(POMDP(game), game.weights(game.payoff)).value()[0]


@pytest.mark.parametrize(("discount", "worth"), [(0.75, 1.933439), (0.95, 19.371368)])
def test_tigers_value(discount, worth):
    assert value(ta.make("tiger", discount=discount)) == pytest.approx(worth, abs=1e-6)


def test_the_published_tiger_file(public_data):
    game = ta.make("pomdp", file=public_data("pomdp_files") / "tiger_aaai.POMDP")
    assert value(game) == pytest.approx(1.933439, abs=1e-6)


def dense(problem):
    arrays = np.zeros((2, 3, 2, 3, 2))
    arrays[(slice(None), *problem.outcomes.T)] = problem.chances, problem.rewards
    return arrays


@pytest.mark.parametrize("seed", range(10))
def test_entries_of_every_form_override_in_order(seed):
    rng = np.random.default_rng(seed)
    lines = ["values: cost # upside down", "observations: 2", "states: a b c", "actions:go stop"]
    lines += ["discount : .5", "T: * uniform", "O: * uniform"]
    names = {"A": ["go", "stop"], "S": ["a", "b", "c"], "O": ["0", "1"]}
    arrays = {"T": np.full((2, 3, 3), 1 / 3), "O": np.full((2, 3, 2), 0.5)}
    arrays["R"] = np.zeros((2, 3, 3, 2))
    for head in rng.choice([*"TORR"], 25):
        axes = {"T": "ASS", "O": "ASO", "R": "ASSO"}[head]
        depth = len(axes) - rng.integers(head != "R", 3)
        picks = [rng.integers(-1, len(names[axis])) for axis in axes[:depth]]
        words = [
            "*" if i < 0 else rng.choice([str(i), names[axis][i]])
            for i, axis in zip(picks, axes, strict=False)
        ]
        shape = arrays[head].shape[depth:]
        if head == "R":
            values = rng.normal(size=shape)
        else:
            values = rng.multinomial(4, np.full(shape[-1], 1 / shape[-1]), shape[:-1]) / 4
        arrays[head][tuple(slice(None) if i < 0 else i for i in picks)] = values
        start = f"{head}: {' : '.join(words)}"
        if head != "R" and len(shape) == 1 and rng.random() < 0.5:
            lines += [f"{start} : * 0", *(f"{start}:{i} {v}" for i, v in enumerate(values) if v)]
        else:
            lines += [start, " ".join(map(str, np.ravel(values)))]
    chances, rewards = dense(read_pomdp("\n".join(lines)))
    expected = np.einsum("ast,ato->sato", arrays["T"], arrays["O"])
    assert chances == pytest.approx(expected)
    assert rewards == pytest.approx(-arrays["R"].swapaxes(0, 1) * (expected > 0))


@pytest.mark.parametrize(
    ("line", "start"),
    [
        ("", [0.5, 0.5]),
        ("start: uniform", [0.5, 0.5]),
        ("start:\n0.2 8e-1", [0.2, 0.8]),
        ("start: 1 0", [1, 0]),
        ("start: b", [0, 1]),
        ("start: 1", [0, 1]),
        ("start include: a", [1, 0]),
        ("start exclude: 0", [0, 1]),
    ],
)
def test_starts_and_resets(line, start):
    problem = read_pomdp(f"{HEAD}{line}\nT: * : * reset\nO: * : * : x 1\n")
    assert problem.start == pytest.approx(start)
    first = (problem.outcomes[:, :2] == 0).all(1)
    assert np.bincount(problem.outcomes[first, 2], problem.chances[first], 2) == pytest.approx(
        start
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VALID + "T: og : a : a 1", "line 7: unknown action 'og'"),
        (VALID + "T: go : 2 : a 1", "line 7: unknown state '2'"),
        (VALID + "T: go\n1 0\n0.5 0.4", r"line 9: .*`T: go : b` sum to 0.9"),
        (VALID + "T: go\n1 0\n0,5 0,5", "line 9: expected a number, not '0,5'"),
        (VALID + "T: go\n1 0\n1", "line 7: `T:` needs 2 x 2 numbers here, not 3"),
        (VALID + "O: go : a\n1 0\n1", "line 9: `O:` needs 2 numbers"),
        (VALID + "O: go : a\n-0.5 1.5", "line 8: -0.5 is not a probability"),
        (VALID + "R: go 1", "line 7: write `R: action : state : state : observation`"),
        (VALID + "R: go : a : a : x nan", "line 7: expected a number"),
        (VALID + "R: go : a : a : x 1e999", "line 7: expected a number"),
        (VALID + "R: go :", "line 7: write"),
        (VALID + "Q: go", "line 7: unknown keyword 'Q'"),
        (VALID + "states: 3", "line 7: states was already given on line 2"),
        (VALID + "start: 0.5 0.6", "line 7: the start must sum to 1"),
        (VALID + "start exclude: a b", "line 7: this leaves no state"),
        (VALID + "values: gain", "line 7: values must be"),
        (VALID.replace("0.9", "2"), "line 1: the discount must be"),
        (VALID.replace("a b", "a a"), "line 2: the names of states must differ"),
        (VALID.replace("a b", "0"), "line 2: there must be 1 to"),
        (VALID.replace("a b", "90000").replace("identity", "uniform"), "line 5: T is given over"),
        (VALID.replace("observations: x y", ""), "line 5: `observations:` is missing"),
        (VALID.replace("O: *", "O: go"), "line 3: `O: stop : a` is never given"),
        ("my problem\n" + VALID, "line 1: expected a keyword, not 'my'"),
        ("\n", "line 1: `discount:` is missing"),
    ],
)
def test_a_malformed_file_names_its_line(tmp_path, text, message):
    (file := tmp_path / "bad.POMDP").write_text(text)
    with pytest.raises(ValueError, match=f"bad.POMDP, {message}"):
        ta.make("pomdp", file=file)


def test_the_game_pays_and_moves_as_the_file_says():
    game = ta.make("pomdp")
    tables = game.tables
    worn = tables.index([(1, 2)])[0]
    assert tables.features[0][worn, :, 0] == pytest.approx([0.6 * 2 - 0.4 * 4, -0.5, -3])
    after = tables.transitions[[worn * 3], :].toarray()[0]
    assert after[tables.index([(1, 0), (1, 1)])] == pytest.approx([0.6, 0.4])
    assert game.percepts(np.array([(1, 0)]), 0).tolist() == [[ta.HIDDEN, 0]]


def test_each_missing_colon_names_its_own_line():
    lines = [
        *HEAD.splitlines(),
        *("values: cost", "start: 0.3 0.7", "T: go", "identity", "T: stop : a : a 1"),
        *("T: stop : b", "0 1", "O: go", "uniform", "O: stop", "uniform", "R: go : * : * : * 1"),
    ]
    read_pomdp("\n".join(lines))
    for number, line in enumerate(lines):
        for at in (at for at, letter in enumerate(line) if letter == ":"):
            broken = [*lines[:number], f"{line[:at]} {line[at + 1 :]}", *lines[number + 1 :]]
            with pytest.raises(ValueError, match=f"line {number + 1}:"):
                read_pomdp("\n".join(broken))


def test_a_name_that_is_a_keyword_may_open_a_line():
    text = VALID.replace("a b", "\nL\nR") + "R: go : R : * : * 1\n"
    assert read_pomdp(text).states == ["L", "R"]


@pytest.mark.parametrize("limit", [None, 0])
def test_at_discount_one_a_believer_looks_max_steps_ahead(limit):
    game = ta.make("tiger", discount=1)
    game.max_steps = 3
    desires = [game.weights(game.payoff)] * 2
    planner = BeliefPlanner(POMDP(game), desires, [1, 0.75], limit=limit)
    # Listen twice; then open a door if the growls agree, and otherwise listen again.
    worth = -2 + 10 * 0.85**2 - 100 * 0.15**2 - 2 * 0.85 * 0.15
    assert planner.value() == pytest.approx([worth, 1.933439], abs=1e-4)
