"""Colours, from Okabe and Ito's and Paul Tol's sets, which colour-blind people can tell apart."""

from collections.abc import Sequence
from functools import lru_cache
from zlib import crc32

import pygame

from ..model.scene import Scene

WHITE, PAGE, TRACK, RULE = "#ffffff", "#f1f3f6", "#eef0f4", "#d5d9e0"
INK, MUTED, GREY = "#1b2333", "#5f6878", "#a3abb8"
ORANGE, SKY, GREEN, PINK = "#e69f00", "#56b4e9", "#009e73", "#cc79a7"
BLUE, RED, YELLOW, INDIGO = "#0072b2", "#d55e00", "#f0e442", "#4b3fa0"
OLIVE, WINE, BROWN = "#999933", "#882255", "#8a5a33"

PLAYERS = (BLUE, RED, INDIGO, GREEN, WINE, OLIVE)
SERIES = (ORANGE, SKY, GREEN, PINK, INDIGO, RED, OLIVE, WINE, BLUE, BROWN)
NAMED = {"red": RED, "blue": BLUE, "green": GREEN, "yellow": "#e8c800", "orange": ORANGE}
NAMED |= {"pink": PINK, "purple": INDIGO, "brown": BROWN, "grey": GREY}


@lru_cache(1024)
def mix(colour: str, other: str, share: float) -> str:
    """Move a colour this share of the way to another."""
    return "#{:02x}{:02x}{:02x}".format(*pygame.Color(colour).lerp(other, share))


def lighter(colour: str, share: float = 0.5) -> str:
    return mix(colour, WHITE, share)


def darker(colour: str, share: float = 0.35) -> str:
    return mix(colour, INK, share)


def legible_on(colour: str) -> str:
    return INK if pygame.Color(colour).grayscale().r > 155 else WHITE


def series(index: int) -> str:
    return SERIES[index % len(SERIES)]


def of_player(player: int) -> str:
    return PLAYERS[player % len(PLAYERS)]


def are_amounts(actions: Sequence[str]) -> bool:
    return len(actions) > 8 or 2 * sum(name[-1:].isdigit() for name in actions) > len(actions)


def of_action(action: int, actions: Sequence[str]) -> str:
    ramp = mix(lighter(SKY), INDIGO, action / max(len(actions) - 1, 1))
    return ramp if are_amounts(actions) else series(action)


def ranked(scene: Scene, goals: Sequence[str] = (), worlds: Sequence[str] = ()) -> Sequence[str]:
    """Return the names that take the first colours, so that sprites match their bars."""
    return goals or [sprite.label for sprite in scene.sprites if sprite.kind == "goal"] or worlds


def of_name(name: str, goals: Sequence[str] = ()) -> str:
    """The colour that a name mentions, else that of its place among the goals, else its own."""
    for word in name.lower().replace("_", " ").split():
        if word in NAMED:
            return NAMED[word]
    if name in goals:
        return series(goals.index(name))
    spare = SERIES[len(goals) :] or SERIES
    return spare[crc32(name.encode(errors="replace")) % len(spare)]


def of_features(features: Sequence[str], goals: Sequence[str], scene: Scene) -> list[str]:
    """A feature such as "eat K" takes the colour of the goal or the thing that it is about."""
    subjects = [name.rpartition(" ")[2] for name in features]
    known = {*goals, *(sprite.label for sprite in scene.sprites)}
    if known.isdisjoint(subjects) or len({*subjects}) < len(subjects):
        return [of_name(name, features) for name in features]
    return [of_name(subject, goals) if subject in known else GREY for subject in subjects]
