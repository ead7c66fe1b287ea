"""Trust, ultimatum and public-goods games. An action's name is its amount."""

import math
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from itertools import islice

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number, unknown, whole
from tomarena.model.game import State
from tomarena.model.tables import too_large

from . import social

MAX_AMOUNTS = 1001
MAX_PLAYERS = 40
MAX_REMEMBERED = 3000  # rounds; each is a state, with every joint action to tabulate
MAX_ENDINGS = 500  # of an exchange, that are kept apart as states
ROUNDING = 1e-9

Amounts = float | Sequence[float] | Floats


def _listed(given: Amounts, name: str) -> list[object] | None:
    """Return the items of a list, a range or an array, or None for anything else."""
    if not isinstance(given, list | tuple | range) and not getattr(given, "ndim", 0):
        return None
    items = list(islice(given, MAX_AMOUNTS + 1))  # type: ignore[arg-type]
    if len(items) > MAX_AMOUNTS:
        raise ta.TooLarge(f"{name} lists over {MAX_AMOUNTS:,} choices; use a coarser grid")
    return items


def _grid(amounts: Amounts, most: float, name: str) -> Floats:
    """Return the listed amounts, or the multiples of a step, from 0 to `most`."""
    if (listed := _listed(amounts, name)) is not None:
        grid = np.unique([number(amount, f"each of {name}", 0, most) for amount in listed])
    else:
        step = number(amounts, f"{name} (a step, or a list)", ROUNDING)
        grid = np.arange(min(math.floor(most / step + ROUNDING), MAX_AMOUNTS) + 1) * step
    if len(grid) > MAX_AMOUNTS:
        raise ta.TooLarge(f"{name} gives over {MAX_AMOUNTS:,} choices; use a coarser grid")
    if len(grid) < 2:
        raise ValueError(f"{name} must give at least two choices from 0 to {most:g}")
    return grid


def _names(amounts: Floats) -> list[str]:
    return [f"{amount:.10g}" for amount in amounts]


class Laboratory(ta.Game):
    """A game for money, whose other features are social preferences.

    Reciprocity is multiplied by the endowment, so that every feature is in units of money.
    """

    payoff: Mapping[str, float] = {"money": 1}
    numeraire = "money"
    endowment: float

    def prior(self, player: int) -> ta.Prior:
        # The unit of money is arbitrary, so the weights scale with the endowment.
        return ta.Prior(policy="soft", desire=ta.Normal(0, 10 / self.endowment))


class Exchange(Laboratory):
    """One round: player_0 moves, player_1 replies, and both are paid.

    A state is (first move, reply), in which a move not yet made is its player's "wait". The
    tables have a row for every joint action in every state, so past `MAX_ENDINGS` all rounds end
    in the one state ("wait", 0).
    """

    discount = 1.0
    max_steps = 2

    def __init__(self, moves: Sequence[str], replies: Sequence[str], allowed: Bools) -> None:
        self.actions = [[*moves, "wait"], [*replies, "wait"]]
        self.sizes = [len(moves) + 1, len(replies) + 1]
        self._wait = np.array([len(moves), len(replies)])
        self._allowed = np.pad(allowed, (0, 1))
        self._allowed[-1, -1] = True
        self._merged = np.count_nonzero(allowed) > MAX_ENDINGS
        self._over = np.array([len(moves), 0])

    @abstractmethod
    def earnings(self, moves: Ints, replies: Ints) -> Floats:
        """Return what finished rounds pay, (N, 2)."""

    def feelings(self, moves: Ints, replies: Ints, player: int) -> list[Floats]:
        """Return the features of finished rounds that follow money and inequity."""
        return []

    def start(self) -> tuple[Ints, Floats]:
        return self._wait[None], np.ones(1)

    def states(self) -> Ints:
        listed = self._allowed & (not self._merged)
        listed[:, -1], listed[-1, 0] = True, self._merged
        return np.argwhere(listed)

    def legal(self, states: Ints, player: int) -> Bools:
        if player == 1:
            return self._allowed[states[:, 0]]
        opening = states[:, :1] == self._wait[0]
        return np.asarray(opening != (np.arange(self.sizes[0]) == self._wait[0]))

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(states[:, 1] != self._wait[1])

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        after = np.minimum(states, actions)
        if self._merged:
            after[self.terminal(after)] = self._over
        return after[:, None], np.ones((len(states), 1))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        moves, replies = (np.minimum(states, actions) % self._wait).T  # unfinished: masked below
        money = self.earnings(moves, replies)
        parts = [money[:, player], social.inequity(money, player)]
        features = np.column_stack([*parts, *self.feelings(moves, replies, player)])
        return np.asarray(features * self.terminal(after)[:, None])

    def _table(self, state: State, roles: Sequence[str]) -> tuple[tuple[str, ...], ...]:
        over = state[1] != self._wait[1]
        if over and self._merged:
            return (("The round is over.",),)
        paid = _names(self.earnings(*np.array(state)[:, None])[0]) if over else ["", ""]
        moves = [names[move] for names, move in zip(self.actions, state, strict=True)]
        lines = zip(roles, ("" if move == "wait" else move for move in moves), paid, strict=True)
        return (("", "choice", "earns"), *lines)


class Trust(Exchange):
    """player_0 sends money, which is multiplied; player_1 returns any part of what arrives.

    Berg, Dickhaut and McCabe (1995). Guilt and reciprocity are the trustee's alone.

    Args:
        amounts, returns: what may be sent and returned, as a step or a list. By default, returns
            go in the smallest step between amounts, and all that arrived may be returned too.
        trustee_endowment: by default, the same as the investor's.
        expectation: the share of what arrives that a hopeful investor expects back.
        belief: the trustee's recorded chance that the investor is hopeful.
    """

    features = ("money", *social.INEQUITY, "guilt", "reciprocity")

    def __init__(
        self,
        endowment: float = 10,
        multiplier: float = 3,
        amounts: Amounts = 1,
        returns: Amounts | None = None,
        trustee_endowment: float | None = None,
        expectation: float = 0.5,
        belief: float | None = None,
    ) -> None:
        self.endowment = number(endowment, "endowment", ROUNDING)
        self.multiplier = number(multiplier, "multiplier", ROUNDING)
        given = endowment if trustee_endowment is None else trustee_endowment
        self.trustee_endowment = number(given, "trustee_endowment", 0)
        self.expectation = number(expectation, "expectation", 0, 1)
        self.belief = 1.0 if belief is None else number(belief, "belief", 0, 1)
        self.caveats = {"guilt": social.UNRECORDED_BELIEFS} if belief is None else {}
        self.amounts = _grid(amounts, self.endowment, "amounts")
        self._pots = self.multiplier * self.amounts
        step = float(np.diff(self.amounts).min())
        grid = _grid(step if returns is None else returns, self._pots[-1], "returns")
        close = ROUNDING * self.endowment
        between = abs(self._pots[:, None] - grid).min(1) > close
        self.returns = np.union1d(grid, self._pots[between & (returns is None)])
        kept = self._pots[:, None] - self.returns
        allowed = (kept >= -close) & (np.isin(self.returns, grid) | (kept <= close))
        if not allowed[0, 0]:
            raise ValueError(f"returns must hold an amount of at most {self._pots[0]:g}, such as 0")
        super().__init__(_names(self.amounts), _names(self.returns), allowed)

    def earnings(self, moves: Ints, replies: Ints) -> Floats:
        back = self.returns[replies]
        investor = self.endowment - self.amounts[moves] + back
        return np.column_stack([investor, self.trustee_endowment + self._pots[moves] - back])

    def feelings(self, moves: Ints, replies: Ints, player: int) -> list[Floats]:
        pot, back = self._pots[moves], self.returns[replies]
        trusted = social.generosity(self.amounts[moves], self.endowment)
        guilt = self.belief * social.guilt(self.expectation * pot, back)
        repaid = self.endowment * social.reciprocity(trusted, social.generosity(back, pot))
        return [player * guilt, player * repaid]

    def scene(self, state: State) -> ta.Scene:
        caption = f"The investor has {self.endowment:g}; what it sends is multiplied by "
        caption += f"{self.multiplier:g}."
        if state[0] != self._wait[0]:
            caption += f" The trustee receives {self._pots[state[0]]:g}."
        roles = ("player_0 sends", "player_1 returns")
        return ta.Scene(table=self._table(state, roles), caption=caption)


class Ultimatum(Exchange):
    """player_0 offers part of a sum; player_1 accepts, or rejects so that neither gets any.

    Güth, Schmittberger and Schwarze (1982).

    Args:
        amounts: what may be offered, as a step or a list.
    """

    features = ("money", *social.INEQUITY)

    def __init__(self, endowment: float = 10, amounts: Amounts = 1) -> None:
        self.endowment = number(endowment, "endowment", ROUNDING)
        self.amounts = _grid(amounts, self.endowment, "amounts")
        allowed = np.ones((len(self.amounts), 2), bool)
        super().__init__(_names(self.amounts), ["reject", "accept"], allowed)

    def earnings(self, moves: Ints, replies: Ints) -> Floats:
        offers = self.amounts[moves]
        return np.column_stack([self.endowment - offers, offers]) * replies[:, None]

    def scene(self, state: State) -> ta.Scene:
        caption = f"They split {self.endowment:g}. If the offer is rejected, neither gets anything."
        roles = ("player_0 offers", "player_1 replies")
        return ta.Scene(table=self._table(state, roles), caption=caption)


class PublicGoods(Laboratory):
    """Each round, all pay into a pool at once; it is multiplied and shared evenly.

    Isaac and Walker (1988). A state is the round's multiplier, then what is remembered of the
    last round; before the first, those columns hold their highest value. Inequity is felt round by
    round, and reciprocity answers what the others are remembered to have given.

    Args:
        multiplier: or a list, from which each round's is drawn and announced.
        amounts: what may be contributed, as a step or a list.
        memory: "each" contribution; the group's "average", to the nearest quarter of the
            endowment; or "none", which leaves no reciprocity. The last two suit fine grids.
    """

    max_steps = 10

    def __init__(
        self,
        players: int = 4,
        endowment: float = 20,
        multiplier: Amounts = 1.6,
        amounts: Amounts = 5,
        memory: str = "each",
        discount: float = 0.9,
    ) -> None:
        count = whole(players, "players", 2, MAX_PLAYERS)
        self.endowment = number(endowment, "endowment", ROUNDING)
        listed = _listed(multiplier, "multiplier") or [multiplier]
        self.multipliers = np.array([number(m, "multiplier", 0) for m in listed])
        self.amounts = _grid(amounts, self.endowment, "amounts")
        self.actions = [_names(self.amounts)] * count
        subjects = {"each": self.players, "average": ("on average",), "none": ()}
        if memory not in list(subjects):
            raise unknown("memory", memory, subjects)
        self._subjects, self._averaged = subjects[memory], memory == "average"
        self._levels = np.linspace(0, self.endowment, 5) if self._averaged else self.amounts
        self.features = ["money", *social.INEQUITY, *["reciprocity"] * bool(self._subjects)]
        self.sizes = [len(listed), *[len(self._levels) + 1] * len(self._subjects)]
        self.discount = number(discount, "discount", 0, 1)

    def _announced(self, memories: Ints) -> tuple[Ints, Floats]:
        """Return the state with each memory under each multiplier, and its chance."""
        after = np.empty((len(memories), self.sizes[0], len(self.sizes)), np.int64)
        after[..., 0], after[..., 1:] = range(self.sizes[0]), memories[:, None]
        return after, np.full(after.shape[:2], 1 / self.sizes[0])

    def start(self) -> tuple[Ints, Floats]:
        states, chances = self._announced(np.full((1, len(self._subjects)), len(self._levels)))
        return states[0], chances[0]

    def states(self) -> Ints:
        shape = [len(self._levels)] * len(self._subjects)
        if (count := math.prod(shape)) > MAX_REMEMBERED:
            raise too_large(self, f'{count:,} last rounds to remember (try memory="average")')
        memories = np.indices(shape).reshape(len(shape), count).T
        return np.vstack([self.start()[0], *self._announced(memories)[0]])

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        if not self._averaged:
            return self._announced(actions[:, : len(self._subjects)])
        quarters = self.amounts[actions].mean(1, keepdims=True) / self._levels[1]
        return self._announced(np.floor(quarters + 0.5 + ROUNDING).astype(np.int64))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        paid = self.amounts[actions]
        share = self.multipliers[states[:, :1]] * paid.mean(1, keepdims=True)
        money = self.endowment - paid + share
        features = [money[:, player], social.inequity(money, player)]
        if self._subjects:
            others = states[:, 1:] if self._averaged else np.delete(states[:, 1:], player, 1)
            received = np.append(social.generosity(self._levels, self.endowment), 0)[others].mean(1)
            given = social.generosity(paid[:, player], self.endowment)
            features.append(self.endowment * social.reciprocity(received, given))
        return np.column_stack(features)

    def scene(self, state: State) -> ta.Scene:
        caption = (
            f"Each of {len(self.players)} players has {self.endowment:g}. This round, the pool is "
            f"multiplied by {self.multipliers[state[0]]:g} and shared evenly."
        )
        gave, kept = [*_names(self._levels), ""], [*_names(self.endowment - self._levels), ""]
        lines = [(who, gave[a], kept[a]) for who, a in zip(self._subjects, state[1:], strict=True)]
        table = (("last round", "gave", "kept"), *lines) if lines else ()
        return ta.Scene(table=table, caption=caption)
