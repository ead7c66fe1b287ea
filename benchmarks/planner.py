"""The planner against quantecon: `python -m benchmarks.planner [one] [many] [shapes] [million]`.

Both sides return values and a policy, to the same bound on the error. Building the `MDP` or the
`DiscreteDP` is not timed. A first call also pays for whatever we derive from an MDP and keep.
"""

import copy
import sys
from functools import partial
from statistics import geometric_mean

import numpy as np

from tomarena.model.arrays import Floats
from tomarena.model.mdp import MDP
from tomarena.planning.plan import plan

from .problems import FAMILIES, grid, maze, random
from .timing import header, race, row, timed

COLUMNS = "problem", "states", "quantecon, ms", "ours, ms", "ratio", "CPU ratio", "on a first call"
SAMPLE = 16  # quantecon solves minds one by one, so it is timed on this many and scaled up


def compare(name: str, mdp: MDP, weights: Floats, tol: float) -> float:
    """Print a row for hard solves of weights (K, d), and return how many times faster we are."""
    from quantecon.markov import DiscreteDP

    moves = np.divmod(np.arange(mdp.legal.size), mdp.n_actions)
    peer = DiscreteDP(np.zeros(mdp.legal.size), mdp.transitions.copy(), mdp.discount, *moves)

    def theirs(minds: Floats, k: int) -> Floats:
        for mind in minds:
            peer.R[:] = np.repeat(mdp.features @ mind, mdp.n_actions)
            # Their values are within epsilon / 2.
            values = peer.solve("mpi", epsilon=2 * tol, max_iter=10**6, k=k).v
        return values

    ours = partial(plan, mdp, weights, soft=False, tol=tol)
    gap = abs(ours().values[-1] - theirs(weights[-1:], 20)).max()
    assert gap <= 2 * tol, f"the values differ by {gap}"
    # Modified policy iteration is their fastest method; give it its best number of inner steps.
    options, sample = (5, 10, 20, 40), weights[:SAMPLE]
    trials = race(*(partial(theirs, weights[:1], k) for k in options), rounds=3, seconds=0.5)
    k = options[np.argmin([trial.cpu for trial in trials])]
    their_time, our_time, first_time = race(
        partial(theirs, sample, k),
        ours,
        lambda: plan(copy.copy(mdp), weights, soft=False, tol=tol),
        rounds=9,
        seconds=1.5,
    )
    their_times = np.multiply(their_time, len(weights) / len(sample))
    ratios, first_ratio = their_times / our_time, their_times[1] / first_time.cpu
    row(name, mdp.n_states, 1e3 * their_times[0], 1e3 * our_time.wall, *ratios, first_ratio)
    return ratios[0]


def one() -> None:
    header("One hard solve, to 1e-6", *COLUMNS)
    ratios = []
    for name, family in FAMILIES.items():
        for size in (1024, 4096, 16384, 65536):
            mdp, weights = family(size)
            ratios.append(compare(name, mdp, weights[None], 1e-6))
    print(f"\nGeometric mean {geometric_mean(ratios):.1f}, least {min(ratios):.1f}")


def many() -> None:
    header("256 hard minds, to 1e-4", *COLUMNS)
    for name, family in FAMILIES.items():
        for size in (1024, 16384):
            mdp, weights = family(size)
            compare(name, mdp, weights + np.random.default_rng(0).normal(size=(256, 8)), 1e-4)


def shapes() -> None:
    header("One hard solve, to 1e-6, on other shapes", *COLUMNS)
    for name, (mdp, weights) in {
        "grid, discount 0.5": grid(10_000, 1, 0.5),
        "grid, discount 0.99": grid(10_000, 1, 0.99),
        "grid, discount 0.999": grid(10_000, 1, 0.999),
        "grid, discount 0.9999": grid(10_000, 1, 0.9999),
        "slippery maze, discount 0.99": maze(10_000, 1, 0.99, slip=0.2),
        "random, discount 0.999": random(10_000, 1, 0.999),
        "random, 2 actions, 2 successors": random(10_000, 1, n_actions=2, branching=2),
        "random, 30 actions": random(3000, 1, n_actions=30),
        "random, 40 successors": random(3000, 1, branching=40),
        "random, tiny": random(10, 1),
    }.items():
        compare(name, mdp, weights[None], 1e-6)


def million() -> None:
    import resource

    unit = 1e9 if sys.platform == "darwin" else 1e9 / 1024
    header(
        "A million states", "problem", "discount", "hard, CPU s", "soft, CPU s", "peak so far, GB"
    )
    plan(*grid(16))
    for name, build, discounts in [
        ("grid", grid, (0.95,)),
        ("maze", partial(maze, exit_=True), (0.999, 1)),
    ]:
        mdp, weights = build(10**6)
        for discount in discounts:
            solve = partial(plan, mdp, weights, discount=discount)
            seconds = [timed(partial(solve, soft=soft)).cpu for soft in (False, True)]
            row(name, discount, *seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / unit)
        del mdp, solve


if __name__ == "__main__":
    parts = {part.__name__: part for part in (one, many, shapes, million)}
    for chosen in sys.argv[1:] or ["one", "many"]:
        parts[chosen]()
