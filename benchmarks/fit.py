"""`maxcausal` against the baseline: `python -m benchmarks.fit [speed] [large] [coverage]`.

The baseline starts from 2,000 moves' counts, and `ta.fit` from their episodes. Our time includes
the one-off layout and the error bars; with no prior, our likelihood is checked to be as
high as the baseline's. Times are CPU times; set OPENBLAS_NUM_THREADS=1, or idle BLAS threads count
against both sides.
"""

import copy
import sys
from functools import partial

import numpy as np

import tomarena as ta
from tomarena.inference.entropy.maxcausal import fit
from tomarena.inference.entropy.online import OnlineMaxCausal
from tomarena.inference.evidence import Evidence
from tomarena.model.mdp import MDP
from tomarena.model.prior import DESIRE_SPREAD
from tomarena.planning.plan import plan

from . import baseline
from .problems import FAMILIES, grid, play
from .timing import header, race, row

Moves = list[tuple[int, int]]


def moves_of(episodes: list[tuple[list[int], list[int]]]) -> Moves:
    return [move for episode in episodes for move in zip(*episode, strict=True)]


def follow(observer: OnlineMaxCausal, moves: Moves) -> float:
    """Predict and then observe each move, and return the mean log loss."""
    loss = 0.0
    for state, action in moves:
        loss -= np.log(observer.predict(state)[action])
        observer.observe(state, action)
    return loss / len(moves)


def step_time(observer: OnlineMaxCausal, moves: Moves) -> float:
    """Return the mean seconds of a step, refits included; the observer is left as it was."""
    twins = [copy.deepcopy(observer, {id(observer.mdp): observer.mdp}) for _ in range(3)]
    return race(lambda: follow(twins.pop(), moves), rounds=3)[0].cpu / len(moves)


def compare(name: str, mdp: MDP, weights: np.ndarray) -> None:
    policy = plan(mdp, weights).policy
    episodes = play(mdp, policy, 2000)
    evidence = Evidence.from_episodes(mdp, episodes)
    moves = moves_of(episodes + play(mdp, policy, 8400, seed=1))
    theirs = partial(baseline.fit, mdp.transitions, mdp.features, evidence.counts, mdp.discount)
    found = [fit(mdp, evidence, None).desire.mean]
    peer_time = race(lambda: found.append(theirs()), seconds=2)[0].cpu
    fits = (
        lambda p=prior: ta.fit("maxcausal", copy.copy(mdp), episodes, prior=p)
        for prior in (DESIRE_SPREAD, None)
    )
    weak, flat = (time.cpu for time in race(*fits, rounds=9, seconds=1))
    ours, peer = plan(mdp, found[:2], tol=1e-9).log_likelihood(evidence.counts)
    assert ours > peer - 1e-3, f"our log-likelihood is {ours}, and the baseline's {peer}"

    observer = OnlineMaxCausal(mdp)
    follow(observer, moves[:2000])
    early = step_time(observer, moves[2000:2400])
    converged = plan(mdp, fit(mdp, evidence).desire.mean).policy
    regret = follow(observer, moves[2000:2400])
    regret += np.mean([np.log(converged[move]) for move in moves[2000:2400]])
    follow(observer, moves[2400:10_000])
    late = step_time(observer, moves[10_000:])
    offline = peer_time, 1e3 * weak, peer_time / weak, 1e3 * flat, peer_time / flat
    row(name, mdp.n_states, *offline, 1e3 * early, peer_time / early, 1e3 * late, f"{regret:+.4f}")


def speed(sizes: tuple[int, ...] = (1024, 4096)) -> None:
    header(
        "A fit to 2,000 moves, and an online step",
        *("problem", "states", "baseline, s", "fit, ms", "ratio", "with no prior, ms", "ratio"),
        *("step at 2,000, ms", "ratio", "step at 10,000, ms", "log loss over the fit's"),
    )
    for name, family in FAMILIES.items():
        for size in sizes:
            if name != "random" or size < 2000:  # the baseline's factors would fill in
                compare(name, *family(size))


def large() -> None:
    speed((16384, 65536))


def coverage(n_minds: int = 50) -> None:
    header(
        f"90% intervals on the 32 x 32 grid, over {n_minds} planted minds",
        *("spread of the minds", "moves", "offline coverage", "online coverage", "median std"),
    )
    mdp, _ = grid(1024)
    for spread, n_moves in [(1, 100), (1, 2000), (DESIRE_SPREAD, 100), (DESIRE_SPREAD, 2000)]:
        held, stds = [], []
        for seed, truth in enumerate(np.random.default_rng(0).normal(0, spread, (n_minds, 8))):
            episodes = play(mdp, plan(mdp, truth).policy, n_moves, seed)
            follow(observer := OnlineMaxCausal(mdp), moves_of(episodes))
            offline = fit(mdp, Evidence.from_episodes(mdp, episodes)).desire
            intervals = [desire.interval(0.9) for desire in (offline, observer.estimate().desire)]
            held.append([(low <= truth) & (truth <= high) for low, high in intervals])
            stds.append(offline.std)
        row(spread, n_moves, *np.mean(held, (0, 2)), np.median(stds))


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, large, coverage)}
    for chosen in sys.argv[1:] or ["speed"]:
        parts[chosen]()
