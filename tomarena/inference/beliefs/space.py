"""A seat's beliefs as the states of an MDP, so that methods for seen states apply."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...model.checks import position, whole
from ...model.game import HIDDEN
from ...planning.beliefs import POINTS, POMDP, Beliefs
from ...planning.beliefs_graph import reachable
from ...planning.beliefs_sample import Sample

APPROXIMATE = "approximate: too many beliefs can be reached, so each is moved to a sampled one"


class BeliefSpace:
    """Every belief that an actor with one opening `belief` can reach, or else a sample."""

    def __init__(
        self, problem: POMDP, belief: ArrayLike | None = None, points: int = POINTS
    ) -> None:
        self.problem, self._starts = problem, problem.starts([belief])
        points, roots = whole(points, "points", 1, 100_000), problem.openings(self._starts)
        self._nodes = reachable(problem, roots) or Sample(problem, roots, points)
        self.mdp = self._nodes.mdp() if isinstance(self._nodes, Sample) else self._nodes.mdp

    def opening(self, sight: int) -> Beliefs:
        return self.problem.opened(sight, self._starts)

    def state(self, beliefs: Beliefs) -> int | None:
        """Return the state of `mdp` for a belief, or None if only a surprise leads there."""
        if isinstance(self._nodes, Sample):
            return int(self._nodes.nearest(*self._nodes.padded(beliefs))[0])
        found = self._nodes.find(self.problem, beliefs)
        return None if found is None else int(found[0])

    def notes(self, surprises: int) -> list[str]:
        surprised = f"{surprises} of the percepts were impossible by the actor's supposed belief"
        return [APPROXIMATE] * isinstance(self._nodes, Sample) + [surprised] * bool(surprises)

    def follow(self, percepts: Any, moves: Any) -> tuple[list[tuple[list[int], list[int]]], int]:
        """Return an episode as unbroken runs of (states of `mdp`, actions), and its surprises."""
        if len(percepts) - len(moves) not in (0, 1):
            raise ValueError(f"it has {len(percepts)} percepts for {len(moves)} actions")
        problem, surprises = self.problem, 0
        runs: list[tuple[list[int], list[int]]] = [([], [])]
        beliefs: Beliefs | None = None
        seen: tuple[int, ...] = ()
        for step, percept in enumerate(percepts):
            try:
                sight = problem.sight_of(percept)
                beliefs = problem.after(beliefs, seen, sight) if beliefs else self.opening(sight)
                if step < len(moves):
                    seen = self._joint(moves[step], sight)
            except ValueError as error:
                raise ValueError(f"step {step}: {error}") from None
            surprises += int(beliefs.surprised[0])
            state = self.state(beliefs)
            if state is None or beliefs.surprised[0]:
                runs.append(([], []))
            if state is not None:
                runs[-1][0].append(state)
                runs[-1][1].extend([seen[problem.player]] * (step < len(moves)))
        return [run for run in runs if run[1]], surprises

    def _joint(self, move: Any, sight: int) -> tuple[int, ...]:
        """Read the seat's own action, or everyone's, by name or number."""
        game, player = self.problem.game, self.problem.player
        if isinstance(move, Mapping):
            given = {game.seat(name): action for name, action in move.items()}
        else:
            listed = np.atleast_1d(np.asarray(move, object)).tolist()
            given = {player: listed[0]} if len(listed) == 1 else dict(enumerate(listed))
        if player not in given or max(given) >= len(game.players):
            raise ValueError(f"give the action of {game.players[player]}, or everyone's: {move}")
        joint = tuple(
            position(given[seat], names, "action") if seat in given else HIDDEN
            for seat, names in enumerate(game.actions)
        )
        if not self.problem.mdp.legal[self.problem.members(sight)[0], joint[player]]:
            raise ValueError(f"{game.actions[player][joint[player]]} is not legal here")
        return joint
