"""Measures what responders and signallers achieve, on paired seeds.

python -m benchmarks.responders
"""

import argparse
import time

import numpy as np

import tomarena as ta
from tomarena.arena.scenario import load

SCENARIOS = ("assistance", "hindering", "teaching", "deceiver", "rps_learner")


def play(name, seeds, observers=(), **changes):
    scenario = load(name).model_copy(update=changes)
    return [ta.run(scenario, observers, seed) for seed in seeds]


def seated(responder, observer="exact"):
    return {"observer": observer, "responder": responder}


def seats(**tables):
    return {player: [table] for player, table in tables.items()}


def show(label, values, reference=None):
    def mean(x):
        return f"{np.mean(x):7.3f} +/- {np.std(x, ddof=1) / np.sqrt(len(x)):.3f}"

    change = "" if reference is None else f"   change {mean(np.subtract(values, reference))}"
    print(f"  {label:42}{mean(values)}{change}", flush=True)


def compare(title, measure, groups):
    """Print each group's mean and standard error, and its paired change from the first group."""
    print(title)
    reference = None
    for label, records in groups.items():
        values = list(map(measure, records))
        show(label, values, reference)
        reference = reference or values


def earned(record):
    return sum(frame.payoffs[0] for frame in record.frames if frame.payoffs)


def belief_in_goal(record):
    goal = record.header.truths[0]["goal"]
    return np.array([frame.reports[0].estimate["goal"]["probs"][goal] for frame in record.frames])


def moves_until_sure(record):
    return np.append(belief_in_goal(record) >= 0.9, True).argmax()


def misled(record):
    return float(belief_in_goal(record).min() < 0.05)


def belief_in_policy(record, moves):
    return (
        record.frames[moves].reports[0].estimate["diagnostics"][record.header.truths[1]["policy"]]
    )


def helping(seeds):
    keepers = {
        "bystander": {"policy": "cycle(['stay'])"},
        "help": seated("help"),
        "hinder": seated("hinder"),
        "help, with an observer that reads no goal": seated("help", "uniform"),
        "best response": seated("best_response"),
    }
    groups = {k: play("assistance", seeds, seats=seats(player_1=v)) for k, v in keepers.items()}
    compare("The walker's return over the three episodes of assistance", earned, groups)
    groups = {
        policy: play("teaching", seeds, priors=seats(player_0=prior | {"policy": policy}))
        for policy in ("boltzmann", "teacher")
        for prior in load("teaching").priors["player_0"]
    }
    compare("The return of each kind of walker in teaching, with help", earned, groups)
    compare("Moves until the keeper is 90% sure of the goal", moves_until_sure, groups)


def probing(seeds):
    seeds = range(seeds.start, seeds.start + 10 * len(seeds))  # these matches are short and noisy
    players = {"best response": "best_response", "random": "pikl(penalty=1e9, anchor=[0.5, 0.5])"}
    groups = {
        label: play("prisoners_dilemma", seeds, steps=10, seats=seats(player_0=seated(responder)))
        for label, responder in (players | {"probe": "probe"}).items()
    }
    for moves in (5, 10):
        title = f"Belief in the true strategy after {moves} rounds of prisoners_dilemma"
        compare(title, lambda record, moves=moves: belief_in_policy(record, moves), groups)


def signalling(seeds):
    groups = {
        policy: play("deceiver", seeds, ["exact"], seats=seats(player_0=mind | {"policy": policy}))
        for policy in ("boltzmann", "optimal", "teacher", "deceiver")
        for mind in load("deceiver").seats["player_0"]
    }
    title = "Mean belief in the true goal, in deceiver, of an observer that expects no signalling"
    compare(title, lambda record: belief_in_goal(record).mean(), groups)
    compare("Moves until that belief is 90%", moves_until_sure, groups)
    compare("Share of matches in which it falls under 5%", misled, groups)
    compare("Moves in all", lambda record: len(record.frames) - 1, groups)


def learning(seeds):
    learners = {"player_1": load("rps_learner").priors["player_1"]}
    groups = {
        f"{observer}, told nothing of learners": play(
            "rps_learner", seeds, priors={}, seats=learners | seats(player_0={"observer": observer})
        )
        for observer in ("uniform", "auto")
    }
    groups["exact"] = play("rps_learner", seeds)
    compare("Payoff a round in rps_learner", lambda r: earned(r) / (len(r.frames) - 1), groups)


def speed(seeds):
    print("Steps a second of processor time: in play, and with setting up")
    for name in SCENARIOS:
        ta.run(name, seed=0)  # loads the kernels
        steps = playing = total = 0
        for seed in seeds[:5]:
            began = time.process_time()
            match = ta.Match(name, seed=seed)
            ready = time.process_time()
            steps += sum(frame.actions is not None for frame in match)
            playing += time.process_time() - ready
            total += time.process_time() - began
        print(f"  {name:42}{steps / playing:7.0f}{steps / total:7.0f}")


def main():
    parts = {part.__name__: part for part in (helping, probing, signalling, learning, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--part", choices=parts, action="append")
    parser.add_argument("--matches", type=int, default=40)
    parser.add_argument("--first-seed", type=int, default=1000)
    arguments = parser.parse_args()
    for name in arguments.part or parts:
        parts[name](range(arguments.first_seed, arguments.first_seed + arguments.matches))


if __name__ == "__main__":
    main()
