"""A car among slower traffic, after Abbeel & Ng (2004) and Syed & Schapire (2007)."""

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Bools, Floats, Ints
from tomarena.model.checks import number, whole
from tomarena.model.game import State

ACTIONS = ("keep", "left", "right", "faster", "slower")
KEEP, LEFT, RIGHT, FASTER, SLOWER = range(len(ACTIONS))
STEERING, THROTTLE = np.array([0, -1, 1, 0, 0]), np.array([0, 0, 0, 1, -1])
DRIVER, LANE, SPEED, HIT, CLEARANCE, TRAFFIC = range(6)
PAYOFF = {"speed": 1.0, "collision": -3.0, "off-road": -1.0, "left lanes": -0.3}


class Highway(ta.Game):
    """Drive an endless road, overtaking cars that come up in random lanes, evenly spaced.

    A state is (driver, lane, speed, hit, clearance, then the lane of each other car, starting with
    the one just passed). The lanes are numbered from 1 at the left, with a verge on each side. At
    speed v the car gains v + 1 cells a move, and the next car is `clearance + 1` cells ahead.
    Reaching a car in its lane is a collision, and the drive goes on.

    The features lie in [0, 1]: speed, collision, off-road, and how far left of the right lane.

    Args:
        lanes, speeds: how many.
        ahead: how many cars are in sight ahead.
        gap: the cells from one car to the next; at least `speeds`.
        skid: the chance that steering fails at top speed; it falls to 0 at the lowest.
        drivers: with 2, the car has dual controls. A coin decides who drives each episode; the
            other only watches, and has no features.
    """

    features = tuple(PAYOFF)
    payoff = PAYOFF
    max_steps = 40

    def __init__(
        self,
        lanes: int = 3,
        speeds: int = 3,
        ahead: int = 2,
        gap: int = 3,
        skid: float = 0.2,
        drivers: int = 1,
        discount: float = 0.9,
    ) -> None:
        self.lanes, self.speeds = whole(lanes, "lanes", 2, 16), whole(speeds, "speeds", 2, 16)
        self.gap, self.skid = whole(gap, "gap", speeds, 64), number(skid, "skid", 0, 1)
        self.actions = [ACTIONS] * whole(drivers, "drivers", 1, 2)
        self._cars = whole(ahead, "ahead", 1, 4) + 1
        self.sizes = (drivers, lanes + 2, speeds, 2, gap, *[lanes + 1] * self._cars)
        self.discount = number(discount, "discount", 0, 1)

    def _traffic(self) -> Ints:
        return np.indices([self.lanes] * self._cars).reshape(self._cars, -1).T + 1

    def start(self) -> tuple[Ints, Floats]:
        """Slowly, in the right lane, having just passed a car in the left one."""
        cars = [(d, self.lanes, 0, 0, self.gap - 1) for d in range(len(self.actions))]
        traffic = self._traffic()
        states = _pairs(np.array(cars), traffic[traffic[:, 0] == 1])
        return states, np.full(len(states), 1 / len(states))

    def states(self) -> Ints:
        states = super().states()
        on_road = (states[:, TRAFFIC:] > 0).all(1)
        beside = states[:, LANE] == states[:, TRAFFIC]
        return states.compress(on_road & (states[:, HIT] <= beside), 0)

    def legal(self, states: Ints, player: int) -> Bools:
        lane, speed = states[:, LANE, None] + STEERING, states[:, SPEED, None] + THROTTLE
        possible = (lane >= 0) & (lane <= self.lanes + 1) & (speed >= 0) & (speed < self.speeds)
        driving = states[:, DRIVER, None] == player
        return np.asarray(possible & (driving | (np.arange(len(ACTIONS)) == KEEP)))

    def successors(self, states: Ints, actions: Ints) -> tuple[Ints, Floats]:
        n = len(states)
        action = actions[np.arange(n), states[:, DRIVER]]
        speed = states[:, SPEED] + THROTTLE[action]
        clearance = states[:, CLEARANCE] - speed - 1
        passed = clearance < 0

        # The outcomes: whether the steering fails, by the lane of the car that comes into sight.
        after = np.tile(states[:, None, None], (1, 2, self.lanes, 1))
        after[:, 0, :, LANE] += STEERING[action, None]
        after[..., SPEED] = speed[:, None, None]
        after[..., CLEARANCE] = clearance[:, None, None] % self.gap
        after[passed, ..., TRAFFIC:-1] = states[passed, None, None, TRAFFIC + 1 :]
        after[passed, ..., -1] = np.arange(self.lanes) + 1
        after[..., HIT] = passed[:, None, None] & (after[..., LANE] == after[..., TRAFFIC])

        skid = self.skid * speed / (self.speeds - 1) * (STEERING[action] != 0)
        arrival = np.where(passed[:, None], 1 / self.lanes, np.arange(self.lanes) == 0)
        chances = np.column_stack([1 - skid, skid])[:, :, None] * arrival[:, None]
        return after.reshape(n, 2 * self.lanes, -1), chances.reshape(n, -1)

    def measure(self, states: Ints, actions: Ints, after: Ints, player: int) -> Floats:
        lane = after[:, LANE]
        off_road = (lane == 0) | (lane > self.lanes)
        leftness = np.clip((self.lanes - lane) / (self.lanes - 1), 0, 1)
        features = [after[:, SPEED] / (self.speeds - 1), after[:, HIT], off_road, leftness]
        return np.asarray(np.column_stack(features) * (states[:, DRIVER, None] == player))

    def prior(self, player: int) -> ta.Prior:
        """Drivers agree on what is good and bad, but not on how much it matters."""
        ranges = {name: sorted((weight / 2, weight * 1.5)) for name, weight in PAYOFF.items()}
        desire = {name: ta.Uniform(*ends) for name, ends in ranges.items()}
        return ta.Prior(policy="boltzmann", desire=desire, rationality=2)

    def scene(self, state: State) -> ta.Scene:
        driver, lane, speed, hit, clearance, *traffic = state
        length, own = self._cars * self.gap, self.gap - 1
        tiles = ("," * length, *["=" * length] * self.lanes, "," * length)
        cars = [ta.Sprite("car", row, clearance + i * self.gap) for i, row in enumerate(traffic)]
        caption = f"speed {speed + 1} of {self.speeds}" + (", collision!" if hit else "")
        return ta.Scene(
            tiles,
            {",": "offroad", "=": "road"},
            (*cars, ta.Sprite("car", lane, own, player=driver)),
            {"left": (-1, 0), "right": (1, 0), "faster": (0, 1), "slower": (0, -1)},
            caption=f"{self.players[driver]} drives: {caption}",
        )


def _pairs(left: Ints, right: Ints) -> Ints:
    return np.hstack([left.repeat(len(right), 0), np.tile(right, (len(left), 1))])
