"""Level-k play over joint states: level 0 moves at random, and level k answers level k - 1."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from ..model.arrays import Floats, frozen
from ..model.checks import TooLarge
from ..model.game import Game
from ..model.mind import Mind, Minds
from .board import BoardGame
from .plan import plan

MAX_ENTRIES = 200_000_000  # in all the policies that are planned at once; 1.6 GB


@dataclass(frozen=True, eq=False)
class Rung:
    """One way to play: a policy (S, A), and whether the values behind it settled."""

    policy: Floats
    settled: bool = True


Company = Mapping[int, Rung]


class Premises(NamedTuple):
    """What a mind takes for granted about everyone whom it imagines, its lower selves included."""

    desires: tuple[tuple[float, ...], ...]  # by seat
    rationality: float
    discount: float | None

    @classmethod
    def of(cls, minds: Minds) -> list["Premises"]:
        """All have the mind's rationality and discount; without `peers`, all want the payoff."""

        @cache
        def desires(*peers: Mind) -> tuple[tuple[float, ...], ...]:
            seated = (Minds(minds.game, seat, [peer]) for seat, peer in enumerate(peers))
            return tuple(tuple(columns.desire[0].tolist()) for columns in seated)

        plain = [Mind()] * len(minds.game.players)
        return [
            cls(desires(*(mind.peers or plain)), rationality, mind.discount)
            for mind, rationality in zip(minds, minds.rationality.tolist(), strict=True)
        ]


def excess(game: Game, policies: int) -> str | None:
    """Say why so many policies cannot be planned in the game, or return None."""
    states = len(game.states())
    if policies * states * max(map(len, game.actions)) <= MAX_ENTRIES:
        return None
    return (
        f"fewer levels, minds or states: {policies:,} policies over {states:,} states pass the "
        f"limit of {MAX_ENTRIES:,} probabilities"
    )


class Ladder:
    """Plans the levels of one game, each lower rung once. It belongs to one actor or observer."""

    def __init__(self, game: Game) -> None:
        self.game = game
        self._seats = range(len(game.players))
        self._random = [Rung(frozen(game.tables.uniform(seat))) for seat in self._seats]
        self._imagined: dict[tuple[int, int, Premises], Rung] = {}

    def rungs(self, player: int, minds: Sequence[Mind]) -> list[Rung]:
        """Return how each mind plays at its level."""
        columns = Minds(self.game, player, minds)
        premises = Premises.of(columns)
        imagined = len(set(premises)) * int(columns.level.max()) * (len(self._seats) - 1)
        if lack := excess(self.game, len(minds) + imagined):
            raise TooLarge(f"planning by levels needs {lack}")

        rungs = [self._random[player]] * len(minds)
        batches = defaultdict(list)
        for row in np.flatnonzero(columns.level).tolist():
            level, given = int(columns.level[row]), premises[row]
            if len(self._seats) > 1 and tuple(columns.desire[row]) == given.desires[player]:
                rungs[row] = self.imagined(player, level, given)
            else:
                company = self._company(player, level - 1, given)
                batches[tuple(company.items()), given.discount].append(row)
        for (pairs, discount), rows in batches.items():
            wishes = np.column_stack([columns.desire[rows], columns.rationality[rows]])
            distinct, which = np.unique(wishes, axis=0, return_inverse=True)
            found = self.respond(player, dict(pairs), distinct[:, :-1], distinct[:, -1], discount)
            for row, number in zip(rows, which, strict=True):
                rungs[row] = found[number]
        return rungs

    def imagined(self, player: int, level: int, given: Premises) -> Rung:
        """Return how a player is imagined to play at a level."""
        if not level:
            return self._random[player]
        if (key := (player, level, given)) not in self._imagined:
            company = self._company(player, level - 1, given)
            desire, rationality = np.array([given.desires[player]]), np.array([given.rationality])
            (rung,) = self.respond(player, company, desire, rationality, given.discount)
            self._imagined[key] = rung
        return self._imagined[key]

    def _company(self, player: int, level: int, given: Premises) -> Company:
        return {seat: self.imagined(seat, level, given) for seat in self._seats if seat != player}

    def respond(
        self,
        player: int,
        company: Company,
        desires: Floats,
        rationality: Floats,
        discount: float | None = None,
    ) -> list[Rung]:
        """Answer the other players, once for each row of `desires` (K, d) and `rationality`."""
        game, others = self.game, {seat: rung.policy for seat, rung in company.items()}
        if isinstance(game, BoardGame):
            found = list(_on_board(game, player, others, desires, rationality, discount))
        else:
            mdp = game.tables.mdp(player, others)
            planned = plan(mdp, desires, soft=False, discount=discount, rationality=rationality)
            found = [(policy, True) for policy in planned.policy]
        footing = all(rung.settled for rung in company.values())
        return [Rung(frozen(policy), settled and footing) for policy, settled in found]


def _on_board(
    game: BoardGame,
    player: int,
    others: Mapping[int, Floats],
    desires: Floats,
    rationality: Floats,
    discount: float | None,
) -> Iterator[tuple[Floats, bool]]:
    policies = game.scenery().copy()
    first = len(policies) - len(game.players)
    for seat, policy in others.items():
        policies[first + seat] = policy[game.tables.index(game.turns(seat))]
    rows, worth = game.tables.index(game.turns(player)), game.worth(player)
    for desire, sharpness in zip(desires, rationality, strict=True):
        found = game.board.respond(
            first + player, worth @ desire, policies, sharpness, 1 if discount is None else discount
        )
        table = game.tables.uniform(player)
        table[rows] = found.policy
        yield table, found.settled
