"""What a soft actor believes that its moves do, how far ahead it looks, and how well it chooses."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...model.arrays import Floats, finite, softmax
from ...model.checks import number
from ...model.estimate import Estimate, Gaussian, Samples
from ...model.mdp import MDP, checked_discount
from ..climbing import MAX_STEPS
from ..entropy.posterior import WEAK
from ..evidence import Evidence
from .families import Family, family_of
from .fitting import (
    N_DRAWS,
    Belief,
    desire_at,
    desire_space,
    fit_belief,
    predictive,
    rationality_at,
    summit,
)
from .likelihood import Account, Likelihood, Task

Prior = Gaussian | float | None
Candidates = str | Mapping[str, Any]

MOST_PATIENT = 0.999
N_DISCOUNTS = 24
MAX_ZOOMS = 6
NEGLIGIBLE = 12.0  # nats below the likeliest discount


def believed_dynamics(
    mdp: MDP,
    evidence: Evidence,
    family: Candidates = "controls",
    tied: bool = False,
    prior: Prior = WEAK,
    desire: ArrayLike | None = None,
    actions: Sequence[str] = (),
    warm: Estimate | None = None,
    iterations: int = MAX_STEPS,
) -> Estimate:
    """Fit a desire together with the dynamics that the actor believes in (Herman et al. 2016).

    Args:
        family: "controls", "slip", or candidate dynamics by name, whose mixtures are fitted.
        tied: whether the real dynamics are unknown and the actor's belief is right, so that
            transitions and choices are both evidence of them.
        prior: over the desire, as for "maxcausal".
        desire: the weights, if they are known.
        actions: their names, for the diagnostics.
    """
    task = Task(desire_space(mdp, prior, desire), evidence.counts)
    beliefs = _family(mdp, family, actions, warm)
    likelihood = Likelihood(mdp, [task], 1.0, beliefs, witnessed=evidence.episodes if tied else ())
    return fit_belief(likelihood, warm, iterations)


def internal_dynamics(
    mdp: MDP,
    evidence: Evidence,
    tasks: Iterable[tuple[ArrayLike, Any]] = (),
    desire: ArrayLike | None = None,
    family: Candidates = "controls",
    rationality: float | None = 1.0,
    prior: Prior = WEAK,
    actions: Sequence[str] = (),
    warm: Estimate | None = None,
    iterations: int = MAX_STEPS,
) -> Estimate:
    """Learn believed dynamics where desires are known, then a new desire (Reddy et al. 2018).

    Args:
        tasks: (desire, episodes) pairs in which the desire is known.
        desire: that behind the evidence, if it too is known.
        rationality: a number, or None to infer it from the known tasks.
        family, prior, actions: as for `believed_dynamics`.
    """
    rationality = None if rationality is None else number(rationality, "rationality", 0)
    beliefs = _family(mdp, family, actions, warm)
    if desire is not None:
        known = [*_known(mdp, tasks), Task(desire_space(mdp, None, desire), evidence.counts)]
        return fit_belief(Likelihood(mdp, known, rationality, beliefs), warm, iterations)
    if not (lessons := warm.checkpoint.lessons if warm else None):
        if not (known := _known(mdp, tasks)):
            raise ValueError(
                "internal_dynamics learns from play whose desire is known: give "
                "tasks=[(desire, episodes), ...] or desire=, or use believed_dynamics"
            )
        lessons = fit_belief(Likelihood(mdp, known, rationality, beliefs), None, MAX_STEPS)
    task, belief = Task(desire_space(mdp, prior, None), evidence.counts), lessons.checkpoint
    scale = float(lessons.rationality.mean) if lessons.rationality else rationality
    top = summit(
        Likelihood(belief.mdp, [task], scale), warm.checkpoint.z if warm else None, iterations
    )
    return Estimate(
        desire=desire_at(task.space, top).desire,
        rationality=lessons.rationality,
        diagnostics=lessons.diagnostics,
        notes=[*lessons.notes, *desire_at(task.space, top).notes],
        policy=predictive(top, task.space),
        checkpoint=Belief(belief.mdp, belief.shares, belief.intervals, beliefs, top.z, lessons),
    )


def _known(mdp: MDP, tasks: Iterable[Any]) -> list[Task]:
    listed = list(tasks) if isinstance(tasks, Iterable) else [None]
    if not all(isinstance(task, list | tuple) and len(task) == 2 for task in listed):
        raise ValueError("tasks must be a list of (desire, episodes)")
    return [
        Task(
            desire_space(mdp, None, finite(desire, "desire")),
            Evidence.from_episodes(mdp, runs).counts,
        )
        for desire, runs in listed
    ]


def _family(mdp: MDP, given: Candidates, actions: Sequence[str], warm: Estimate | None) -> Family:
    if warm and warm.checkpoint.family.mdp is mdp:
        return warm.checkpoint.family  # type: ignore[no-any-return]
    return family_of(mdp, given, actions)


def discount(
    mdp: MDP,
    evidence: Evidence,
    prior: Prior = WEAK,
    desire: ArrayLike | None = None,
    rationality: float | None = None,
    discounts: ArrayLike | None = None,
) -> Estimate:
    """Infer an actor's discount, along with its desire or its rationality (after Rust 1994).

    Each discount on a grid is weighed by Laplace's approximation to its marginal likelihood or,
    with `prior=None`, by its maximum likelihood. The MDP's own discount plays no part.

    Args:
        desire: the weights, if they are known.
        rationality: by default inferred if the desire is known, and otherwise 1.
        discounts: the only ones to weigh. By default they are uniform from 0 to 0.999.
    """
    task = Task(desire_space(mdp, prior, desire), evidence.counts)
    if rationality is not None or desire is None:
        rationality = number(1 if rationality is None else rationality, "rationality", 0)

    def weighed(grid: Floats) -> tuple[list[Likelihood], list[Account], Floats]:
        models = [Likelihood(mdp, [task], rationality, discount=value) for value in grid.tolist()]
        tops: list[Account] = []
        for model in models:
            tops.append(summit(model, tops[-1].z if tops else None, MAX_STEPS))
        heights = [top.log_likelihood if top.flat else top.log_evidence for top in tops]
        return models, tops, np.array(heights)

    if discounts is None:
        edges = np.linspace(0, MOST_PATIENT, N_DISCOUNTS + 1)
        for _ in range(MAX_ZOOMS):
            grid = (edges[1:] + edges[:-1]) / 2
            models, tops, heights = weighed(grid)
            (likely,) = (heights > heights.max() - NEGLIGIBLE).nonzero()
            if len(likely) >= N_DISCOUNTS // 2:
                break
            low, high = edges[max(likely[0] - 1, 0)], edges[min(likely[-1] + 2, N_DISCOUNTS)]
            edges = np.linspace(low, high, N_DISCOUNTS + 1)
    else:
        grid = np.array([*map(checked_discount, finite(discounts, "discounts").ravel())])
        if not grid.size:
            raise ValueError("discounts must list at least one")
        models, tops, heights = weighed(grid)

    weights, found = softmax(heights), [desire_at(task.space, top) for top in tops]
    desires = [estimate.desire for estimate in found if isinstance(estimate.desire, Gaussian)]
    means = np.array([each.mean for each in desires])
    offsets = means - weights @ means
    cov = np.tensordot(weights, [each.cov for each in desires], 1) + offsets.T * weights @ offsets
    scales = [each.values for each in map(rationality_at, models, tops) if each]
    return Estimate(
        desire=Gaussian(weights @ means, cov),
        rationality=Samples(np.ravel(scales), weights.repeat(N_DRAWS) / N_DRAWS)
        if scales
        else None,
        discount=Samples(grid, weights),
        notes=[*dict.fromkeys(n for e in compress(found, weights > 0.01) for n in e.notes)],
    )
