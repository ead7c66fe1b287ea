"""Foragers with different tastes share groves that they can strip bare."""

from collections.abc import Mapping

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats, Ints
from tomarena.model.checks import number, whole
from tomarena.model.game import State

CROPS = {"apples": "apple", "berries": "berry", "gems": "gem"}  # with the sprite of each
MAX_PLAYERS = 4
MAX_CAPACITY = 4
GROUND = {"^": "forest", ",": "grass", ".": "floor"}


class Commons(ta.Game):
    """Each round, every player goes to a grove and picks there, or rests where it is.

    A picker takes one piece; where there are too few, the pickers share them evenly. Then each
    grove may regrow a piece, which a stripped one seldom does. A state is the stock of each
    grove, then the grove that each player is at.

    The features are the amount picked of each crop, `walking` to another grove, and `company`:
    the share of the others who end the round at the same grove.

    Args:
        capacity: the most that a grove holds.
        regrowth: the chance that a grove regrows if some of its stock is left.
        recovery: that chance if none is.
    """

    features = (*CROPS, "walking", "company")
    payoff: Mapping[str, float] = dict.fromkeys(CROPS, 1)

    def __init__(
        self,
        players: int = 3,
        capacity: int = 2,
        regrowth: float = 0.9,
        recovery: float = 0.3,
        discount: float = 0.9,
    ) -> None:
        count = whole(players, "players", 2, MAX_PLAYERS)
        self.capacity = whole(capacity, "capacity", 1, MAX_CAPACITY)
        self.regrowth = number(regrowth, "regrowth", 0, 1)
        self.recovery = number(recovery, "recovery", 0, 1)
        self.discount = number(discount, "discount", 0, 1)
        self.actions = [[*CROPS, "rest"]] * count
        self.sizes = [self.capacity + 1] * len(CROPS) + [len(CROPS)] * count
        self._growths = np.indices([2] * len(CROPS)).reshape(len(CROPS), -1).T

    def start(self) -> tuple[Ints, Floats]:
        places = np.arange(len(self.players)) % len(CROPS)
        return np.append([self.capacity] * len(CROPS), places)[None], np.ones(1)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        stocks, places = np.hsplit(states, [len(CROPS)])
        left = np.maximum(stocks - _pickers(actions), 0)[:, None]
        grows = np.where(left > 0, self.regrowth, self.recovery) * (left < self.capacity)
        after = np.empty((len(states), len(self._growths), len(self.sizes)), np.int64)
        after[..., : len(CROPS)] = left + self._growths
        after[..., len(CROPS) :] = np.where(actions < len(CROPS), actions, places)[:, None]
        return after, np.where(self._growths, grows, 1 - grows).prod(2)

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        shares = np.minimum(states[:, : len(CROPS)] / np.maximum(_pickers(actions), 1), 1)
        places = after[:, len(CROPS) :]
        walking = places[:, player] != states[:, len(CROPS) + player]
        company = ((places == places[:, [player]]).sum(1) - 1) / (len(self.players) - 1)
        return np.column_stack([shares * _pickers(actions[:, [player]]), walking, company])

    def prior(self, player: int) -> ta.Prior:
        tastes = dict.fromkeys(CROPS, ta.Normal(2, 1.5))
        desire = tastes | {"walking": ta.Normal(-0.5, 0.5), "company": ta.Normal(0, 1)}
        return ta.Prior(policy="soft", desire=desire)

    def scene(self, state: State) -> ta.Scene:
        width = max(self.capacity, len(self.players))
        tiles = tuple(".".join(["", *[tile * width] * len(CROPS), ""]) for tile in ".^,,.")
        sprites = [
            ta.Sprite(kind, 2, grove * (width + 1) + 1 + piece)
            for grove, kind in enumerate(CROPS.values())
            for piece in range(state[grove])
        ]
        sprites += [
            ta.Sprite("agent", 3, grove * (width + 1) + 1 + player, player=player)
            for player, grove in enumerate(state[len(CROPS) :])
        ]
        stocks = ", ".join(f"{crop} {stock}" for crop, stock in zip(CROPS, state, strict=False))
        caption = f"Left to pick: {stocks}. Bare groves recover slowly."
        return ta.Scene(tiles, GROUND, tuple(sprites), caption=caption)


def _pickers(actions: Ints) -> Ints:
    """Return how many players pick at each grove, (N, groves)."""
    picks = np.eye(len(CROPS) + 1, len(CROPS), dtype=np.int64)  # the last row is resting
    return np.asarray(sum(picks.take(moves, 0) for moves in actions.T))
