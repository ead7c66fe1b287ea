"""Runs minds of any kinds side by side in one seat. An actor is a crowd of one."""

import copy
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from .arrays import Floats, Ints, probabilities, restrict
from .game import Game
from .mind import Mind, Minds
from .policy import Policy, Stationary
from .step import Percept, View
from .versions import check_version, in_real_states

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
            check_version(believed, game)
            whole = believed is game and len(members) == 1
            part = self.minds if whole else Minds(believed, player, [minds[row] for row in rows])
            policy = make_policy(named)
            memory = policy.begin(part)
            if believed is not game and isinstance(policy, Stationary):
                memory = (in_real_states(memory[0], believed, game, player), *memory[1:])
            self.groups.append(Group(np.array(rows), policy, part, memory))

    def update(self, percept: Percept) -> None:
        for group in self.groups:
            group.update(percept)

    def holding(self, memories: Sequence[Any]) -> "Crowd":
        """Return the same minds with other memories, one for each group."""
        twin = copy.copy(self)
        pairs = zip(self.groups, memories, strict=True)
        twin.groups = [Group(g.rows, g.policy, g.minds, memory) for g, memory in pairs]
        return twin

    def after(self, percept: Percept) -> "Crowd":
        """Return the crowd that has perceived this, and leave this one as it is."""
        return self.holding([g.policy.update(g.minds, g.memory, percept) for g in self.groups])

    @property
    def stationary(self) -> bool:
        return all(isinstance(group.policy, Stationary) for group in self.groups)

    @property
    def whimsical(self) -> bool:
        return any(type(group.policy).whims is not Policy.whims for group in self.groups)

    def whims(self) -> Iterator[tuple[Floats, "Crowd"]]:
        """Yield each crowd that chance may make of this one, with each mind's chance of it."""
        if not self.whimsical:
            yield np.ones(len(self.minds)), self
            return
        # A mind belongs to one group, so the groups' ways can be paired off, not multiplied.
        ways = [group.policy.whims(group.minds, group.memory) for group in self.groups]
        chances = np.zeros((len(self.minds), max(map(len, ways))))
        for group, listed in zip(self.groups, ways, strict=True):
            for way, (chance, _) in enumerate(listed):
                chances[group.rows, way] = chance
        for way, column in enumerate(probabilities(chances, "the chances of a policy's whims").T):
            if column.any():
                yield (
                    column,
                    self.holding([listed[min(way, len(listed) - 1)][1] for listed in ways]),
                )

    def key(self) -> Hashable:
        return tuple(group.policy.key(group.memory) for group in self.groups)

    def revealed(self) -> dict[str, Floats]:
        """Return (K, n) probabilities by field; the row of a mind without that field is 0."""
        fields: dict[str, Floats] = {}
        for group in self.groups:
            for field, given in group.policy.reveal(group.minds, group.memory).items():
                probs = probabilities(given, f"{type(group.policy).__name__}.reveal's {field}")
                fields.setdefault(field, np.zeros((len(self.minds), probs.shape[-1])))
                fields[field][group.rows] = probs
        if "goal" in fields:  # the minds whose goal never changes
            (rows,) = ((self.minds.goal >= 0) & ~fields["goal"].any(1)).nonzero()
            fields["goal"][rows, self.minds.goal[rows]] = 1
        return fields

    def table(self) -> Floats:
        """Return a stationary crowd's action probabilities, (K, S, A)."""
        tables = [group.memory[0] for group in self.groups]
        if len(tables) == 1:
            return np.asarray(tables[0])
        return np.concatenate(tables)[np.concatenate([g.rows for g in self.groups]).argsort()]

    def probs(self, view: View) -> Floats:
        """Return each mind's action probabilities (K, A), given the view last perceived."""
        probs = np.empty((len(self.minds), self.minds.n_actions))
        for group in self.groups:
            probs[group.rows] = group.probs(view)
        return probs
