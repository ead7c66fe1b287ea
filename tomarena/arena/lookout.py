"""An observer at its viewpoint: it gets only what the sensor shows, and its answers are checked."""

from contextlib import suppress
from typing import Any

import numpy as np

from ..model.arrays import SUM_TOLERANCE, Floats, probabilities
from ..model.checks import position
from ..model.dynamics import Joint
from ..model.estimate import Estimate
from ..model.game import State
from ..model.mind import Mind
from ..model.prior import Prior
from . import registry, seeds
from .blame import PluginError, blame
from .observer import Briefing, Observer
from .plugins import make_observer
from .sensor import Sensor


class Unsuited(ValueError):
    """The match lacks something that an observer or actor needs."""


def brief(sensor: Sensor, prior: Prior, seed: int = 0, mind: Mind | None = None) -> Briefing:
    game = sensor.game
    actor = game.players[sensor.actor]
    seat = None if sensor.seat is None else game.players[sensor.seat]
    rng = seeds.stream(seed, "observer", actor, str(seat))
    return Briefing(game, actor, prior, rng, sensor.sees_actions, seat, mind)


def suited_observers(briefing: Briefing) -> list[str]:
    suited = []
    for name in registry.names("observer"):
        with suppress(ValueError):  # another package's observer may not load
            if not make_observer(name).lacks(briefing):
                suited.append(name)
    return suited


class Lookout:
    def __init__(
        self, observer: Any, sensor: Sensor, prior: Prior, seed: int, mind: Mind | None = None
    ) -> None:
        self.name, self.sensor = registry.label(observer), sensor
        self.observer: Observer = make_observer(observer)
        self._moves = 0
        self._prediction: Floats | None = None
        briefing = brief(sensor, prior, seed, mind)
        self._shape = (briefing.n_actions,)
        if lack := self._ask("lacks", briefing):
            raise Unsuited(
                f"the observer {self.name} needs {lack}. "
                f"These would work: {', '.join(suited_observers(briefing))}"
            )
        self._ask("start", briefing)

    def _doing(self, method: str) -> str:
        return f"the observer {self.name}, in {method} at move {self._moves + 1}"

    def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self.observer, method)(*arguments)
        except (Exception, SystemExit) as error:
            raise blame(f"{self._doing(method)},", error) from error

    def begin(self) -> None:
        self._prediction = None
        self._ask("begin", self.sensor.game)

    def predict(self, state: State) -> Floats:
        """Return the observer's prediction for this move; it is asked only once."""
        if self._prediction is None:
            answer = self._ask("predict", self.sensor.view(state))
            try:
                self._prediction = self._checked(answer)
            except ValueError as error:
                raise PluginError(f"{self._doing('predict')}: {error}") from None
        return self._prediction

    def _checked(self, answer: Any) -> Floats:
        if type(answer) is np.ndarray and answer.shape == self._shape and answer.dtype == float:
            values = answer.tolist()  # on a few numbers, Python is quicker than NumPy
            if abs(sum(values) - 1) <= SUM_TOLERANCE and min(values) >= 0:
                return answer.copy()
        probs = probabilities(answer, "the prediction")
        if probs.shape != self._shape:
            raise ValueError(
                f"the prediction must have shape {self._shape}, one probability for each action, "
                f"not {probs.shape}"
            )
        return probs

    def act(self, state: State, rng: np.random.Generator) -> int:
        self.predict(state)
        view, seat = self.sensor.view(state), self.sensor.seat
        assert seat is not None and view.own_legal is not None
        if np.count_nonzero(view.own_legal) == 1:
            return int(view.own_legal.argmax())
        answer, names = self._ask("act", view), self.sensor.game.actions[seat]
        try:
            action = position(answer, names, "action")
            if not view.own_legal[action]:
                raise ValueError(f"{names[action]} is not legal here")
        except ValueError as error:
            raise PluginError(f"{self._doing('act')}: {error}") from None
        return action

    def observe(
        self, before: State, joint: Joint, after: State, terminated: bool, truncated: bool
    ) -> None:
        self.predict(before)
        self._ask("observe", self.sensor.step(before, joint, after, terminated, truncated))
        self._prediction = None
        self._moves += 1

    def estimate(self) -> Estimate:
        answer = self._ask("estimate")
        if answer is None:
            return Estimate()
        if fault := self._fault(answer):
            raise PluginError(f"{self._doing('estimate')}: {fault}")
        return answer  # type: ignore[no-any-return]

    def _fault(self, estimate: object) -> str | None:
        game = self.sensor.game
        if not isinstance(estimate, Estimate):
            return f"it must return a ta.Estimate or None, not {type(estimate).__name__}"
        if estimate.goal and len(estimate.goal.probs) != len(game.goals):
            return f"goal has {len(estimate.goal.probs)} probabilities for {len(game.goals)} goals"
        if estimate.desire and len(estimate.desire.mean) != len(game.features):
            return (
                f"desire has {len(estimate.desire.mean)} weights for {len(game.features)} features"
            )
        return None
