"""Checks that a plug-in keeps to its interface. Each raises a ValueError that says how it fails."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from ..model import rules
from ..model.arrays import Ints, frozen
from ..model.checks import Hidden
from ..model.crowd import Crowd
from ..model.dynamics import Dynamics
from ..model.game import Game
from ..model.scene import Scene
from ..model.sensor import Sensor
from ..model.step import Percept
from . import registry, scenario
from .blame import PluginError
from .lookout import Unsuited, brief
from .match import Match
from .plugins import make, make_policy
from .record import Frame

MOVES = 30
MAX_SIZE = 5_000  # states times joint actions; it keeps a check to seconds

Checks = Iterator[tuple[str, Callable[[], None]]]


def observer_checks(observer: str) -> Checks:
    """Check an observer on the shipped scenarios."""
    shipped = {name: scenario.load(name) for name in scenario.shipped()}
    return _match_checks(shipped, [observer])


def responder_checks(responder: str) -> Checks:
    """Check a responder in games of two players."""
    seats = {"player_0": [{"policy": "random"}], "player_1": [{"responder": responder}]}
    games = [name for name in registry.names("game") if len(make(name).players) == 2]
    return _match_checks({g: scenario.Scenario(game={"name": g}, seats=seats) for g in games}, [])


def _match_checks(scenarios: dict[str, scenario.Scenario], observers: list[str]) -> Checks:
    def prepare(name: str) -> Callable[[], None]:
        short = scenarios[name].model_copy(update={"episodes": 2, "steps": MOVES // 3})
        play = partial(Match, short, observers)
        match = play()
        try:
            frames = list(match)
        except PluginError:
            frames = []  # the check meets the same fault, and reports it
        return partial(_repeats, frames, play)

    games = {name: each.make_game(0) for name, each in scenarios.items()}
    return _suited(games, prepare, "valid answers, the same from one seed")


def _suited(
    games: dict[str, Game], prepare: Callable[[str], Callable[[], None]], claim: str
) -> Checks:
    """Yield a check for each kind of game that suits the plug-in, as long as they are small."""
    sizes = {n: math.prod(g.sizes) * math.prod(map(len, g.actions)) for n, g in games.items()}
    checked: set[type] = set()
    refusals = []
    for name in sorted(games, key=sizes.__getitem__):
        if type(games[name]) in checked or (checked and sizes[name] > MAX_SIZE):
            continue
        try:
            check = prepare(name)
        except (Unsuited, Hidden) as refusal:
            refusals.append(refusal)
        else:
            checked.add(type(games[name]))
            yield f"{name}: {claim}", check
    if not checked:
        raise ValueError(f"nothing installed can check this: {refusals[0]}")


def _repeats(frames: list[Frame], play: Callable[[], Match]) -> None:
    for first, second in zip(frames or list(play()), play(), strict=False):
        if first != second:
            raise ValueError(
                f"two runs differ at move {first.step} of episode {first.episode + 1}; take "
                "random numbers from briefing.rng, and keep no state outside the instance"
            )


def actor_checks(actor: str) -> Checks:
    """Check an actor in the installed games."""
    games = {name: make(name) for name in registry.names("game")}

    def prepare(name: str) -> Callable[[], None]:
        sensor = Sensor(Dynamics(games[name]), 0, 0)
        if lack := brief(sensor, games[name].prior(0)).lacks(make_policy(actor).needs):
            raise Unsuited(f"it needs {lack}")
        return partial(_pure, actor, sensor)

    return _suited(games, prepare, "valid, pure, and alike alone or in a batch")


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
