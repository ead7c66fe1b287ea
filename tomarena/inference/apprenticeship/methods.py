"""Apprenticeship learning through `ta.fit`.

Each estimate holds a `policy`, the mean of the weights that it was built from as `desire`, and
the "game value": the policy's margin over the demonstrator under the worst reward.

Shared arguments:
    iterations: the most best policies to plan.
    warm: an earlier estimate by the same method, to carry on from.
    signs: of the true weights, each 1, -1 or 0 for unknown; one for all, (d,), or given a game
        by feature name. The apprentice can only match the demonstrator on a feature of
        unknown sign.
    tol: stop this near the best possible game value.
"""

from collections.abc import Callable
from typing import Any, Literal

from numpy.typing import ArrayLike

from ...model.checks import number, whole
from ...model.estimate import Estimate
from ...model.mdp import MDP
from ..discounting import usable_discount
from ..evidence import Evidence
from . import solvers
from .demonstration import demonstrated
from .problem import Problem, Seat, check_seat

MAX_ITERATIONS = 10_000_000
CAVEAT = "These weights reproduce or improve on the play; they need not be the actor's own."


def mwal(
    mdp: MDP,
    evidence: Evidence,
    signs: ArrayLike = 0,
    iterations: int = 500,
    rate: str = "adaptive",
    zero_sum: Seat | Literal[False] | None = None,
    warm: Estimate | None = None,
) -> Estimate:
    """Multiplicative weights for apprenticeship learning (Syed & Schapire 2007).

    Args:
        rate: "adaptive", "anytime" or the paper's "fixed"; see `Hedge`.
        zero_sum: a game's (tables, player), to mix maximin policies instead of best replies.
            Given a game, `ta.fit` takes True and supplies each player's.
    """
    seat = None if zero_sum is False else zero_sum
    problem = _problem(mdp, evidence, signs, seat)
    if seat and warm is None:
        check_seat(seat, mdp)
    return _solve(solvers.mwal, problem, iterations, warm, rate)


def lpal(
    mdp: MDP,
    evidence: Evidence,
    signs: ArrayLike = 0,
    iterations: int = 1000,
    tol: float = 1e-6,
    warm: Estimate | None = None,
) -> Estimate:
    """Linear programming apprenticeship learning (Syed, Bowling & Schapire 2008)."""
    problem = _problem(mdp, evidence, signs)
    return _solve(solvers.lpal, problem, iterations, warm, number(tol, "tol", 0))


def projection(
    mdp: MDP,
    evidence: Evidence,
    iterations: int = 500,
    tol: float = 1e-4,
    warm: Estimate | None = None,
) -> Estimate:
    """Match feature expectations by projection (Abbeel & Ng 2004)."""
    problem = _problem(mdp, evidence)
    return _solve(solvers.projection, problem, iterations, warm, number(tol, "tol", 0))


def max_margin(
    mdp: MDP,
    evidence: Evidence,
    iterations: int = 500,
    tol: float = 1e-4,
    warm: Estimate | None = None,
) -> Estimate:
    """Match feature expectations by maximum margin (Abbeel & Ng 2004)."""
    problem = _problem(mdp, evidence)
    return _solve(solvers.max_margin, problem, iterations, warm, number(tol, "tol", 0))


def _problem(
    mdp: MDP, evidence: Evidence, signs: ArrayLike = 0, zero_sum: Seat | None = None
) -> Problem:
    start, target = demonstrated(mdp, evidence, usable_discount(mdp))
    return Problem(mdp, target, start, signs, zero_sum)


def _solve(
    solver: Callable[..., solvers.Solution],
    problem: Problem,
    iterations: int,
    warm: Estimate | None,
    option: Any,
) -> Estimate:
    iterations = whole(iterations, "iterations", 1, MAX_ITERATIONS)
    resumed = getattr(warm, "checkpoint", None)
    if warm is not None and not (
        isinstance(resumed, solvers.Solution) and _shape(resumed.pool.problem) == _shape(problem)
    ):
        raise ValueError("warm must be an apprentice's estimate for the same states and features")
    if len(problem.axes):
        found = solver(problem, iterations, resumed, option)
    else:
        found = solvers.indifferent(problem)

    diagnostics, notes = {"game value": found.value}, [CAVEAT]
    if not problem.zero_sum:  # only a best reply proves a ceiling
        diagnostics["game value at most"] = found.ceiling
    if problem.discount != problem.mdp.discount:
        notes.append(f"Some policies never end, so features are discounted by {problem.discount}.")
    return Estimate(
        desire=found.desire,
        diagnostics=diagnostics,
        notes=notes,
        policy=found.pool.mixture(stationary=solver is solvers.lpal),
        checkpoint=found,
    )


def _shape(problem: Problem) -> tuple[int, ...]:
    return *problem.mdp.legal.shape, problem.mdp.n_features, bool(problem.zero_sum)
