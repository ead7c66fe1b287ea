"""Small games of several players with known equilibria."""

import numpy as np

import tomarena as ta
from tomarena.model.tables import joint_product
from tomarena.planning.equilibrium import equilibrium


class Coupled(ta.Game):
    """Two states and two moves; acting makes the good state likelier, where joint action pays."""

    actions = (("0", "1"),) * 2
    features = ("together", "effort")
    sizes = (2,)
    discount = 0.9

    def start(self):
        return [[0]], [1]

    def successors(self, states, actions):
        good = 0.1 + 0.4 * actions.sum(1)
        return np.tile([[0], [1]], (len(states), 1, 1)), np.column_stack([1 - good, good])

    def measure(self, states, actions, after, player):
        return np.column_stack([states[:, 0] * actions.prod(1), actions[:, player]])


DESIRES = np.array([[2, -0.5], [1, -1]])


class OneShot(ta.Game):
    """One simultaneous round; `table[a0][a1]...[player]` lists that player's features."""

    sizes = (2,)

    def __init__(self, table, payoff=None):
        self.table, self.payoff = np.array(table, float), payoff or {}
        self.actions = [[str(a) for a in range(count)] for count in self.table.shape[:-2]]
        self.features = [f"f{j}" for j in range(self.table.shape[-1])]

    def start(self):
        return [[0]], [1]

    def terminal(self, states):
        return states[:, 0] == 1

    def successors(self, states, actions):
        return np.ones((len(states), 1, 1), int), np.ones((len(states), 1))

    def measure(self, states, actions, after, player):
        return self.table[tuple(actions.T)][:, player]


def symmetric(rows, **options):
    """A one-shot game of two from the row player's features, (A, A) or (A, A, d)."""
    rows = np.atleast_3d(rows)
    return OneShot(np.stack([rows, rows.swapaxes(0, 1)], 2), **options)


def rounds(counts):
    """Episodes of a one-shot game, from how often each joint action was played."""
    counts = np.array(counts)
    return [([0], [joint]) for joint in np.ndindex(counts.shape) for _ in range(counts[joint])]


def sample(game, joint_policy, steps, seed):
    """Episodes of play by a joint policy (S, J), `steps` moves in all."""
    tables, rng, episodes = game.tables, np.random.default_rng(seed), []
    matrix, thresholds = tables.transitions, joint_policy.cumsum(1)
    while steps:
        states, joints = [rng.choice(tables.n_states, p=tables.start)], []
        while steps and not tables.terminal[states[-1]]:
            joints.append(thresholds[states[-1]].searchsorted(rng.random()))
            row = states[-1] * tables.n_joint + joints[-1]
            entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
            outcome = matrix.data[entries].cumsum().searchsorted(rng.random())
            states.append(matrix.indices[entries][outcome])
            steps -= 1
        actions = np.column_stack(np.unravel_index(joints, tables.n_actions))
        episodes.append((tables.states[states], actions))
    return episodes


def equilibrium_play(game, desires, steps, seed):
    return sample(game, joint_product(equilibrium(game.tables, desires).policies), steps, seed)
