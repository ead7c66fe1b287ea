"""A mind in its seat."""

import numpy as np

from ..model.crowd import Crowd
from ..model.dynamics import Joint
from ..model.game import State
from ..model.mind import Mind
from ..model.prior import Prior
from ..model.sensor import Sensor
from ..model.step import Percept
from . import registry
from .blame import blame, blaming
from .lookout import Unsuited, brief
from .plugins import make_policy


class Actor:
    """Plays by its mind's policy, on its own percepts."""

    def __init__(self, mind: Mind, sensor: Sensor) -> None:
        self._sensor = sensor
        self._name = (
            f"the actor {registry.label(mind.policy)} ({sensor.game.players[sensor.actor]})"
        )
        if lack := brief(sensor, Prior()).lacks(make_policy(mind.policy).needs):
            raise Unsuited(f"{self._name} needs {lack}")
        with blaming(self._name):
            self._crowd = Crowd(sensor.game, sensor.actor, [mind], make_policy)
        self._fresh, self._whimsical = self._crowd, self._crowd.whimsical

    def forget(self) -> None:
        """Go back to the memory that the match started with."""
        self._crowd = self._fresh

    def begin(self, state: State, rng: np.random.Generator) -> None:
        self._rng = rng
        self._perceive(Percept(self._sensor.view(state)))

    def act(self, state: State, rng: np.random.Generator) -> int:
        view = self._sensor.view(state)
        if view.forced:
            return int(view.legal.argmax())
        try:
            thresholds = self._crowd.probs(view)[0].cumsum()
        except (Exception, SystemExit) as error:
            raise blame(self._name, error) from error
        return int(thresholds.searchsorted(rng.random() * thresholds[-1], "right"))

    def observe(
        self, before: State, joint: Joint, after: State, terminated: bool, truncated: bool
    ) -> None:
        step = self._sensor.step(before, joint, after, terminated, truncated)
        self._perceive(Percept(step.after, step))

    def _perceive(self, percept: Percept) -> None:
        try:
            self._crowd = self._crowd.after(percept)
            if self._whimsical:
                chances, crowds = zip(*self._crowd.whims(), strict=True)
                self._crowd = crowds[self._rng.choice(len(crowds), p=np.ravel(chances))]
        except (Exception, SystemExit) as error:
            raise blame(self._name, error) from error

    def thoughts(self) -> dict[str, list[float]]:
        """Return what the mind now believes or intends, as probabilities by field."""
        try:
            return {field: probs[0].tolist() for field, probs in self._crowd.revealed().items()}
        except (Exception, SystemExit) as error:
            raise blame(self._name, error) from error
