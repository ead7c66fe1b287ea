"""Runs PettingZoo's and Gymnasium's own conformance tests on a game."""

import copy
import io
import pickle
import warnings
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial

from gymnasium.utils.env_checker import check_env, data_equivalence
from pettingzoo import test

from ..model.game import Game
from .aec import AECEnv
from .parallel import ParallelEnv
from .single import SeatEnv

CYCLES = 50


def pettingzoo_accepts(game: Game) -> None:
    """PettingZoo's tests pass, parallel and AEC"""
    parallel, aec = partial(ParallelEnv, game), partial(AECEnv, game)
    # Its warnings are advice on style, such as "Observation is all zeros".
    with redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
        test.parallel_api_test(parallel(), CYCLES)
        test.parallel_seed_test(parallel, CYCLES)
        test.api_test(aec(), CYCLES)
        test.seed_test(aec, CYCLES)
        test.state_test(aec(), parallel())


def gymnasium_accepts(game: Game) -> None:
    """Gymnasium's test passes, in every seat"""
    for player in game.players:
        check_env(SeatEnv(game, player), skip_render_check=True)


def copies_play_on(game: Game) -> None:
    """a copy or a pickle, made in mid-play, plays on alike"""
    env = ParallelEnv(game)
    env.reset(seed=0)

    def play(env: ParallelEnv, moves: int) -> list[object]:
        seen: list[object] = []
        for _ in range(moves):
            actions = {player: env.action_space(player).sample() for player in env.agents}
            seen.append(env.step(actions) if actions else env.reset())
        return seen

    for seed, player in enumerate(env.possible_agents):
        env.action_space(player).seed(seed)
    play(env, 5)
    twins = copy.deepcopy(env), pickle.loads(pickle.dumps(env))
    expected = play(env, CYCLES)
    if not all(data_equivalence(play(twin, CYCLES), expected, exact=True) for twin in twins):
        raise ValueError("the copy went another way; the rules must be pure functions")


CHECKS: list[Callable[[Game], None]] = [pettingzoo_accepts, gymnasium_accepts, copies_play_on]
