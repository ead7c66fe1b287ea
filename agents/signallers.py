"""Actors that know they are watched, and plan for what a literal-minded observer will think."""

from abc import abstractmethod

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats
from tomarena.model.checks import number

from .planners import Boltzmann

RIVALS = 16
FEWEST_VISITS = 1e-12  # fewer are lost in the solver's rounding


class Signaller(ta.Stationary):
    """A Boltzmann planner that also pays, on each move, for what its observer believes.

    With a goal, it models an observer who weighs the goals by how often a plain planner with each
    would be where it is now (after Dragan, Lee and Srinivasa 2013). That belief depends on the
    state alone, so whole routes can be planned for it. Without a goal, it models one who weighs
    each single move under its own mind against minds from the game's prior.

    Args:
        weight: the reward that it would give up, on each move, to turn that belief round.
    """

    def __init__(self, weight: float = 10.0) -> None:
        self.weight = number(weight, "weight", 0)

    @abstractmethod
    def cost(self, exposure: Floats) -> Floats:
        """Turn the observer's belief in the truth into a cost; a gain would keep it loitering."""

    def table(self, minds: ta.Minds) -> Floats:
        mdp = minds.game.tables.mdp(minds.player)
        by_goal = _goal_beliefs(minds, mdp) if (minds.goal >= 0).any() else ()
        by_move = _move_beliefs(minds) if (minds.goal < 0).any() else ()
        table = np.empty((len(minds), *mdp.legal.shape))
        for row, goal in enumerate(minds.goal.tolist()):
            exposure = by_move[row] if goal < 0 else by_goal[goal][:, None]
            reward = (mdp.features @ minds.desire[row]).reshape(mdp.n_states, -1)
            shaped = np.broadcast_to(reward - self.weight * self.cost(exposure), mdp.legal.shape)
            watched = ta.MDP(
                mdp.transitions, shaped[..., None], minds.discount[row], legal=mdp.legal
            )
            table[row] = ta.plan(watched, [1], False, rationality=minds.rationality[row]).policy
        return table


class Teacher(Signaller):
    """Pursues its desire by the way that makes it plain soonest."""

    def cost(self, exposure: Floats) -> Floats:
        return 1 - exposure


class Deceiver(Signaller):
    """Pursues its desire by the way that keeps an observer wrong about it longest."""

    def cost(self, exposure: Floats) -> Floats:
        return exposure


def _goal_beliefs(minds: ta.Minds, mdp: ta.MDP) -> Floats:
    """Return the modelled observer's belief in each goal in each state, (G, S)."""
    desires = [minds.game.goal_desire(g, minds.player) for g in range(len(minds.game.goals))]
    plans = [ta.plan(mdp, desire, soft=False, rationality=1.0) for desire in desires]
    visits = np.maximum([plan.occupancy().sum(1) for plan in plans], FEWEST_VISITS)
    return np.asarray(visits / visits.sum(0))


def _move_beliefs(minds: ta.Minds) -> Floats:
    """Return the belief, from even odds, that one move would leave in each mind, (K, S, A)."""
    game, player = minds.game, minds.player
    # A fixed seed: these stand for the prior, and a policy may not depend on chance.
    rivals = game.prior(player).on(game, player).sample(np.random.default_rng(0), RIVALS)
    own, usual = Boltzmann().table(minds), Boltzmann().table(ta.Minds(game, player, rivals)).mean(0)
    return np.asarray(own / np.maximum(own + usual, 1e-300))
