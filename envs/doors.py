"""Gems behind doors that use up keys (after Zhi-Xuan et al. 2020)."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints, frozen
from tomarena.model.checks import number, whole
from tomarena.model.game import State
from tomarena.model.tables import MAX_STATES, too_large

from .grid import MOVES, Grid
from .maps import FLOOR, WALL, MapSource, shape
from .vaults import Vault, draw_vault, read_vault

STEPS = {name: shift for name, shift in MOVES.items() if any(shift)}
TAKE = len(STEPS)
ROW, COL, TAKEN, OPENED, DONE = range(5)

Place = Sequence[int]


class DoorsKeysGems(ta.Game):
    """One player fetches keys and unlocks doors, to reach the gem of its choice.

    `take` picks up the key or gem underfoot, and a gem ends the episode. Any key opens any door
    from the next cell, and is used up, so a careless player can lock itself out of its gem. A state
    is (row, column, keys taken, doors opened, done), with a bit for each key and door.

    Args:
        map: `#` is a wall, `.` floor, `S` or `@` the start, `k` a key, `d` a door, and any other
            capital or digit a gem. By default, a maze of the given `size` in which every gem can
            be won, and some door must be opened.
        gems: on a map, more gems as (row, column) by name; otherwise how many to draw (3).
        keys, doors: on a map, more of them as a list of (row, column); otherwise how many (2, 3).
        start: (row, column), in place of the map's.
        seed: draws the maze.
    """

    def __init__(
        self,
        map: MapSource | None = None,
        gems: int | Mapping[str, Place] | None = None,
        keys: int | Sequence[Place] | None = None,
        doors: int | Sequence[Place] | None = None,
        start: Place | None = None,
        size: int | Sequence[int] = (9, 13),
        discount: float = 0.999,
        seed: int = 0,
    ) -> None:
        if map is not None:
            vault = read_vault(map, gems, keys, doors, start)
        elif start is not None:
            raise ValueError("start needs a map; a maze that is drawn has its own")
        else:
            rng = np.random.default_rng(whole(seed, "seed"))
            vault = draw_vault(shape(size, 7), gems, keys, doors, rng)
        self.vault: Vault = vault
        self.grid = Grid(vault.cells, STEPS)
        self._key_at, self._door_at = (self._bits(places) for places in (vault.keys, vault.doors))
        self._gem_at = np.full(self.grid.shape, -1)
        for gem, place in enumerate(vault.gems.values()):
            self._gem_at[place] = gem

        self.goals = list(vault.gems)
        self.actions = [[*STEPS, "take", *(f"unlock {name}" for name in STEPS)]]
        self.features = ["step", *(f"take {name}" for name in self.goals)]
        self.payoff = {"step": -1}
        self.sizes = (*self.grid.shape, 2 ** len(vault.keys), 2 ** len(vault.doors), 2)
        self.discount = number(discount, "discount", 0, 1)
        walks = self.grid.distances(vault.start)
        self.max_steps = 100 + 4 * (1 + len(vault.keys)) * int(walks[np.isfinite(walks)].max())

    def _bits(self, places: Sequence[tuple[int, int]]) -> Ints:
        """Return a map with each place's bit, and a margin beyond the last row and column."""
        bits = np.zeros(np.add(self.grid.shape, 1), np.int64)
        for bit, place in enumerate(places):
            bits[place] = 1 << bit
        return bits

    def start(self) -> tuple[Ints, Floats]:
        return np.array([[*self.vault.start, 0, 0, 0]]), np.ones(1)

    def states(self) -> Ints:
        return self._states

    @cached_property
    def _states(self) -> Ints:
        blocks, count = [], 0
        for block in self._blocks():
            if (count := count + len(block)) > MAX_STATES:
                raise too_large(self, f"over {MAX_STATES:,} states")
            blocks.append(block)
        return frozen(np.concatenate(blocks))

    def _blocks(self) -> Iterator[Ints]:
        """Yield the states, for each set of open doors and of keys that could have paid for it."""
        hauls = np.arange(self.sizes[TAKEN])
        for opened, region in self.vault.stages():
            within = self._key_at[:-1, :-1][region].sum()
            cells, ends = np.argwhere(region), np.argwhere(region & (self._gem_at >= 0))
            for taken in hauls[(hauls & ~within == 0) & (_count(hauls) >= opened.bit_count())]:
                for done, places in enumerate((cells, ends)):
                    yield np.hstack([places, np.tile([taken, opened, done], (len(places), 1))])

    def _locks(self, states: Ints) -> Ints:
        """Return the bit of the locked door on each side, or 0, (N, 4)."""
        beside = states[:, None, :2] + self.grid.shifts
        return np.asarray(self._door_at[beside[..., 0], beside[..., 1]] & ~states[:, OPENED, None])

    def _loose_key(self, states: Ints) -> Ints:
        return np.asarray(self._key_at[states[:, ROW], states[:, COL]] & ~states[:, TAKEN])

    def legal(self, states: Ints, player: int) -> Bools:
        locked = self._locks(states) > 0
        loot = (self._loose_key(states) > 0) | (self._gem_at[states[:, ROW], states[:, COL]] >= 0)
        has_key = _count(states[:, TAKEN]) > _count(states[:, OPENED])
        return np.column_stack([self.grid.ways(states) & ~locked, loot, locked & has_key[:, None]])

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(states[:, DONE] == 1)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        action, after = actions[:, 0], states.copy()
        side = action % (TAKE + 1) % TAKE
        after[:, :2] += self.grid.shifts[side] * (action < TAKE)[:, None]
        after[:, TAKEN] |= self._loose_key(states) * (action == TAKE)
        after[:, OPENED] |= self._locks(states)[np.arange(len(states)), side] * (action > TAKE)
        after[:, DONE] = (action == TAKE) & (self._gem_at[states[:, ROW], states[:, COL]] >= 0)
        return after[:, None], np.ones((len(states), 1))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        features = np.zeros((len(states), len(self.features)))
        features[:, 0] = 1
        (done,) = after[:, DONE].nonzero()
        features[done, 1 + self._gem_at[after[done, ROW], after[done, COL]]] = 1
        return features

    def goal_desire(self, goal: int, player: int) -> Floats:
        # Taking another gem is worse than any walk, even an endless one at the usual discount.
        weights = np.full(len(self.features), -10.0 * self.max_steps)
        weights[[0, 1 + goal]] = -1, 0
        return weights

    def hunch(self, states: Ints, goal: int) -> Floats:
        """Guess the moves that lead to a gem, as if no door were locked; `replanner` asks this."""
        walks = self.grid.distances(self.vault.gems[self.goals[goal]])
        return walks[states[:, ROW], states[:, COL]]

    def prior(self, player: int) -> ta.Prior:
        return ta.Prior(policy="replanner", goal="any", rationality=ta.Choice([0.5, 1, 2, 4]))

    def scene(self, state: State) -> ta.Scene:
        row, col, taken, opened, done = state
        vault = self.vault
        keys = compress(vault.keys, (~taken >> bit & 1 for bit in range(len(vault.keys))))
        doors = compress(vault.doors, (~opened >> bit & 1 for bit in range(len(vault.doors))))
        sprites = (
            *(ta.Sprite("gem", *place, name) for name, place in vault.gems.items()),
            *(ta.Sprite("key", *place) for place in keys),
            *(ta.Sprite("door", *place) for place in doors),
            ta.Sprite("agent", row, col, player=0),
        )
        caption = f"Keys in hand: {taken.bit_count() - opened.bit_count()}. A door uses one up."
        if done:
            caption = f"It took gem {self.goals[self._gem_at[row, col]]}."
        legend = {WALL: "wall", FLOOR: "floor"}
        return ta.Scene(self.grid.tiles, legend, sprites, self.grid.moves, caption=caption)


def _count(bits: Ints) -> Ints:
    return np.bitwise_count(bits).astype(np.int64)
