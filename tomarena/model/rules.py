"""Calls a game's rules and checks their answers, so that a faulty game cannot give wrong tables."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .arrays import SUM_TOLERANCE, Bools, Floats, Ints, first, probabilities
from .checks import number, whole

if TYPE_CHECKING:
    from .game import Game


class Outcomes(NamedTuple):
    """The M outcomes that can happen, grouped by the row of the batch that they come from."""

    source: Ints  # (M,)
    after: Ints  # (M, columns)
    chances: Floats  # (M,)
    features: list[Floats]  # (M, d) for each player


def check_declarations(game: "Game") -> None:
    for attribute in ("actions", "features", "sizes"):
        if not len(getattr(game, attribute, ())):
            raise ValueError(f"{game.name} must set `{attribute}`")
    for names in (*game.actions, game.features, game.goals, game.worlds):
        if isinstance(names, str) or not all(isinstance(name, str) for name in names):
            raise ValueError(
                f"{game.name} needs lists of names for its features, goals and each player's "
                f"actions, not {names!r}"
            )
        if len(set(names)) < len(names):
            raise ValueError(f"{game.name} uses a name twice in {list(names)}")
    for size in game.sizes:
        whole(size, f"each of {game.name}.sizes", 1)
    number(game.discount, f"{game.name}.discount", 0, 1)
    whole(game.max_steps, f"{game.name}.max_steps", 1)


def openings(game: "Game") -> tuple[Ints, Floats]:
    """Return the opening states that have some chance, and their chances."""
    check_declarations(game)
    rows, given = game.start()
    chances = probabilities(given, f"{game.name}.start's chances")
    states = _shaped(game, "start", rows, (len(chances), len(game.sizes)), np.int64)
    _check_range(game, "start", states)
    return states[chances > 0], chances[chances > 0]


def options(game: "Game", states: Ints) -> tuple[list[Bools], Bools]:
    """Return each player's legal moves, and which states are terminal (as is any without moves)."""
    n = len(states)
    legal = [
        _shaped(game, "legal", game.legal(states, player), (n, len(names)), np.bool_)
        for player, names in enumerate(game.actions)
    ]
    terminal = _shaped(game, "terminal", game.terminal(states), (n,), np.bool_)
    for mask in legal:
        terminal = terminal | ~mask.any(1)
    return [mask & ~terminal[:, None] for mask in legal], terminal


def outcomes(game: "Game", states: Ints, actions: Ints) -> Outcomes:
    def place(row: int) -> str:
        moves = [names[a] for names, a in zip(game.actions, actions[row], strict=True)]
        return f"in state {tuple(states[row].tolist())} after {', '.join(moves)}"

    rows, given = game.successors(states, actions)
    width = np.shape(given)[-1] if np.ndim(given) else 1
    chances = _shaped(game, "successors", given, (len(states), width), np.float64)
    after = _shaped(game, "successors", rows, (*chances.shape, len(game.sizes)), np.int64)
    totals = chances @ np.ones(width)
    if not (chances.min() >= 0 and abs(totals - 1).max() <= SUM_TOLERANCE):
        (row,) = first(~(abs(totals - 1) <= SUM_TOLERANCE) | (chances < 0).any(1))
        raise ValueError(
            f"{game.name}'s chances {place(row)} are {chances[row].tolist()}; "
            "they must be probabilities that sum to 1"
        )
    possible = np.flatnonzero(chances)
    source = possible // width
    after = after.reshape(-1, len(game.sizes)).take(possible, 0)
    _check_range(game, "successors", after)

    before, played = states.take(source, 0), actions.take(source, 0)
    features = []
    for player in range(len(game.actions)):
        measured = game.measure(before, played, after, player)
        values = _shaped(game, "measure", measured, (len(after), len(game.features)), np.float64)
        if not np.isfinite(values).all():
            row, column = first(~np.isfinite(values))
            raise ValueError(
                f"{game.name}'s feature {game.features[column]!r} is {values[row, column]} "
                f"{place(source[row])}; features must be finite"
            )
        features.append(values)
    return Outcomes(source, after, chances.take(possible) / totals.take(source), features)


def _shaped(
    game: "Game", rule: str, given: Any, shape: tuple[int, ...], dtype: Any
) -> NDArray[Any]:
    array = np.asarray(given)
    if array.shape != shape:
        raise ValueError(f"{game.name}.{rule} gave shape {array.shape} where {shape} was needed")
    if array.dtype.kind not in ("biuf" if dtype is np.float64 else "biu"):
        wanted = {np.float64: "numbers", np.int64: "integers", np.bool_: "true or false"}[dtype]
        raise ValueError(f"{game.name}.{rule} gave {array.dtype} where {wanted} must be given")
    return array.astype(dtype, copy=False)


def _check_range(game: "Game", rule: str, states: Ints) -> None:
    # Seen as unsigned, a negative number is huge, so one comparison checks both ends.
    outside = states.view(np.uint64) >= np.array(game.sizes, np.uint64)
    if outside.any():
        state = tuple(states[first(outside)[0]].tolist())
        raise ValueError(
            f"{game.name}.{rule} gave the state {state}, outside its sizes {tuple(game.sizes)}"
        )
