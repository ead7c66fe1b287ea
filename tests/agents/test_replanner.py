"""Boundedly rational inverse planning, against a sum over every budget, plan and slip."""

from collections import Counter
from functools import cache

import numpy as np
import pytest
from scipy.stats import nbinom

import tomarena as ta
from tests import toys
from tomarena.model.dynamics import Dynamics
from tomarena.planning.search import Graph, likeliest_outcomes, search

MAP = ["A.d..B", "##..k#", "C.d.S."]
SLIP = 0.15
PATHS = [
    ["left", "up", "up", "down", "right", "take", "up", "left", "unlock left", "left"],
    ["up", "take", "left", "down", "unlock left", "up", "up", "right"],  # now A is out of reach
]


class Reference:
    """An actor who holds its whole plan in mind, written without the product's search."""

    def __init__(self, game, goal, budget):
        self.game, self.goal, self.dynamics = game, goal, Dynamics(game)
        self.budgets = nbinom(2, 2 / (budget + 1), loc=1)
        self.plans = cache(self._plans)

    def moves(self, state):
        legal = self.dynamics.options(state).legal[0].nonzero()[0].tolist()
        return {a: self.dynamics.lottery(state, (a,)).outcomes[0].state for a in legal}

    def _plans(self, root):
        gem = self.game.vault.gems[self.game.goals[self.goal]]
        walks, depths, parents, queue = self.game.grid.distances(gem), {root: 0}, {root: []}, [root]
        for state in queue:
            for action, after in self.moves(state).items():
                if after[-1] and after[:2] != gem:
                    continue
                if after not in depths:
                    depths[after], parents[after] = depths[state] + 1, []
                    queue.append(after)
                if depths[after] == depths[state] + 1:
                    parents[after].append((state, action))

        def rank(state):  # taking the gem is free, and comes last among its ties
            return depths[state] - state[-1] + walks[state[:2]], depths[state] - state[-1] / 2

        def paths(state):
            ways = parents[state]
            found = [((*p, a), c / len(ways)) for before, a in ways for p, c in paths(before)]
            return found or [((), 1)]

        order, plans = sorted(queue, key=rank), Counter()
        for spent, last in enumerate(order[1:], 1):
            tied = [last] if last[-1] else [state for state in order if rank(state) == rank(last)]
            chance = self.budgets.sf(spent - 1) if last[-1] else self.budgets.pmf(spent)
            for state in tied:
                for path, share in paths(state):
                    plans[path] += chance * share / len(tied)
            if last[-1]:
                break
        plans[(None,)] = 1 - plans.total()  # the search ran dry, so it moves at random
        return plans

    def likelihood(self, actions):
        state, held = tuple(self.dynamics.openings[0].tolist()), {(): 1}
        for action in actions:
            moves, later = self.moves(state), Counter()
            for kept, weight in held.items():
                for plan, chance in ({kept: 1} if kept else self.plans(state)).items():
                    made = SLIP / len(moves) + (1 - SLIP) * (plan[0] == action)
                    made = 1 / len(moves) if plan[0] is None else made
                    later[plan[1:] if plan[0] == action else ()] += weight * chance * made
            state, held = moves[action], later
        return held.total()


@cache
def likelihoods(path, budgets):
    game = ta.make("doors_keys_gems", map=MAP)
    actions = [game.actions[0].index(move) for move in PATHS[path]]
    return np.array(
        [[Reference(game, goal, b).likelihood(actions) for b in budgets] for goal in range(3)]
    )


def watched(observer, path, rationality, **options):
    prior = ta.Prior(policy=f"replanner(4, {SLIP})", goal="any", rationality=rationality)
    watcher = ta.watch(ta.make("doors_keys_gems", map=MAP), observer, prior=prior, **options)
    chance = 1
    for move in PATHS[path]:
        chance *= watcher.predict()[watcher.game.actions[0].index(move)]
        watcher.step(move)
    return watcher, chance


@pytest.mark.parametrize("path", [0, 1])
@pytest.mark.parametrize("sensor", ["public", "states"])
def test_exact_matches_the_sum_over_all_plans(path, sensor):
    joint = likelihoods(path, (2, 20))
    watcher, chance = watched("exact(hindsight=True)", path, ta.Choice([0.5, 5]), sensor=sensor)
    assert chance == pytest.approx(joint.mean(), rel=1e-5)
    for estimate in (watcher.estimate(), *watcher.hindsight()):
        assert estimate.goal.probs == pytest.approx(joint.sum(1) / joint.sum(), rel=1e-5)
        assert estimate.rationality.mean == pytest.approx(joint.sum(0) @ [0.5, 5] / joint.sum())


def test_smc_comes_close():
    joint = likelihoods(1, (2, 20))
    watcher, _ = watched("smc(particles=1500, sweeps=2)", 1, ta.Choice([0.5, 5]))
    assert watcher.estimate().goal.probs == pytest.approx(joint.sum(1) / joint.sum(), abs=0.05)


def test_a_mind_plans_alike_whatever_the_budgets_beside_it():
    game = ta.make("goals", map=["A" + "." * 29, *["." * 30] * 28, "." * 29 + "S"])
    mdp, (root,) = game.tables.mdp(), game.tables.start.nonzero()[0]
    graph = Graph(mdp, likeliest_outcomes(mdp), game.goal_desire(0, 0), 0.99)
    alone, together = (
        search(graph, np.zeros(mdp.n_states + 1), root, np.array(budgets)).through[:, 0]
        for budgets in ([3.0], [3.0, 500])
    )
    assert alone[1:] == pytest.approx(together[1 : len(alone)], abs=1e-8)
    assert together[len(alone) :].max() < 1e-7


def played(game, policy, episodes, steps=None, goal="A"):
    priors = {"player_0": {"policy": policy, "goal": goal}}
    scenario = toys.scenario(game=game, episodes=episodes, steps=steps, priors=priors)
    return ta.run(scenario, []).frames


def test_the_actor_plays_as_the_reference_would():
    frames = played({"name": "doors_keys_gems", "map": MAP}, f"replanner(6, {SLIP})", 1000, 3)
    runs = Counter(zip(*[(f.actions[0] for f in frames if f.step)] * 3, strict=True))
    reference = Reference(ta.make("doors_keys_gems", map=MAP), 0, 6)
    for actions, count in runs.most_common(5):
        assert count / 1000 == pytest.approx(reference.likelihood(actions), abs=0.035)


@pytest.mark.parametrize("diagonal", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_an_ample_budget_finds_a_shortest_path(diagonal, seed):
    options = {"diagonal": diagonal, "seed": seed, "size": 11}
    frames = played({"name": "goals", **options}, "replanner(1e6, 0)", 1)
    walked = np.hypot(*np.diff([frame.state[:2] for frame in frames], axis=0).T).sum()
    (goal,) = [(s.row, s.col) for s in frames[0].scene.sprites if s.label == "A"]
    assert frames[-1].state == (*goal, 1)
    assert walked == pytest.approx(
        ta.make("goals", **options).grid.distances(goal)[frames[0].state[:2]]
    )


TRAP = ["A.d.d.#", "#####.#", "B.dkS.k"]


def test_a_small_budget_takes_longer():
    game = {"name": "doors_keys_gems", "map": TRAP}
    short, ample = (len(played(game, f"replanner({b}, 0)", 10)) for b in (4, 1e5))
    assert ample == 10 * 18 < short / 1.2


def test_a_doomed_plan_does_not_rule_out_its_goal():
    """To win A, an optimal planner would spend its key on the door that hides two more."""
    game = ta.make("doors_keys_gems", map=["A.d.d.dkk", "###B#k###", "#####S###"])
    chances = []
    for policy in ("replanner(8)", "boltzmann"):
        watcher = ta.watch(game, "exact", prior=ta.Prior(policy=policy, goal="any"))
        for move in ("up", "take", "up", "unlock left", "left", "left"):
            watcher.step(move)
        chances.append(watcher.estimate().goal.probs[0])
    assert chances[0] > 0.1 and chances[1] < 1e-9


class Slippery(ta.Game):
    """A ring of cells, where a step may fail and the goal pays for as long as it is held."""

    actions, features, sizes, goals = [["stay", "on"]], ["two", "four"], (5,), ["two", "four"]

    def start(self):
        return [[0]], [1]

    def successors(self, states, actions):
        return np.stack([(states + actions) % 5, states], 1), np.tile([0.7, 0.3], (len(states), 1))

    def measure(self, states, actions, after, player):
        return 1.0 * (states == [2, 4])

    def goal_desire(self, goal, player):
        return np.eye(2)[goal]


def test_it_copes_with_chance_and_with_goals_that_never_end():
    frames = played(f"{__file__}:Slippery", "replanner(1e4, 0)", 1, 30, "four")
    assert [frame.state for frame in frames[-10:]] == [(4,)] * 10
