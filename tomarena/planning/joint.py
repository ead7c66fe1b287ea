"""Arrays over joint actions, (S, J, ...), and the averages that independent play takes of them."""

from collections.abc import Sequence

import numpy as np

from ..model.arrays import Bools, Floats
from ..model.tables import Tables, joint_product


def chances_of_rest(policies: Sequence[Floats], *kept: int) -> Floats:
    """Return the chance (S, J) of the part of each joint action that is not the kept players'."""
    return joint_product([np.ones(p.shape) if i in kept else p for i, p in enumerate(policies)])


def average(policies: Sequence[Floats], values: Floats, *kept: int) -> Floats:
    """Average (S, J, ...) over all but the kept players' actions, to (S, A of each kept, ...)."""
    shape = (len(values), *(policy.shape[1] for policy in policies))
    axes = list(range(len(shape)))
    chances = chances_of_rest(policies, *kept).reshape(shape)
    spread = values.reshape(*shape, *values.shape[2:])
    left = [0, *(1 + player for player in kept), ...]
    return np.einsum(chances, axes, spread, [*axes, ...], left)  # type: ignore[arg-type, no-any-return]


def by_own_action(tables: Tables, values: Floats, player: int) -> Floats:
    """Rearrange (S, J, ...) as (S, the others' joint actions, the player's actions, ...)."""
    spread = values.reshape(len(values), *tables.n_actions, *values.shape[2:])
    moved = np.moveaxis(spread, 1 + player, len(tables.n_actions))
    return moved.reshape(len(values), -1, tables.n_actions[player], *values.shape[2:])


def ahead(tables: Tables, values: Floats) -> Floats:
    """Return what states' values (S, ...) come to after each joint action, (S, J, ...)."""
    later: Floats = tables.transitions @ values
    return later.reshape(tables.n_states, -1, *values.shape[1:])


def logit(scores: Floats, legal: Bools) -> tuple[Floats, Floats]:
    """Return the softmax over legal moves and its log normaliser; both are 0 where none is."""
    masked = np.where(legal, scores, -np.inf)
    top = np.where(legal.any(-1), masked.max(-1), 0)[..., None]
    odds = np.exp(masked - top)
    total = np.maximum(odds.sum(-1, keepdims=True), 1)
    return odds / total, (top + np.log(total))[..., 0]
