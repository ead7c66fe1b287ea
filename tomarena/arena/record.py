"""One match as plain data. Replays, videos and scores all come from records, and run no plug-in."""

from dataclasses import dataclass, field
from typing import Any

from typing_extensions import TypedDict

from ..model.scene import Scene

VERSION = 1


class Spread(TypedDict):
    """A quantity with its 90% interval: numbers, or for a desire one for each feature."""

    mean: Any
    std: Any
    low: Any
    high: Any


class Chances(TypedDict):
    probs: list[float]


class Answers(TypedDict, total=False):
    """An `Estimate.summary`."""

    desire: Spread
    rationality: Spread
    discount: Spread
    goal: Chances
    level: Chances
    belief: Chances
    attribution: Chances
    world: Chances
    diagnostics: dict[str, float]
    notes: list[str]


class Truth(TypedDict, total=False):
    """A `Minds.summary`: the fields that a player's mind sets."""

    policy: str
    desire: list[float]
    rationality: float
    discount: float
    goal: int
    level: int
    belief: list[float]


@dataclass(frozen=True)
class Post:
    """An observer, the player it reports on, and its own seat if it plays."""

    name: str
    actor: int
    seat: int | None = None


@dataclass(frozen=True)
class Header:
    """What holds for the whole match. `actions` and `truths` have an entry for each player."""

    title: str
    scenario: dict[str, Any]
    seed: int
    episodes: int
    players: tuple[str, ...]
    actions: tuple[tuple[str, ...], ...]
    features: tuple[str, ...]
    goals: tuple[str, ...]
    questions: tuple[str, ...]
    truths: tuple[Truth, ...]
    observers: tuple[Post, ...]
    worlds: tuple[str, ...] = ()
    format: str = "tomarena record"
    version: int = VERSION


@dataclass(frozen=True)
class Report:
    """An observer's answers: its prediction of the next move, unless the episode is over."""

    prediction: list[float] | None
    estimate: Answers


@dataclass(frozen=True)
class Frame:
    """The match at one moment.

    Attributes:
        step: the moves made in this episode so far.
        legal: the numbers of each player's legal moves from here.
        reports: one for each observer, knowing play up to here.
        actions, payoffs: each player's in the move that led here; None as an episode opens.
        thoughts: for each player, its present goal, belief and attribution, as probabilities,
            where its policy reveals them. They take the place of the header's truths.
        world: which of the header's worlds holds.
        last: whether the match ends here.
    """

    episode: int
    step: int
    state: tuple[int, ...]
    scene: Scene
    legal: tuple[list[int], ...]
    reports: tuple[Report, ...]
    actions: tuple[int, ...] | None = None
    payoffs: tuple[float, ...] | None = None
    terminated: bool = False
    truncated: bool = False
    last: bool = False
    thoughts: tuple[dict[str, list[float]], ...] = ()
    world: int | None = None


@dataclass(frozen=True)
class Record:
    """A match. If it was read from a cut-off or corrupt file, `damage` says so."""

    header: Header
    frames: list[Frame] = field(repr=False)
    damage: str | None = None


def truths(header: Header, frame: Frame, player: int) -> dict[str, list[float]]:
    """Return the right answer to each question of choice about a player, as probabilities."""
    fixed: Any = header.truths[player]
    chosen = {"goal": fixed.get("goal"), "level": fixed.get("level"), "world": frame.world}
    certain = {field: [0.0] * n + [1.0] for field, n in chosen.items() if n is not None}
    return certain | (frame.thoughts[player] if frame.thoughts else {})
