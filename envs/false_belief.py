"""A prize is moved while its seeker is, or is not, looking.

After Wimmer and Perner (1983) and, for beliefs about beliefs, Perner and Wimmer (1985).
"""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase, ascii_uppercase

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number, position
from tomarena.model.game import State

from .grid import MOVES, Grid
from .maps import FLOOR, WALL, MapSource
from .scripts import NOWHERE, Walks, reachable, read_marked_map, script_odds
from .sight import Sight

HOUSE = """
A..&..B
.......
###@###
x......
"""
SEEKER = {"away": "x", "stays": ""}
MOVER = {"idle": "", "moves": "2 A B put &"}
PAYOFF = {"step": -1, "found": 20}
STARTS, COVER, CHOICES = "@&", "%", ("meet", "tell")

TIME, SCRIPTS, PLACES = 0, (1, 2), (slice(3, 5), slice(5, 7))
PRIZE, TOLD, MEETING, OPENED = range(7, 11)
STAY, OPEN = 0, len(MOVES)
WAIT, TELL, MEET = range(3)


class FalseBelief(ta.Game):
    """Two players act out scripts. The mover then makes one choice, and the seeker opens a box.

    Chance picks a script for each, which the other is not told. A player sees the other within its
    line of sight, and sees the prize only as it is put in a box that is in sight. The episode ends
    when the seeker, player_0, opens a box. A world is the box that holds the prize.

    A state is (time, each one's script, each one's row and column, the prize's box, told, the box
    where the mover will wait plus 1, opened). Time stops when the seeker is set free. The features
    are the seeker's `step`s; `found`, for both; and the mover's `told` and `met`, which is being
    at the box that the seeker opens.

    Args:
        map: `#` is a wall, `.` floor, `@` the seeker, `&` the mover, a capital a box, a small
            letter a mark to walk to, and `%` cover, which blocks the view of all outside it.
        seeker, mover: scripts by name. Each word is a character of the map to walk to, a time to
            wait for, or "put", which moves the prize to the box where the mover stands.
        odds: the chances of the scripts, by name; by default even.
        prize: the box that it is put in at time 0; by default the first.
        choices: what the mover may do besides waiting: "meet" (go to a box) and "tell".
        sight: how far the players see; by default, until a wall.
    """

    features = ("step", "found", "met", "told")
    private_moves = True

    def __init__(
        self,
        map: MapSource = HOUSE,
        seeker: Mapping[str, str] = SEEKER,
        mover: Mapping[str, str] = MOVER,
        odds: Mapping[str, float] = {},
        prize: str | None = None,
        choices: Sequence[str] = (),
        sight: float | None = None,
        payoff: Mapping[str, float] = PAYOFF,
        discount: float = 0.99,
    ) -> None:
        letters = ascii_uppercase + ascii_lowercase
        ground, marks = read_marked_map(map, STARTS, letters, COVER)
        self.worlds = [mark for mark in marks if mark.isupper()]
        if len(self.worlds) < 2:
            raise ValueError("the map needs at least two boxes, marked by capital letters")
        self.grid, self._covered = Grid(ground), ground == COVER
        self._walks = Walks(self.grid, marks, COVER)
        screens = Grid(np.where(self._covered, WALL, ground))
        self._sight, self._peeking = Sight(screens, sight), Sight(self.grid, sight)
        boxes = [marks[name] for name in self.worlds]
        self._boxes = np.array(boxes)
        self._first = position(self.worlds[0] if prize is None else prize, self.worlds, "box")

        scripts = [
            self._walks.scripts("seeker", seeker, marks[STARTS[0]], []),
            self._walks.scripts("mover", mover, marks[STARTS[1]], boxes),
        ]
        self._odds = script_odds(odds, list(seeker), list(mover))
        self._choosing = max(len(script.places) for each in scripts for script in each) - 1
        self._free = self._choosing + 1
        times = np.arange(self._free + 1)
        self._routes = [
            np.array([np.take(script.places, times, 0, mode="clip") for script in each])
            for each in scripts
        ]
        self._puts = np.array([(s.puts + [NOWHERE] * self._free)[: len(times)] for s in scripts[1]])

        if not isinstance(choices, list | tuple):
            raise ValueError(f'choices must be a list, such as ["meet", "tell"], not {choices!r}')
        offered = {CHOICES[position(choice, CHOICES, "choice")] for choice in choices}
        self._offered = np.array([True, "tell" in offered, *["meet" in offered] * len(boxes)])
        self.actions = [[*MOVES, "open"], ["wait", "tell", *(f"meet at {b}" for b in self.worlds)]]
        places, n = self.grid.shape * 2, len(boxes)
        self.sizes = (len(times), len(seeker), len(mover), *places, n, 2, n + 1, 2)
        self.payoff = dict(zip(self.features, self.weights(payoff).tolist(), strict=True))
        self.discount = number(discount, "discount", 0, 1)
        self.max_steps = self._free + 50 + 4 * int(self.grid.open.sum())

    def _openings(self, box: int) -> Ints:
        scripts = np.indices([len(odds) for odds in self._odds]).reshape(2, -1).T
        states = np.zeros((len(scripts), len(self.sizes)), np.int64)
        states[:, SCRIPTS], states[:, PRIZE] = scripts, box
        for routes, place in zip(self._routes, PLACES, strict=True):
            states[:, place] = routes[0, 0]
        return states

    def start(self) -> tuple[Ints, Floats]:
        return self._openings(self._first), np.outer(*self._odds).ravel()

    def states(self) -> Ints:
        """List all that any scripts lead to from any box, since a mind may believe in any."""
        return reachable(self, np.concatenate([*map(self._openings, range(len(self.worlds)))]))

    def _box(self, places: Ints) -> Ints:
        """Return the number of the box at each place, or `NOWHERE`."""
        here = (places[:, None] == self._boxes).all(2)
        return np.where(here.any(1), here.argmax(1), NOWHERE)

    def legal(self, states: Ints, player: int) -> Bools:
        places = states[:, PLACES[0]]
        if player == 0:
            moves = np.column_stack([self.grid.ways(places), self._box(places) != NOWHERE])
            legal = moves & (states[:, [TIME]] == self._free)
        else:
            legal = self._offered & (states[:, [TIME]] == self._choosing)
        legal[:, STAY] = True  # which follows the script, while there is one
        return np.asarray(legal)

    def terminal(self, states: Ints) -> Bools:
        return np.asarray(states[:, OPENED] == 1)

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        after, (moves, choices) = states.copy(), actions.T
        after[:, TIME] = time = np.minimum(states[:, TIME] + 1, self._free)
        after[:, OPENED] = moves == OPEN
        after[:, TOLD] |= choices == TELL
        after[:, MEETING] += np.maximum(choices - MEET + 1, 0)
        put = self._puts[states[:, SCRIPTS[1]], time]
        after[:, PRIZE] = np.where(put == NOWHERE, states[:, PRIZE], put)

        steps = [np.where(moves == OPEN, STAY, moves), np.full(len(states), STAY)]
        for box in np.unique(after[:, MEETING][after[:, MEETING] > 0]).tolist():
            rows = after[:, MEETING] == box
            steps[1][rows] = self._walks.towards(self.worlds[box - 1])[*states[rows, PLACES[1]].T]
        scripted = states[:, [TIME]] < self._choosing
        for routes, script, place, step in zip(self._routes, SCRIPTS, PLACES, steps, strict=True):
            walked = self.grid.move(states[:, place], step)
            after[:, place] = np.where(scripted, routes[states[:, script], time], walked)
        return after[:, None], np.ones((len(states), 1))

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        opened = np.where(after[:, OPENED], self._box(after[:, PLACES[0]]), NOWHERE)
        features = np.zeros((len(states), len(self.features)))
        features[:, 1] = opened == after[:, PRIZE]
        if player == 0:
            features[:, 0] = states[:, TIME] == self._free
        else:
            features[:, 2] = (opened != NOWHERE) & (opened == self._box(after[:, PLACES[1]]))
            features[:, 3] = actions[:, 1] == TELL
        return features

    def _sees(self, eyes: Ints, targets: Ints) -> Bools:
        seen = self._sight.sees(eyes, targets) & ~self._covered[*targets.T]
        if (peeks := self._covered[*eyes.T]).any():
            seen = np.where(peeks, self._peeking.sees(eyes, targets), seen)
        return np.asarray(seen)

    def _sees_other(self, states: Ints, player: int) -> Bools:
        return self._sees(states[:, PLACES[player]], states[:, PLACES[1 - player]])

    def _put(self, states: Ints) -> Bools:
        """Return whether the prize is being put in its box."""
        time = states[:, TIME]
        return np.asarray((time == 0) | (self._puts[states[:, SCRIPTS[1]], time] != NOWHERE))

    def _sees_prize(self, states: Ints, player: int) -> Bools:
        near = self._sees(states[:, PLACES[player]], self._boxes[states[:, PRIZE]])
        told = (states[:, TOLD] == 1) & (player == 0)
        return np.asarray(near & self._put(states) | told)

    def percepts(self, states: Ints, player: int | None) -> Ints:
        if player is None:
            return states
        shown = states.copy()
        shown[:, [SCRIPTS[1], MEETING] if player == 0 else SCRIPTS[0]] = ta.HIDDEN
        shown[~self._sees_other(states, player), PLACES[1 - player]] = ta.HIDDEN
        shown[~self._sees_prize(states, player), PRIZE] = ta.HIDDEN
        return shown

    def world(self, states: Ints) -> Ints:
        return states[:, PRIZE]

    def prior(self, player: int) -> ta.Prior:
        if player == 0:
            return ta.Prior(policy="believer", rationality=ta.Choice([1, 3]))
        tastes = ta.Choice([{"met": 10, "told": -2}, {"found": 10, "told": -2}])
        return ta.Prior(policy="mentaliser", desire=tastes, others=self.prior(0))

    def scene(self, state: State) -> ta.Scene:
        places = [state[place] for place in PLACES]
        boxes = zip(self.worlds, self._boxes.tolist(), strict=True)
        sprites = (
            *(ta.Sprite("box", row, col, name) for name, (row, col) in boxes),
            ta.Sprite("prize", *self._boxes[state[PRIZE]].tolist()),
            *(ta.Sprite("agent", row, col, player=p) for p, (row, col) in enumerate(places)),
        )
        return ta.Scene(
            self.grid.tiles,
            {WALL: "wall", FLOOR: "floor", COVER: "forest"},
            sprites,
            self.grid.moves if state[TIME] == self._free else {},
            caption=self._caption(state),
            fog=dict(enumerate(map(self._fog, places))),
        )

    def _fog(self, eye: State) -> tuple[tuple[int, int], ...]:
        cells = np.argwhere(self.grid.open)
        return tuple((row, col) for row, col in cells[~self._sees(np.array([eye]), cells)].tolist())

    def _caption(self, state: State) -> str:
        row, box = np.array([state]), self.worlds[state[PRIZE]]
        if state[OPENED]:
            opened = self.worlds[self._box(row[:, PLACES[0]])[0]]
            return f"The seeker opens {opened}. {'The prize!' if opened == box else 'It is empty.'}"
        if state[TIME] == self._free:
            meeting = state[MEETING] and f"goes to {self.worlds[state[MEETING] - 1]}"
            doing = "has told it where" if state[TOLD] else meeting or "waits"
            return f"The seeker looks for the prize. The mover {doing}."
        if not self._put(row)[0]:
            return f"The prize is in {box}."
        seeker = "sees" if self._sees_prize(row, 0)[0] else "does not see"
        mover = "in" if self._sees_other(row, 1)[0] else "out of"
        return f"The prize is put in {box}. The seeker {seeker} it, {mover} the mover's sight."
