"""Planning against a player whose memory changes with what it sees.

A *situation* is a state together with the other's memory: the interactive state of Gmytrasiewicz
and Doshi (2005). Given the other's mind, situations are the states of an ordinary MDP.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product

import numpy as np

from ..model.arrays import Bools, Floats
from ..model.crowd import Crowd
from ..model.dynamics import Dynamics, Joint
from ..model.game import State
from ..model.mind import Minds
from ..model.sensor import Sensor
from ..model.step import Percept, View
from .interactive_graph import Belief, Way, reachable_beliefs, solve
from .response import MAX_DISCOUNT, joint_values

MAX_KEPT = 20_000


@dataclass(eq=False)
class Situation:
    """A state, with the memory that each of the other's K possible minds would have in it."""

    state: State
    crowd: Crowd | None  # None past the horizon
    row: int
    moves: list[Joint]
    odds: Floats  # (moves, K), of the others' part in each
    legal: Bools
    ways: dict[bool, list[Way]] = field(default_factory=dict)
    earned: dict[bool, Floats] = field(default_factory=dict)


class _MindsEye(Sensor):
    """A seat's sensor for imagined states, which come up again and again."""

    def __init__(self, dynamics: Dynamics, seat: int) -> None:
        super().__init__(dynamics, seat, seat)
        self._imagined: dict[State, View] = {}

    def view(self, state: State) -> View:
        if state not in self._imagined:
            self._imagined[state] = super().view(state)
        return self._imagined[state]


class Lookahead:
    """Values one seat's moves, for each of its own D minds, against K minds in another seat.

    It lists the situations that can follow, a step at a time. From the last of them on, it expects
    the other to follow a policy of the state alone. Any third player moves at random.

    In doubt, it plans exactly over its own beliefs if few can be reached. Otherwise evidence keeps
    coming, and it plans as if its doubts ended after this move (QMDP: Littman, Cassandra and
    Kaelbling 1995).

    Args:
        fallback: gives those policies, (K, S, A).
        horizon: how many of the other's moves to foresee, at most.
        effort: it foresees no further move if the joint moves tried would number more than this.
    """

    def __init__(
        self,
        minds: Minds,
        other: int,
        fallback: Callable[[], Floats],
        horizon: float,
        effort: float,
    ) -> None:
        self._seat, self._other, self._tables = minds.player, other, minds.game.tables
        self._desires, self._discounts = minds.desire, minds.discount.clip(0, MAX_DISCOUNT)
        self._make_fallback, self._horizon, self._effort = fallback, horizon, effort
        self._hidden = not minds.game.fully_observed
        self._dynamics = Dynamics(minds.game)
        self._own_eyes, self._their_eyes = (
            _MindsEye(self._dynamics, seat) for seat in (self._seat, other)
        )
        self._known: dict[Hashable, Situation] = {}

    def values(self, roots: Sequence[tuple[State, Crowd]], chances: Floats) -> Floats:
        """Return the worth (D, A) of each move, given the chances (roots, K) of situations."""
        if len(self._known) > MAX_KEPT:
            self._known.clear()
        belief = {self._situation(*root): mass for root, mass in zip(roots, chances, strict=True)}
        numbers, inner = self._listed(list(belief))

        def ways_out(situation: Situation) -> list[Way]:
            return self._ways(situation, numbers.get(situation, inner) < inner)

        in_doubt = self._hidden and np.count_nonzero(chances) > 1
        if in_doubt and (found := reachable_beliefs(belief, ways_out)):
            return self._over_beliefs(*found)
        rewards = [self._earned(each, for_ever=n >= inner) for each, n in numbers.items()]
        legal = np.array([each.legal for each in numbers])
        ways = map(ways_out, list(numbers)[:inner])
        q = solve(ways, numbers, np.array(rewards), legal, self._discounts)
        return np.asarray(np.einsum("nk,nakd->da", chances, q[: len(chances)]))

    def _over_beliefs(self, beliefs: dict[Hashable, Belief], ways: list[list[Way]]) -> Floats:
        rewards = [
            sum(mass @ self._earned(each, for_ever=False) for each, mass in belief.items())
            for belief in beliefs.values()
        ]
        legal = np.array([next(iter(belief)).legal for belief in beliefs.values()])
        numbers = {key: n for n, key in enumerate(beliefs)}
        return solve(ways, numbers, np.array(rewards)[:, :, None], legal, self._discounts)[
            0, :, 0
        ].T

    def _listed(self, layer: list[Situation]) -> tuple[dict[Situation, int], int]:
        """Number the situations in reach, and count those first ones whose ways are followed."""
        numbers = {each: n for n, each in enumerate(layer)}
        inner, tried, depth = 0, 0, 1
        while layer and depth < self._horizon:
            if (tried := tried + sum(len(each.moves) for each in layer)) > self._effort:
                break
            inner, depth = len(numbers), depth + 1
            for way in (way for each in layer for way in self._ways(each)):
                numbers.setdefault(way.after, len(numbers))
            layer = list(numbers)[inner:]
        return numbers, inner

    def _situation(self, state: State, crowd: Crowd | None) -> Situation:
        if (key := (state, crowd and crowd.key())) not in self._known:
            legal, row = self._dynamics.options(state).legal, int(self._tables.index([state])[0])
            moves = list(product(*(mask.nonzero()[0].tolist() for mask in legal)))
            thirds = len(moves) / (legal[self._seat].sum() * legal[self._other].sum())
            probs = crowd.probs(self._their_eyes.view(state)) if crowd else self._fallback[:, row]
            odds = probs.T[[joint[self._other] for joint in moves]] / thirds
            self._known[key] = Situation(state, crowd, row, moves, odds, legal[self._seat])
        return self._known[key]

    def _ways(self, situation: Situation, followed: bool = True) -> list[Way]:
        """Return the ways out, along which the other's memory is followed or is left behind."""
        if followed not in situation.ways:
            situation.ways[followed] = list(self._tried(situation, followed))
        return situation.ways[followed]

    def _tried(self, situation: Situation, followed: bool) -> Iterator[Way]:
        state, crowd = situation.state, situation.crowd
        for joint, odds in zip(situation.moves, situation.odds, strict=True):
            lottery = self._dynamics.lottery(state, joint)
            for outcome, luck in zip(lottery.outcomes, lottery.chances, strict=True):
                if outcome.terminal or not odds.any():
                    continue
                memories: Iterable[tuple[Floats | float, Crowd | None]] = [(1.0, None)]
                if crowd and followed:
                    theirs = self._their_eyes.step(state, joint, outcome.state, False, False)
                    memories = crowd.after(Percept(theirs.after, theirs)).whims()
                own = self._own_eyes.step(state, joint, outcome.state, False, False)
                heard = own.seen, own.after.percept, own.after.legal.tobytes()
                for whim, memory in memories:
                    after = self._situation(outcome.state, memory)
                    yield Way(joint[self._seat], heard, odds * luck * whim, after)

    def _earned(self, situation: Situation, for_ever: bool) -> Floats:
        """Return what each move earns (A, K, D), now or with all that the fallback then brings."""
        if for_ever not in situation.earned:
            moves = np.transpose(situation.moves)
            joints = np.ravel_multi_index(tuple(moves), self._tables.n_actions)
            table = self._worth if for_ever else self._rewards[:, :, None]
            own = np.arange(len(situation.legal))[:, None] == moves[self._seat]
            earned = situation.odds[..., None] * table[situation.row, joints]
            situation.earned[for_ever] = np.tensordot(own, earned, 1)
        return situation.earned[for_ever]

    @cached_property
    def _fallback(self) -> Floats:
        return self._make_fallback()

    @cached_property
    def _rewards(self) -> Floats:
        """(S, J, D)."""
        return np.asarray(self._tables.features[self._seat] @ self._desires.T)

    @cached_property
    def _worth(self) -> Floats:
        """The worth (S, J, K, D) of each joint move, if the other then follows the fallback."""
        tables, fallback = self._tables, self._fallback
        worth = np.empty((tables.n_states, tables.n_joint, len(fallback), len(self._desires)))
        policies = [tables.uniform(seat) for seat in range(len(tables.legal))]
        for k, d in np.ndindex(worth.shape[2:]):
            policies[self._other] = fallback[k]
            reward, discount = self._rewards[..., d], self._discounts[d]
            worth[..., k, d] = joint_values(tables, self._seat, policies, reward, discount)
        return worth
