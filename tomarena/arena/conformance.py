"""Checks that a plug-in keeps to its interface. Each raises a ValueError that says how it fails."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ..model import rules
from ..model.arrays import Ints, frozen
from ..model.crowd import Crowd
from ..model.dynamics import Dynamics
from ..model.game import Game
from ..model.scene import Scene
from ..model.sensor import Sensor
from ..model.step import Percept
from . import registry, scenario
from .lookout import Unsuited, brief
from .match import Match
from .plugins import make, make_policy

MOVES = 30

Checks = Iterator[tuple[str, Callable[[], None]]]


def observer_checks(observer: str) -> Checks:
    """Check an observer on each shipped scenario that suits it."""
    shipped = {name: scenario.load(name) for name in scenario.shipped()}
    return _match_checks(shipped, [observer])


def responder_checks(responder: str) -> Checks:
    """Check a responder in each installed game of two players that suits it."""
    seats = {"player_0": [{"policy": "random"}], "player_1": [{"responder": responder}]}
    games = [name for name in registry.names("game") if len(make(name).players) == 2]
    return _match_checks({g: scenario.Scenario(game={"name": g}, seats=seats) for g in games}, [])


def _match_checks(scenarios: dict[str, scenario.Scenario], observers: list[str]) -> Checks:
    refusals = []
    for name, each in scenarios.items():
        short = each.model_copy(update={"episodes": 2, "steps": MOVES // 3})
        again = partial(Match, short, observers)
        try:
            match = again()
        except Unsuited as refusal:
            refusals.append(refusal)
        else:
            yield f"{name}: valid answers, the same from one seed", partial(_repeats, match, again)
    if len(refusals) == len(scenarios):
        raise ValueError(f"nothing installed can check this: {refusals[0]}")


def _repeats(match: Match, again: Callable[[], Match]) -> None:
    for first, second in zip(list(match), again(), strict=False):
        if first != second:
            raise ValueError(
                f"two runs differ at move {first.step} of episode {first.episode + 1}; take "
                "random numbers from briefing.rng, and keep no state outside the instance"
            )


def actor_checks(actor: str) -> Checks:
    """Check an actor in each installed game that suits it."""
    refusals = []
    for name in (names := registry.names("game")):
        game = make(name)
        sensor = Sensor(Dynamics(game), 0, 0)
        if lack := brief(sensor, game.prior(0)).lacks(make_policy(actor).needs):
            refusals.append(lack)
        else:
            yield (
                f"{name}: valid, pure, and alike alone or in a batch",
                partial(_pure, actor, sensor),
            )
    if len(refusals) == len(names):
        raise ValueError(f"no installed game can check this actor: it needs {refusals[0]}")


def _pure(actor: str, sensor: Sensor) -> None:
    game = sensor.game
    drawn = game.prior(0).on(game, 0).sample(np.random.default_rng(0), 3)
    minds = [replace(mind, policy=actor) for mind in drawn]
    crowds = [Crowd(game, 0, members, make_policy) for members in (minds, minds[-1:])]
    previous = None
    for before, joint, after, ended in _random_play(game):
        view = sensor.view(before)
        for crowd in crowds if before != previous else ():
            crowd.update(Percept(view))
        batch, alone = (crowd.probs(view) for crowd in crowds)
        if not np.allclose(batch[-1], alone[0], atol=1e-3):
            raise ValueError("a mind acts differently alone and in a batch, or by chance")
        step = sensor.step(before, joint, after, ended, False)
        for group in crowds[0].groups:  # an update whose result is dropped must leave no trace
            group.policy.update(group.minds, group.memory, Percept(step.after, step))
        if not np.array_equal(crowds[0].probs(view), batch):
            raise ValueError("update changed the old memory or the policy; return a new memory")
        for crowd in crowds:
            crowd.update(Percept(step.after, step))
        previous = None if ended else after


def _random_play(game: Game, moves: int = MOVES) -> list[tuple[Any, Any, Any, bool]]:
    dynamics, rng = Dynamics(game), np.random.default_rng(0)

    def steps() -> Iterator[tuple[Any, Any, Any, bool]]:
        for _ in range(moves):
            state = dynamics.start(rng)
            while not (options := dynamics.options(state)).terminal:
                joint = tuple(int(rng.choice(mask.nonzero()[0])) for mask in options.legal)
                after, ended, *_ = dynamics.lottery(state, joint).draw(rng)
                yield state, joint, after, ended
                state = after

    if played := list(islice(steps(), moves)):
        return played
    raise ValueError("every episode is over before it starts")


def batches_match_rows(game: Game) -> None:
    """the rules are valid and pure, and give a batch what they give each row"""
    before, joints, *_ = zip(*_random_play(game, 10 * MOVES), strict=True)
    states, actions = frozen(np.array(before)), frozen(np.array(joints))

    def answers(states: Ints, actions: Ints) -> list[Any]:
        legal, terminal = rules.options(game, states)
        _, after, chances, features = rules.outcomes(game, states, actions)
        seen = [game.percepts(states, seat) for seat in (None, *range(len(legal)))]
        return [*legal, terminal, after, chances, *features, *seen]

    rows = [answers(states[i : i + 1], actions[i : i + 1]) for i in range(len(states))]
    for whole, parts in zip(answers(states, actions), zip(*rows, strict=True), strict=True):
        joined = np.concatenate(parts)
        if joined.shape != np.shape(whole) or not np.allclose(whole, joined):
            raise ValueError("they differ; a row's result must depend on that row alone")


def tables_and_priors_build(game: Game) -> None:
    """its tables build, unless it is too large, and its priors fit it"""
    if not game.refusal:
        game.tables.mdp()
    for player in range(len(game.players)):
        game.prior(player).on(game, player)


def every_state_shows(game: Game) -> None:
    """each state has a scene, and a view from every seat"""
    dynamics = Dynamics(game)
    sensors = [Sensor(dynamics, 0, seat) for seat in (None, *range(len(game.players)))]
    for before, _, after, _ in _random_play(game, 10 * MOVES):
        for state in (before, after):
            if not isinstance(game.scene(state), Scene):
                raise ValueError("scene must return a ta.Scene")
            for sensor in sensors:
                sensor.view(state)


GAME_CHECKS: list[Callable[[Game], None]] = [
    batches_match_rows,
    tables_and_priors_build,
    every_state_shows,
]
