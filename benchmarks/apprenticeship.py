"""Measures the apprentices and the zero-sum planner.

python -m benchmarks.apprenticeship [--seeds N] [PART...]
"""

import argparse
import time

import numpy as np
from scipy.optimize import linprog

import tomarena as ta
from tomarena.arena.scenario import load
from tomarena.inference.apprenticeship.adversarial import AdversarialMWAL
from tomarena.inference.apprenticeship.demonstration import feature_sums
from tomarena.inference.apprenticeship.hedge import RATES, regret_bound
from tomarena.planning.evaluation import evaluate
from tomarena.planning.zero_sum import maximin

from .problems import play

METHODS = ("mwal", "lpal", "projection", "max_margin")


def show(label, values):
    error = np.std(values, ddof=1) / np.sqrt(len(values))
    print(
        f"  {label:44}{np.mean(values):9.3f} +/- {error:<7.3f} from {min(values):.3f} to "
        f"{max(values):.3f}, above 0 in {np.count_nonzero(np.greater(values, 0))}/{len(values)}",
        flush=True,
    )


def timed(function, *arguments, **keywords):
    begun = time.process_time()
    return function(*arguments, **keywords), time.process_time() - begun


def expectations(mdp, policy):
    return feature_sums(mdp, evaluate(mdp, policy, mdp.start, transpose=True)[:, None] * policy)


def lessons(seeds):
    """Yield the highway, and a sloppy driver's true weights, policy and 20 episodes of 25 moves."""
    game = ta.make("highway")
    mdp = game.tables.mdp()
    for seed in seeds:
        (mind,) = game.prior(0).sample(np.random.default_rng(seed))
        weights = game.weights(mind.desire)
        policy = ta.plan(mdp, weights, soft=False, rationality=1).policy
        yield game, weights, policy, play(mdp, policy, 500, seed, 25)


def bound(seeds):
    """LPAL's margin less MWAL's on the highway, after 500 rounds"""
    print(f"  the bound is {regret_bound(4, 500, 0.9):.3f}")
    gaps, exact = {rate: [] for rate in RATES}, []
    for game, weights, _, episodes in lessons(seeds):
        mdp, signs = game.tables.mdp(), np.sign(weights)
        exact.append(ta.fit("lpal", mdp, episodes, signs=signs).diagnostics["game value"])
        for rate, found in gaps.items():
            fitted = ta.fit("mwal", mdp, episodes, signs=signs, rate=rate)
            found.append(exact[-1] - fitted.diagnostics["game value"])
    show("LPAL's margin", exact)
    for rate, found in gaps.items():
        show(f"shortfall at the {rate} rate", found)


def watched(game, observer, episodes):
    watcher, states = ta.watch(game, observer), game.tables.states
    for visited, actions in episodes:
        watcher.reset(states[visited[0]])
        for action, after in zip(actions, visited[1:], strict=False):
            watcher.step(action, states[after])
    return watcher.estimate()


def beating(seeds):
    """Exact gain in true discounted return over a sloppy driver, from the game's own start"""
    rows = {}
    for game, weights, policy, episodes in lessons(seeds):
        mdp = game.tables.mdp()
        teacher = weights @ expectations(mdp, policy)
        best = mdp.start @ ta.plan(mdp, weights, soft=False).values
        rows.setdefault("the driver's own return", []).append(teacher)
        rows.setdefault("the best policy", []).append(best - teacher)
        for method in METHODS:
            signs = {"signs": np.sign(weights)} if method in ("mwal", "lpal") else {}
            offline = ta.fit(method, mdp, episodes, **signs)
            for mode, found in ("offline", offline), ("online", watched(game, method, episodes)):
                mixture = found.policy
                features = mixture.weights @ [expectations(mdp, t) for t in mixture.tables]
                rows.setdefault(f"{method}, {mode}", []).append(weights @ features - teacher)
    for label, values in rows.items():
        show(label, values)


def scenarios(seeds):
    """Each observer in each scenario; on the highway it is seated"""
    ta.run("pursuit"), ta.run("highway")  # load the kernels
    for observer in METHODS:
        highway = load("highway")
        seats = highway.seats | {"player_1": [{"observer": observer}]}
        records = report(highway.model_copy(update={"seats": seats}), observer, None, seeds)
        show("payoff a move less the teacher's", [lead(record) for record in records])
    report(load("highway"), "markov", ["markov"], seeds)
    for observer in ("mwal(zero_sum=True)", *METHODS, "markov"):
        report(load("pursuit"), observer, [observer], seeds)


def report(scenario, label, observers, seeds):
    print(f" {scenario.name}, {label}")
    runs = [timed(ta.run, scenario, observers, seed) for seed in seeds]
    show("steps a second", [len(record.frames) / seconds for record, seconds in runs])
    show("nats a move gained over uniform", [gained(record) for record, _ in runs])
    return [record for record, _ in runs]


def gained(record):
    actor = record.header.observers[-1].actor
    choices = [len(frame.legal[actor]) for frame in record.frames if frame.reports[-1].prediction]
    uniform = np.mean([np.log(count) for count in choices if count > 1])
    return uniform - ta.score(record)[-1]["scores"]["log_loss"]


def lead(record):
    """Return the pupil's pay less the teacher's, by the teacher's true weights, from episode 11."""
    game, weights = ta.make("highway", drivers=2), record.header.truths[0]["desire"]
    states = np.array([f.state for f in record.frames if f.actions and f.episode >= 10])
    driven = [states[states[:, 0] == driver] for driver in (0, 1)]
    teacher, pupil = (game.measure(s, None, s, p).mean(0) @ weights for p, s in enumerate(driven))
    return pupil - teacher


def adversarial(seeds):
    """An evader's margin over 300 episodes against a pursuer who best answers each one's policy"""
    game = ta.make("pursuit")
    tables, payoff = game.tables, game.weights(game.payoff)

    def against_best_reply(policy):
        pursuer = ta.plan(tables.mdp(0, {1: policy}), payoff, soft=False).policy
        return expectations(tables.mdp(1, {0: pursuer}), policy)

    margins = []
    for seed in seeds:
        noise = np.random.default_rng(seed).uniform(0.1, 0.5)
        teacher = (1 - noise) * maximin(tables, 1, payoff).policy + noise * tables.uniform(1)
        target, total = against_best_reply(teacher), 0
        learner = AdversarialMWAL(tables, 1, target, signs=1)
        for _ in range(300):
            learner.observe(features := against_best_reply(learner.policy))
            total += payoff @ (features - target) / 300
        margins.append((learner.margin, total))
    show("margin on the worst feature", [margin for margin, _ in margins])
    show("gain in the game's payoff", [gain for _, gain in margins])


def planner(seeds):
    """Solving the pursuit, beside one sweep that gives each state's game to HiGHS"""
    tables, ratios, times = ta.make("pursuit").tables, [], []
    maximin(tables, 1, np.ones(4))
    for seed in seeds:
        weights = np.random.default_rng(seed).uniform(0.2, 2, 4) * [1, 1, 1, 0.05]
        found, seconds = timed(maximin, tables, 1, weights)
        times.append(1000 * seconds)
        if len(ratios) < 3:
            values, sweep = timed(highs_sweep, tables, weights, found.values)
            assert abs(values - found.values).max() < 1e-5
            ratios.append(sweep / seconds)
    show(f"milliseconds for {tables.n_states:,} states", times)
    show("one HiGHS sweep over our whole solution", ratios)


def highs_sweep(tables, weights, values):
    ahead = tables.discount * (tables.transitions @ values).reshape(tables.n_states, -1)
    games = (tables.features[1] @ weights + ahead).reshape(-1, *tables.n_actions)
    new = np.zeros(tables.n_states)
    for s in np.flatnonzero(~tables.terminal):
        table = games[s][np.ix_(tables.legal[0][s], tables.legal[1][s])]
        m, n = table.shape
        limits = np.c_[-table, np.ones(m)], np.zeros(m), [[1] * n + [0]], [1]
        new[s] = -linprog([0] * n + [-1], *limits, [(0, None)] * n + [(None, None)]).fun
    return new


def main():
    parts = {part.__name__: part for part in (bound, beating, scenarios, adversarial, planner)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=10)
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        if name not in parts:
            parser.error(f"unknown part {name!r}")
        print(parts[name].__doc__)
        parts[name](range(arguments.seeds))


if __name__ == "__main__":
    main()
