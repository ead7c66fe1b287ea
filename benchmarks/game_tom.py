"""Measures game_tom.

python -m benchmarks.game_tom [tables] [adaptive] [tomsup] [naming] [intervals] [speed]
"""

import sys
import time

import numpy as np

import tomarena as ta

from . import hunting

ROUNDS = 200
GAMES = 60


def scenario(game, first, second, **keys):
    seats = {"player_0": first, "player_1": second}
    return ta.Scenario.model_validate({"game": game, "seats": seats, "observers": [], **keys})


def with_error(values):
    return f"{np.mean(values):.3f} +/- {np.std(values, ddof=1) / np.sqrt(np.size(values)):.3f}"


def tables():
    print("line: both >= 8, first on rabbit, first on stag\n", hunting.line_table())
    print("line, simultaneous: both >= 8", hunting.line_table(simultaneous=True)[0])
    print("line: level named after 128 and 512 rounds\n", hunting.line_recovery())
    print("line: types 4 and 3 end at levels 5 and 4", np.array(hunting.mutual_levels()))
    maze = ta.make("maze_hunt")
    policies = hunting.ladders(maze, 5)
    print("maze: stag, rabbit\n", hunting.maze_table(maze, policies))
    for levels in ([1, 5], [1, 2, 3, 4, 5]):
        print(f"maze: level named among {levels}", hunting.maze_recovery(maze, policies, levels))


def adaptive():
    """Each column is a level of partner; every hunter plays 512 rounds with each."""
    for rounds in (512, 128, 32):
        fixed = hunting.fixed_earnings(rounds)
        print(f"episodes of {rounds} rounds; fixed levels 1 to 5\n", fixed.round(1))
        for reply, table in (("best", fixed), ("above", None)):
            earned = hunting.adaptive_earnings(rounds, table)
            shares = [earned.mean(1) / best for best in (fixed.mean(1).max(), fixed.max(0).mean())]
            print(reply, earned.mean(0).round(1))
            print("  of the best fixed level, and of each partner's:", *map(with_error, shares))
    for forgetting in (1, 0.95, 0.75):
        found = [hunting.noticing(forgetting, own=own) for own in (4, None)]
        print(f"change noticed, forgetting {forgetting}, at level 4 and adapting:", np.array(found))


def duel(level, seat, seed):
    """Seat game_tom against tomsup's agent, and return its mean payoff."""
    import tomsup

    np.random.seed(seed)  # noqa: NPY002 (tomsup draws from the global generator)
    bot, table = tomsup.TOM(level=level), tomsup.PayoffMatrix("penny_competitive")
    watcher = ta.watch("pennies", "game_tom", actor=1 - seat, seat=seat, seed=seed)
    own, wins = None, 0
    for _ in range(ROUNDS):
        theirs = bot.compete(table, seat, own)  # in tomsup's table, it is agent 1 that matches
        own = watcher.act()
        watcher.step((theirs, own) if seat else (own, theirs))
        wins += own ^ seat == theirs
    return 2 * wins / ROUNDS - 1


def tomsup(games=5 * GAMES):
    for seat in (0, 1):
        seeds = np.arange(3 * games).reshape(3, -1) + 10_000 * (1 + seat)
        paid = np.array([[duel(k, seat, seed) for seed in seeds[k]] for k in range(3)])
        print(f"seat {seat}, against levels 0 to 2:", paid.mean(1), with_error(paid.mean(0)))
        print(f"  each {GAMES} games:", paid.mean(0).reshape(-1, GAMES).mean(1))


def naming(games=GAMES):
    """The observer has the game's own prior, so it is told no level, rationality or memory."""
    for policy, fields in [("learner", {}), ("learner(0.6)", {}), ("learner", {"rationality": 1})]:
        for first in ({"observer": "game_tom"}, {"policy": "random"}):
            right = np.zeros((3, games))
            for level, seed in np.ndindex(right.shape):
                second = {"policy": policy, "level": level, **fields}
                match = scenario("pennies", first, second, steps=ROUNDS, watch="player_1")
                record = ta.run(match, ["game_tom"] * ("policy" in first), 1000 * level + seed)
                probs = record.frames[-1].reports[0].estimate["level"]["probs"]
                right[level, seed] = np.argmax(probs) == level
            print(policy, fields, "against", *first.values(), right.mean(1), f"{right.mean():.3f}")


def coverage(rationality, games=100):
    """Whether 90% intervals hold each weight of a learner whose desire is drawn from the prior."""
    game, covered = ta.make("pennies"), []
    for seed in range(games):
        desire = np.random.default_rng(seed).normal(size=len(game.features))
        second = {"policy": "learner", "level": seed % 3, "desire": desire.tolist()}
        second["rationality"] = rationality or 1
        priors = {"player_1": {"desire": {"normal": [0, 1]}, "rationality": rationality}}
        keys = {"steps": ROUNDS, "watch": "player_1"} | ({"priors": priors} if rationality else {})
        record = ta.run(scenario("pennies", {"policy": "random"}, second, **keys), "game_tom", seed)
        found = record.frames[-1].reports[0].estimate["desire"]
        covered.append((found["low"] <= desire) & (desire <= found["high"]))
    return np.array(covered)


def intervals():
    for rationality in (None, 2):
        covered = coverage(rationality)
        print(f"told rationality {rationality}:", covered.mean(0), with_error(covered.mean(1)))


def seconds(job, repeats=5):
    times = []
    for _ in range(repeats):
        began = time.process_time()
        job()
        times.append(time.process_time() - began)
    return min(times)


def speed():
    import tomsup

    moves = np.random.default_rng(0).integers(2, size=(ROUNDS, 2)).tolist()
    table = tomsup.PayoffMatrix("penny_competitive")

    def theirs(level):
        bot, last = tomsup.TOM(level=level), None
        for move, _ in moves:
            bot.compete(table, 0, last)
            last = move

    def ours(level):
        watcher = ta.watch("pennies", f"game_tom(levels={level - 1})")
        for joint in moves:
            watcher.predict()
            watcher.step(joint)

    for level in (3, 4):
        slow, fast = (seconds(lambda f=f, k=level: f(k), 3) / ROUNDS for f in (theirs, ours))
        print(
            f"level {level}: {slow * 1e3:.2f} ms against {fast * 1e3:.3f}: {slow / fast:.0f} times"
        )

    def maze():
        return hunting.ladders(ta.make("maze_hunt"), 5)

    print(f"maze tabulated, and both hunters planned to level 5: {seconds(maze):.2f} s")
    for name in ("stag_hunt", "line_hunt", "pennies_levels"):
        steps = sum(frame.actions is not None for frame in ta.Match(name))
        total = seconds(lambda name=name: ta.run(name), 3)
        print(f"{name}: {steps / total:.0f} steps a second, planning included")


if __name__ == "__main__":
    np.set_printoptions(precision=4, suppress=True)
    parts = {part.__name__: part for part in (tables, adaptive, tomsup, naming, intervals, speed)}
    for name in sys.argv[1:] or parts:
        parts[name]()
