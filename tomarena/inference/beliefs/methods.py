"""Inverse reinforcement learning in POMDPs (Choi and Kim 2011), through `ta.fit`."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any

from numpy.typing import ArrayLike

from ...model.checks import unknown
from ...model.estimate import Estimate
from ...planning.beliefs import POINTS, POMDP
from ..apprenticeship.methods import max_margin, projection
from ..entropy import maxcausal
from ..evidence import Evidence
from .controllers import Controller, explain
from .space import BeliefSpace

SOLVERS: dict[str, Callable[..., Estimate]] = {
    "maxcausal": maxcausal.fit,
    "projection": projection,
    "max_margin": max_margin,
}


def pomdp_irl(
    pomdp: POMDP,
    episodes: Iterable[Any],
    belief: ArrayLike | None = None,
    solver: str = "maxcausal",
    points: int = POINTS,
    controller: Controller | None = None,
    **options: Any,
) -> Estimate:
    """Infer a desire from what an actor perceived and did, by following its belief.

    Features are averaged under that belief, and the solver plans over beliefs.

    Args:
        episodes: a list of (percepts, actions). A true state may stand for its percept.
        belief: the actor's opening belief over the worlds; by default the true odds.
        solver: "maxcausal", or the paper's "projection" or "max_margin".
        points: how many beliefs to sample, if too many can be reached.
        controller: the actor's policy as a finite-state machine, in place of episodes; see
            `explain`.
        options: the solver's own, such as `prior`.
    """
    if solver not in SOLVERS:
        raise unknown("solver", solver, SOLVERS)
    function = SOLVERS[solver] if controller is None else explain
    accepted = list(inspect.signature(function).parameters)[2:]
    for name in options:
        if name not in accepted:
            raise unknown("option", name, ["belief", "solver", "points", "controller", *accepted])
    if not isinstance(episodes, Iterable):
        raise ValueError(f"episodes must be a list of (percepts, actions), not {episodes!r}")
    if controller is not None:
        if list(episodes):
            raise ValueError("give a controller or episodes, not both; pass [] for the episodes")
        return explain(pomdp, controller, belief, **options)

    space, runs, surprises = BeliefSpace(pomdp, belief, points), [], 0
    for number, pair in enumerate(episodes):
        try:
            percepts, moves = map(list, pair)
        except (TypeError, ValueError):
            raise ValueError(f"episode {number} must be a pair (percepts, actions)") from None
        try:
            found, surprised = space.follow(percepts, moves)
        except ValueError as error:
            raise ValueError(f"episode {number}: {error}") from None
        runs += found
        surprises += surprised
    estimate = SOLVERS[solver](space.mdp, Evidence.from_episodes(space.mdp, runs), **options)
    return Estimate(  # without its policy, whose states are beliefs that the caller cannot name
        desire=estimate.desire,
        diagnostics=estimate.diagnostics,
        notes=[*estimate.notes, *space.notes(surprises)],
    )
