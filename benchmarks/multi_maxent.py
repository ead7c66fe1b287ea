"""Measures multi_maxent: recovery, held-out prediction, coverage, speed and limits.

python -m benchmarks.multi_maxent [recovery] [coverage] [speed] [limits] [--seeds N]
                                  [--scenarios NAME ...]
"""

import argparse
import time
import tracemalloc

import numpy as np

import tomarena as ta
from tomarena.arena.episodes import read_episodes
from tomarena.arena.scenario import load
from tomarena.inference.multiagent.online import OVERCONFIDENT
from tomarena.inference.multiagent.tally import Tally
from tomarena.inference.multiagent.two_step import TwoStep
from tomarena.inference.options import gaussians
from tomarena.inference.reduction import Habits
from tomarena.planning.equilibrium import equilibrium

SCENARIOS = ("commons", "trust", "ultimatum", "public_goods", "matrix")
SEEN, HELD_OUT = (300, 3000), 3000


def play(name, seed, **changes):
    match = ta.Match(load(name).model_copy(update=changes), [], seed)
    record = ta.Record(match.header, list(match))
    return match.game, record, np.array([truth["desire"] for truth in record.header.truths])


def mean(values):
    """Format a mean over seeds with its standard error."""
    return f"{np.mean(values):.4f} +/- {np.std(values, ddof=1) / np.sqrt(len(values)):.4f}"


def accounts(game, states, actions):
    """Yield each method's desires and policies for all players, under the same prior."""
    tables, players = game.tables, range(len(game.players))
    priors = gaussians(game)
    first = TwoStep(Tally.of(tables, [(states, actions)]), priors)
    first.settle()
    yield "multi_maxent", [(first.fits[p].mean, first.policy(p)) for p in players]

    def alone(player, mdp):
        desire = ta.fit("maxcausal", mdp, [(states, actions[:, player])], prior=priors[player])
        policies = ta.plan(mdp, desire.desire.draw(64), tol=1e-3).policy
        return desire.desire.mean, policies.mean(0)

    yield "maxcausal, others ignored", [alone(p, tables.mdp(p)) for p in players]
    habits = [Habits(tables, player) for player in players]
    for state, joint in zip(states, actions, strict=True):
        for habit, action in zip(habits, joint, strict=True):
            habit.observe(state, action)
    counted = dict(enumerate(habit.policy() for habit in habits))
    yield "maxcausal, others counted", [alone(p, tables.mdp(p, counted)) for p in players]


def recovery(seeds, _):
    """Fit the opening rounds of commons, and score the rounds after them."""
    results = {}
    for seed in seeds:
        game, record, truth = play("commons", seed, steps=max(SEEN) + HELD_OUT)
        ((states, actions),) = read_episodes(game, record)
        later = states[max(SEEN) : -1], actions[max(SEEN) :]
        true_play = list(zip(truth, equilibrium(game.tables, truth).policies, strict=True))
        for seen in SEEN:
            fitted = accounts(game, states[:seen], actions[:seen])
            for name, players in (*fitted, ("the true equilibrium", true_play)):
                desires, policies = zip(*players, strict=True)
                chances = [policy[later[0], later[1][:, p]] for p, policy in enumerate(policies)]
                row = np.sqrt(np.mean((desires - truth) ** 2)), -np.log(chances).mean()
                results.setdefault((seen, name), []).append(row)
    print("rounds  method                      error of weights   held-out log loss  above ours")
    for (seen, name), rows in results.items():
        errors, losses = np.transpose(rows)
        gap = losses - np.transpose(results[seen, "multi_maxent"])[1]
        worse = f"worse on {np.count_nonzero(gap > 0)} of {len(gap)} seeds"
        print(f"{seen:6}  {name:26}  {mean(errors)}  {mean(losses)}  {mean(gap)}  {worse}")


def coverage(seeds, names):
    """Count how often the online observer's final 90% intervals hold the truth."""
    for name in names:
        weights, ratios, bounded, flagged = [], [], [], 0
        for seed in seeds:
            game, record, truth = play(name, seed)
            scenario = load(name)
            player = game.seat(scenario.watch[0]) if scenario.watch else seed % len(truth)
            prior = scenario.seating(game)[player].published
            watcher = ta.watch(game, "multi_maxent", player, prior=prior)
            for frame in record.frames:
                if frame.actions is None:
                    watcher.reset(frame.state)
                else:
                    watcher.step(frame.actions, frame.state)
            estimate, true = watcher.estimate(), truth[player]
            (low, high), free = estimate.desire.interval(0.9), estimate.desire.std > 0
            weights.append(((low <= true) & (true <= high))[free].mean())
            flagged += OVERCONFIDENT in estimate.notes
            if game.numeraire:
                _, low, high = np.transpose(list(estimate.relative().values()))
                ratios.append(
                    ((low <= true[1:] / true[0]) & (true[1:] / true[0] <= high))[free[1:]]
                )
                bounded.append(np.isfinite(low[free[1:]]).mean())
        line = f"{name:13} flagged {flagged} of {len(seeds)}  weights {mean(weights)}"
        if ratios:
            line += f"  ratios {mean(np.mean(ratios, 1))}, of which bounded {np.mean(bounded):.2f}"
        print(line, flush=True)


def speed(seeds, names):
    """Time whole matches, with every watched player, beside the single-agent observer."""
    for name in names:
        rates = {}
        for observer in ("multi_maxent", "maxcausal"):
            for seed in seeds[:3]:
                match = ta.Match(name, [observer], seed)
                began = time.process_time()
                steps = sum(frame.actions is not None for frame in match)
                rates.setdefault(observer, []).append(steps / (time.process_time() - began))
        shown = (f"{observer} {min(r):.0f} to {max(r):.0f}" for observer, r in rates.items())
        print(f"{name:13} steps a second: {', '.join(shown)}", flush=True)


def limits(seeds, _):
    """Time refusals, and compare memory with that of a dense joint transition matrix."""
    for name in ("commons(players=9)", "public_goods(amounts=1)", "public_goods(players=12)"):
        began = time.process_time()
        try:
            ta.fit("multi_maxent", name, [([], [])])
        except ValueError as error:
            print(f"{name}: refused in {time.process_time() - began:.3f} s: {str(error)[:90]}")
    lab = "public_goods(amounts=1, multiplier=[1.2, 3.6], memory='average')"
    for name, usual in (("commons(players=4)", [2, 2, 2, -0.5, 0]), (lab, [0.3, 0.1, 0.2, 0.2])):
        desire = [{"normal": [weight, abs(weight) / 3]} for weight in usual]
        seats = {f"player_{p}": [{"policy": "equilibrium", "desire": desire}] for p in range(4)}
        scenario = ta.Scenario(game=name, steps=1000, seats=seats, common_knowledge=True)
        game, record, truth = play(scenario, seeds[0])
        tracemalloc.start()
        began = time.process_time()
        desires = [e.desire for e in ta.fit("multi_maxent", game, record).values()]
        seconds, peak = time.process_time() - began, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        error = np.sqrt(np.mean(([desire.mean for desire in desires] - truth) ** 2))
        dense = 8e-6 * np.prod(game.tables.transitions.shape)
        print(
            f"{name}: fitted in {seconds:.1f} s and {peak / 1e6:.0f} MB (dense transitions would "
            f"take {dense:.0f}); error {error:.3f}, claimed {np.mean([d.std for d in desires]):.3f}"
        )


def main():
    parts = {part.__name__: part for part in (recovery, coverage, speed, limits)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=", ".join(parts))
    parser.add_argument("--seeds", type=int, default=20)
    parser.add_argument("--scenarios", nargs="+", default=SCENARIOS, help="for coverage and speed")
    arguments = parser.parse_args()
    for name in arguments.parts or parts:
        parts[name](range(arguments.seeds), arguments.scenarios)


if __name__ == "__main__":
    main()
