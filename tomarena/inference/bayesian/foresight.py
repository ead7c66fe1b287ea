"""How minds would play in states other than the present one, for planning against them."""

import numpy as np

from ...model.arrays import Floats, frozen
from ...model.crowd import Crowd, Group
from ...model.policy import Stationary
from ...model.step import Percept, Step, View

MAX_IMAGINED_STATES = 100


def policy_tables(crowd: Crowd, view: View) -> Floats | None:
    """Return each mind's policy (K, S, A), given the view last perceived.

    A mind with a memory gets the policy that it would have on reaching each state by the next
    move, which is exact if it remembers one move. In a large game there is no answer for it.
    """
    if len(crowd.groups) == 1 and isinstance(crowd.groups[0].policy, Stationary):
        return np.asarray(crowd.groups[0].memory[0])  # it may be too large to copy
    legal = view.game.tables.legal[crowd.minds.player]
    tables = np.empty((len(crowd.minds), *legal.shape))
    steps = None
    for group in crowd.groups:
        if isinstance(group.policy, Stationary):
            tables[group.rows] = group.memory[0]
        elif len(legal) > MAX_IMAGINED_STATES or not view.legal.any():
            return None
        else:
            steps = steps or _next_steps(view, crowd.minds.player)
            tables[group.rows] = group.probs(view)[..., None, :]
            for state, step in steps.items():
                imagined = Group(group.rows, group.policy, group.minds, group.memory)
                imagined.update(Percept(step.after, step))
                tables[group.rows, state] = imagined.probs(step.after)
    return tables


def _next_steps(view: View, player: int) -> dict[int, Step]:
    """Return one step to each state that can come next, unless it ends the episode."""
    tables = view.game.tables
    first = view.index * tables.n_joint
    joints, states = tables.transitions[first : first + tables.n_joint].nonzero()
    steps = {}
    for state, joint in dict(zip(states.tolist(), joints, strict=True)).items():
        if not tables.terminal[state]:
            legal = frozen(tables.legal[player][state].copy())
            after = View(view.game, tuple(tables.states[state].tolist()), legal, legal)
            actions = tuple(map(int, np.unravel_index(joint, tables.n_actions)))
            steps[state] = Step(view, after, actions, player)
    return steps
