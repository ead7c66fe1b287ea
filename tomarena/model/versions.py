"""Versions of a game: its rules as a mind believes them to be."""

import numpy as np

from .arrays import Floats, restrict
from .game import Game

LABEL = "_version_label"


def check_version(believed: Game, real: Game) -> None:
    """Refuse a version whose states, actions or features mean something else than the real ones."""
    if believed is real:
        return
    if not isinstance(believed, Game):
        raise ValueError(f"a mind's game must be a Game, such as ta.make gives, not {believed!r}")
    for what, real_part in _outline(real).items():
        if _outline(believed)[what] != real_part:
            raise ValueError(f"a mind's own game must have the real one's {what}")


def _outline(game: Game) -> dict[str, tuple[object, ...]]:
    return {
        "states": tuple(game.sizes),
        "players and actions": tuple(map(len, game.actions)),
        "features": tuple(game.features),
    }


def as_version(believed: Game, real: Game, changes: str) -> Game:
    """Check a version, and name it by its changes."""
    check_version(believed, real)
    vars(believed)[LABEL] = changes or "the real game"
    return believed


def version_label(believed: Game | None) -> str | None:
    """Return what a version is called in estimates, if it has been given a name."""
    return "the real game" if believed is None else vars(believed).get(LABEL)


def in_real_states(table: Floats, believed: Game, real: Game, player: int) -> Floats:
    """Return policies (K, S, A) over a version's states as they play out in the real game.

    A mind picks evenly among the legal moves where it finds itself in a state that it thought
    impossible, or with none of the moves that it planned.
    """
    codes = (np.ravel_multi_index(tuple(g.tables.states.T), real.sizes) for g in (believed, real))
    _, theirs, ours = np.intersect1d(*codes, assume_unique=True, return_indices=True)  # type: ignore[call-overload]
    legal = real.tables.legal[player]
    moved = np.zeros((len(table), *legal.shape))
    moved[:, ours] = table[:, theirs]
    return restrict(moved, legal | real.tables.terminal[:, None]) * legal
