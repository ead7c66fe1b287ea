"""Checks a game's recorded episodes, and puts them in terms of its tables."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ..model.arrays import Ints, first
from ..model.checks import position
from ..model.game import Game
from .blame import blaming
from .record import Record

Episode = tuple[Ints, Ints]  # rows of the tables, and joint actions (T, players)


def read_episodes(game: Game, episodes: Iterable[Any] | Record) -> list[Episode]:
    """Check a list of (states, joint actions), or a record; see `fit`."""
    if isinstance(episodes, Record):
        episodes = _recorded(episodes)
    if not isinstance(episodes, Iterable):
        raise ValueError(f"episodes must be a list of (states, actions), not {episodes!r}")
    checked = []
    for number, pair in enumerate(episodes):
        with blaming(f"episode {number}"):
            checked.append(_episode(game, pair))
    return checked


def _recorded(record: Record) -> list[tuple[list[Any], list[Any]]]:
    episodes: list[tuple[list[Any], list[Any]]] = []
    for frame in record.frames:
        if frame.actions is None:
            episodes.append(([], []))
        else:
            episodes[-1][1].append(frame.actions)
        episodes[-1][0].append(frame.state)
    return episodes


def _episode(game: Game, pair: Any) -> Episode:
    try:
        given, moves = pair
        counts = len(moves if given is None else given), len(moves)
    except (TypeError, ValueError):
        raise ValueError("it must be a pair (states, actions); put one episode in a list") from None
    if counts[0] - counts[1] not in (0, 1):
        raise ValueError(
            "it has {} states for {} actions; it needs as many, or one more".format(*counts)
        )
    tables = game.tables
    if given is None:
        return _replayed(game, moves)
    if not _in_range(given, game.sizes):
        given = np.array([game.state(state) for state in given], int).reshape(-1, len(game.sizes))
    states = tables.index(given)
    if not _in_range(moves, tables.n_actions):
        moves = [_joint(game, step, states[step], move) for step, move in enumerate(moves)]
    actions = np.array(moves, np.int64).reshape(-1, len(game.players))
    for player, legal in enumerate(tables.legal):
        if not (allowed := legal[states[: len(actions)], actions[:, player]]).all():
            (step,) = first(~allowed)
            _joint(game, step, states[step], actions[step])
    rows = states[:-1] * tables.n_joint + _number(game, actions[: len(states) - 1])
    if len(rows) and not (chances := tables.transitions[rows, states[1:]]).all():
        (step,) = first(chances == 0)
        before, after = (_shown(game, state) for state in states[step : step + 2])
        raise ValueError(f"step {step}: state {after} cannot follow state {before} by those moves")
    return states, actions


def _replayed(game: Game, moves: Any) -> Episode:
    """Work out the states from the moves, in a game without chance."""
    tables, matrix = game.tables, game.tables.transitions
    possible, states, actions = np.flatnonzero(tables.start), [], []
    for step, move in enumerate(moves):
        if len(possible) > 1:
            raise ValueError(f"chance decides the state at step {step}, so give the states")
        states.append(int(possible[0]))
        actions.append(_joint(game, step, states[-1], move))
        row = states[-1] * tables.n_joint + _number(game, np.array(actions[-1]))
        possible = matrix.indices[matrix.indptr[row] : matrix.indptr[row + 1]].astype(np.int64)
    states += possible.tolist() * (len(possible) == 1)
    return np.array(states, np.int64), np.array(actions, np.int64).reshape(-1, len(game.players))


def _joint(game: Game, step: int, state: int, move: Any) -> list[int]:
    """Return one round's legal actions as numbers. A player with no choice may be left out."""
    with blaming(f"step {step}"):
        if game.tables.terminal[state]:
            raise ValueError(f"the episode is over in state {_shown(game, state)}")
        if isinstance(move, Mapping):
            by_seat = {game.seat(player): action for player, action in move.items()}
            move = [by_seat.get(player) for player in range(len(game.players))]
        given = np.atleast_1d(np.asarray(move, object)).tolist()
        if len(given) != len(game.players):
            raise ValueError(f"give one action for each of {', '.join(game.players)}, not {move}")
        joint = []
        for seat, (player, action) in enumerate(zip(game.players, given, strict=True)):
            legal, names = game.tables.legal[seat][state], game.actions[seat]
            if action is None and np.count_nonzero(legal) > 1:
                raise ValueError(f"the action of {player} is missing")
            chosen = legal.argmax() if action is None else action
            joint.append(position(chosen, names, f"action of {player}"))
            if not legal[joint[-1]]:
                where = _shown(game, state)
                raise ValueError(f"{player} cannot play {names[joint[-1]]} in state {where}")
        return joint


def _in_range(rows: Any, sizes: Iterable[int]) -> bool:
    """Return whether rows are already a table of valid numbers, which needs no reading."""
    try:
        array, limits = np.asarray(rows), np.array(sizes)
    except ValueError:
        return False
    fits = array.dtype.kind in "iu" and array.shape[1:] == limits.shape
    return fits and bool(((array >= 0) & (array < limits)).all())


def _number(game: Game, actions: Ints) -> Ints:
    return np.asarray(np.ravel_multi_index(tuple(actions.T), game.tables.n_actions))


def _shown(game: Game, state: int) -> Any:
    return game.present(tuple(game.tables.states[state].tolist()))
