"""The Bayesian observers against brute force, where states, actions or memories are hidden."""

import itertools

import numpy as np
import pytest

import tomarena as ta
from tests import toys

GAME = {"map": "*.~\n.@.", "slip": 0.2}
DESIRES = [{"flowers": 2}, {"water": 2}, {"flowers": -1, "water": -1}]


class Kept(ta.Observer):
    """Passes everything on to another observer, and keeps the steps."""

    def __init__(self, name):
        self.inner, self.steps = ta.make_observer(name), []
        for method in ("start", "begin", "estimate", "hindsight"):
            setattr(self, method, getattr(self.inner, method))

    def predict(self, view):
        return self.inner.predict(view)

    def observe(self, step):
        self.steps.append(step)
        self.inner.observe(step)


def reading_chance(lens, reading, state):
    missed = 1 if lens.blind and state[0] == 0 else lens.dropout
    if reading == (ta.HIDDEN,) * 2:
        return missed
    right = [
        (1 - lens.noise) * (a == b) + lens.noise / n
        for a, b, n in zip(reading, state, (2, 3), strict=True)
    ]
    return (1 - missed) * np.prod(right)


@pytest.mark.parametrize("observer", ["exact", "exact(hindsight=True)", "smc(particles=3000)"])
@pytest.mark.parametrize(
    "sensor",
    [{"blind": [[0, 0, 0, 2]]}, {"noise": 0.3}, {"dropout": 0.5, "noise": 0.1, "actions": False}],
)
def test_a_lossy_sensor_matches_the_sum_over_all_paths(observer, sensor):
    kept, lens = Kept(observer), ta.Lens(**sensor)
    priors = {"player_0": {"policy": "soft", "desire": {"choice": DESIRES}}}
    ta.run(
        toys.scenario(game={"name": "terrain", **GAME}, steps=4, sensor=sensor, priors=priors),
        [kept],
        2,
    )

    game = ta.make("terrain", **GAME)
    weights = np.array([game.weights(desire) for desire in DESIRES])
    policies = ta.plan(game.tables.mdp(), weights).policy
    moves = game.tables.transitions.toarray().reshape(6, 5, 6)
    totals = np.zeros(3)
    for path in itertools.product([4], *[range(6)] * 4):
        chances = np.ones(3)
        for step, state, after in zip(kept.steps, path, path[1:], strict=False):
            read = (
                1
                if step.seen[0] == ta.HIDDEN
                else lens.noise / 5 + (1 - lens.noise) * np.eye(5)[step.seen[0]]
            )
            chances *= policies[:, state] @ (read * moves[state, :, after])
            chances *= reading_chance(lens, step.after.percept, divmod(after, 3))
        totals += chances
    error = 0.06 if observer.startswith("smc") else 1e-5
    assert kept.estimate().desire.mean == pytest.approx(totals @ weights / totals.sum(), abs=error)


class Fickle(ta.Policy):
    """Mostly plays its present goal, which is redrawn at three steps in ten."""

    def begin(self, minds):
        return None

    def update(self, minds, goal, percept):
        return goal

    def whims(self, minds, goal):
        return [(0.5 if goal is None else 0.15 + 0.7 * (new == goal), new) for new in (0, 1)]

    def probs(self, minds, goal):
        return 0.2 + 0.6 * np.eye(2)[goal]

    def reveal(self, minds, goal):
        return {"goal": np.eye(2)[goal]}


def test_a_changing_memory_is_filtered_and_smoothed():
    game = ta.make("pennies")
    game.goals, moves = ["heads", "tails"], [0, 0, 1, 0, 1, 1]
    watcher = ta.watch(game, "exact(hindsight=True)", prior=ta.Prior(policy=Fickle))
    for move in moves:
        watcher.step((move, 0))
    paths = np.array(list(itertools.product((0, 1), repeat=7)))
    chances = np.where(np.diff(paths), 0.15, 0.85).prod(1) * np.where(
        paths[:, :6] == moves, 0.8, 0.2
    ).prod(1)
    expected = chances @ paths / chances.sum()
    assert [e.goal.probs[1] for e in watcher.hindsight()] == pytest.approx(expected)
    assert watcher.estimate().goal.probs[1] == pytest.approx(expected[-1])


def test_a_hidden_card_is_read_from_the_bet():
    game = toys.Cards()
    game.worlds, game.world = ["low", "high"], lambda states: states[:, 0]
    for move, high in [("raise", 1), ("check", 1 / 3)]:
        watcher = ta.watch(game, "exact", prior=ta.Prior(policy="random"))
        watcher.reset((1, 0))
        assert watcher.predict() == pytest.approx([0, 0.75, 0.25])
        watcher.step({"player_0": move})
        assert watcher.estimate().world.probs[1] == pytest.approx(high)
