"""Runs minds of any kinds side by side in one seat. An actor is a crowd of one."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Floats, Ints, probabilities, restrict
from .game import Game
from .mind import Mind, Minds
from .policy import Policy
from .step import Percept, View

PolicyMaker = Callable[[Any], Policy]


@dataclass
class Group:
    """The minds that share a policy and a version of the game."""

    rows: Ints
    policy: Policy
    minds: Minds
    memory: Any

    def update(self, percept: Percept) -> None:
        self.memory = self.policy.update(self.minds, self.memory, percept)

    def probs(self, view: View) -> Floats:
        name = f"{type(self.policy).__name__}.probs"
        probs = probabilities(self.policy.probs(self.minds, self.memory), name)
        n_minds, n_actions = len(self.rows), self.minds.n_actions
        if probs.shape not in ((n_minds, n_actions), (n_actions,)):
            raise ValueError(
                f"{name} must have shape ({n_minds}, {n_actions}) or ({n_actions},), "
                f"not {probs.shape}"
            )
        return restrict(probs, view.legal)


class Crowd:
    """Minds with their memories. `make_policy` turns a mind's `policy` into a `Policy`."""

    def __init__(
        self, game: Game, player: int, minds: Sequence[Mind], make_policy: PolicyMaker
    ) -> None:
        self.minds = Minds(game, player, minds)
        members = defaultdict(list)
        for row, mind in enumerate(minds):
            members[mind.policy, mind.game or game].append(row)
        self.groups = []
        for (named, believed), rows in members.items():
            if (tuple(believed.sizes), believed.players) != (tuple(game.sizes), game.players):
                raise ValueError("a mind's own game must have the real one's states and players")
            whole = believed is game and len(members) == 1
            part = self.minds if whole else Minds(believed, player, [minds[row] for row in rows])
            policy = make_policy(named)
            self.groups.append(Group(np.array(rows), policy, part, policy.begin(part)))

    def update(self, percept: Percept) -> None:
        for group in self.groups:
            group.update(percept)

    def probs(self, view: View) -> Floats:
        """Return each mind's action probabilities (K, A), given the view last perceived."""
        probs = np.empty((len(self.minds), self.minds.n_actions))
        for group in self.groups:
            probs[group.rows] = group.probs(view)
        return probs
