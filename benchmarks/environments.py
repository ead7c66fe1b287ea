"""Environments and the simulator beside PettingZoo's and OpenSpiel's own games.

uv run --group peers python -m benchmarks.environments
"""

import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pettingzoo
import pyspiel
import tomarena.envs

import tomarena as ta

ROUNDS = 5_000


def rate(play):
    """Return the best steps a second of several tries."""
    rates = []
    for _ in range(7):
        began = time.perf_counter()
        rates.append(play() / (time.perf_counter() - began))
    return max(rates)


def parallel(name):
    env = pettingzoo.make("parallel", name, max_cycles=100)
    throws = np.random.default_rng(0).integers(3, size=(ROUNDS, 2)).tolist()

    def play():
        env.reset(seed=0)
        for first, second in throws:
            env.step({"player_0": first, "player_1": second})
            if not env.agents:
                env.reset()
        return ROUNDS

    return rate(play)


def turn_by_turn(name):
    env = pettingzoo.make("aec", name, max_cycles=100)

    def play():
        for _ in range(ROUNDS // 100):
            env.reset()
            for turn, _ in enumerate(env.agent_iter()):
                _, _, terminated, truncated, _ = env.last()
                env.step(None if terminated or truncated else turn % 3)
        return ROUNDS

    return rate(play)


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
        return ROUNDS

    return rate(play)


def simulator(size, copies):
    matches = ta.Simulator(ta.make("terrain", size=size), copies)
    moves = np.random.default_rng(0).integers(5, size=(100, copies))

    def play():
        for actions in moves:
            matches.step(actions)
        return moves.size

    return rate(play)


def show(task, ours, theirs):
    print(f"| {task} | {ours:,.0f} | {theirs:,.0f} | {ours / theirs:.1f} |")


if __name__ == "__main__":
    print("| Steps a second | tomarena | Peer | Ratio |\n|---|---|---|---|")
    show("rps, parallel", parallel("tomarena/rps-v0"), parallel("classic/rps-v2"))
    show("rps, AEC", turn_by_turn("tomarena/rps-v0"), turn_by_turn("classic/rps-v2"))
    for size, copies in [(16, 1024), (16, 16_384), (64, 16_384), (256, 16_384)]:
        show(f"terrain {size} x {size}, {copies:,} copies", simulator(size, copies), soccer())
    command = [Path(sys.executable).with_name("tomarena"), "--help"]
    calls = rate(lambda: bool(subprocess.check_output(command)))
    print(f"\n`tomarena --help` takes {1 / calls:.2f} s")
