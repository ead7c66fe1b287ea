"""Environments and the simulator beside PettingZoo's and OpenSpiel's own games.

uv run --group peers python -m benchmarks.environments
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pettingzoo
import pyspiel
import tomarena.envs

import tomarena as ta

from .timing import header, race, row

ROUNDS = 5_000


def parallel(name):
    env = pettingzoo.make("parallel", name, max_cycles=100)
    throws = np.random.default_rng(0).integers(3, size=(ROUNDS, 2)).tolist()

    def play():
        env.reset(seed=0)
        for first, second in throws:
            env.step({"player_0": first, "player_1": second})
            if not env.agents:
                env.reset()

    return play, ROUNDS


def turn_by_turn(name):
    env = pettingzoo.make("aec", name, max_cycles=100)

    def play():
        for _ in range(ROUNDS // 100):
            env.reset()
            for turn, _ in enumerate(env.agent_iter()):
                _, _, terminated, truncated, _ = env.last()
                env.step(None if terminated or truncated else turn % 3)

    return play, ROUNDS


def soccer():
    game = pyspiel.load_game("markov_soccer")
    moves = np.random.default_rng(0).integers(10, size=(ROUNDS, 3)).tolist()

    def play():
        state = game.new_initial_state()
        for first, second, coin in moves:
            while not state.is_simultaneous_node():
                if state.is_terminal():
                    state = game.new_initial_state()
                state.apply_action(state.legal_actions()[coin % 2])
            state.apply_actions([first % 5, second % 5])

    return play, ROUNDS


def simulator(size, copies):
    matches = ta.Simulator(ta.make("terrain", size=size), copies)
    moves = np.random.default_rng(0).integers(5, size=(100, copies))

    def play():
        for actions in moves:
            matches.step(actions)

    return play, moves.size


def compare(task, *sides):
    """Print steps a second; each side is a function that plays, and how many steps it takes."""
    plays, steps = zip(*sides, strict=True)
    ours, theirs = np.divide(steps, [time.wall for time in race(*plays, rounds=15)])
    row(task, ours, theirs, ours / theirs)


if __name__ == "__main__":
    header("Steps a second", "task", "tomarena", "peer", "ratio")
    compare("rps, parallel", parallel("tomarena/rps-v0"), parallel("classic/rps-v2"))
    compare("rps, AEC", turn_by_turn("tomarena/rps-v0"), turn_by_turn("classic/rps-v2"))
    for size, copies in [(16, 256), (16, 1024), (16, 4096), (64, 16_384), (256, 16_384)]:
        compare(f"terrain {size} x {size}, {copies:,} copies", simulator(size, copies), soccer())
    command = [Path(sys.executable).with_name("tomarena"), "--help"]
    (start_up,) = race(lambda: subprocess.check_output(command))
    print(f"\n`tomarena --help` takes {start_up.wall:.2f} s")
