"""When a player is wrong about the world, or about another's mind."""

from collections.abc import Sequence

from .record import Frame

TIE = 1e-9


def mistakes(frame: Frame, player: int) -> list[str]:
    """Return which of the player's "belief" and "attribution" are false. Ignorance is not.

    A belief is false if it favours some world over the real one. An attribution is false if none
    of the worlds that it favours is favoured by another player, of those whose beliefs are known.
    """
    own = frame.thoughts[player] if frame.thoughts else {}
    theirs = [t["belief"] for p, t in enumerate(frame.thoughts) if p != player and "belief" in t]
    right: dict[str, set[int]] = {
        "belief": set() if frame.world is None else {frame.world},
        "attribution": {world for belief in theirs for world in favoured(belief)},
    }
    return [
        field
        for field, worlds in right.items()
        if worlds and field in own and favoured(own[field]).isdisjoint(worlds)
    ]


def favoured(probs: Sequence[float]) -> set[int]:
    """Return the likeliest options."""
    least = max(probs, default=0) - TIE
    return {option for option, chance in enumerate(probs) if chance >= least}
