"""An observer at its viewpoint: it gets only what the sensor shows, and its answers are checked."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from ..model.arrays import SUM_TOLERANCE, Floats, finite, probabilities, restrict
from ..model.checks import position
from ..model.dynamics import Joint
from ..model.estimate import NAMED_BY, Estimate
from ..model.game import State
from ..model.mind import Mind
from ..model.prior import Prior
from ..model.sensor import Sensor
from . import registry, seeds
from .blame import PluginError, blame, blaming
from .observer import Briefing, Observer
from .plugins import make_observer, make_responder
from .responder import Reading, Responder

STANDARD_RESPONDER = "best_response"


class Unsuited(ValueError):
    """The match lacks something that an observer or actor needs."""


def brief(sensor: Sensor, prior: Prior, seed: int = 0, mind: Mind | None = None) -> Briefing:
    game = sensor.game
    actor = game.players[sensor.actor]
    seat = None if sensor.seat is None else game.players[sensor.seat]
    rng = seeds.stream(seed, "observer", actor, str(seat))
    return Briefing(game, actor, prior, rng, sensor.sees_actions, seat, mind, sensor.lens)


def suited_observers(briefing: Briefing) -> list[str]:
    suited = []
    for name in registry.names("observer"):
        with suppress(ValueError):  # another package's observer may not load
            if not make_observer(name).lacks(briefing):
                suited.append(name)
    return suited


def _shaped(answer: Any, name: str, shape: tuple[int, ...]) -> Floats:
    probs = probabilities(answer, name)
    if probs.shape != shape:
        raise ValueError(
            f"{name} must have shape {shape}, one probability for each action, not {probs.shape}"
        )
    return probs


class Lookout:
    """With a seat, it moves by `responder`, else by the observer's `act`, else by best response."""

    def __init__(
        self,
        observer: Any,
        sensor: Sensor,
        prior: Prior,
        seed: int,
        mind: Mind | None = None,
        responder: Any = None,
    ) -> None:
        self.name, self.sensor = registry.label(observer), sensor
        self.observer: Observer = make_observer(observer)
        self._claim = vars(self.observer)["_claim"] = object()
        self._moves = 0
        self._prediction: Floats | None = None
        briefing = brief(sensor, prior, seed, mind)
        self._shape = (briefing.n_actions,)
        with blaming("the game"):  # so that its faults are not laid at the observer's door
            briefing.lacks({"tables"}.intersection(self.observer.needs))
        if lack := self._ask("lacks", briefing):
            raise Unsuited(
                f"the observer {self.name} needs {lack}. "
                f"These would work: {', '.join(suited_observers(briefing))}"
            )
        self._ask("start", briefing)

        if responder is None and type(self.observer).act is Observer.act:
            responder = STANDARD_RESPONDER
        self.responder: Responder | None = None
        if responder is not None and sensor.seat is not None:
            self.responder = make_responder(responder)
            self._responder_name = f"the responder {registry.label(responder)}"
            if lack := briefing.lacks(self.responder.needs):
                raise Unsuited(f"{self._responder_name} needs {lack}")
            # Its own stream, so that what an observer draws does not change how it responds.
            rng = seeds.stream(seed, "responder", sensor.seat)
            with blaming(self._responder_name):
                self.responder.start(replace(briefing, rng=rng))

    def _doing(self, method: str) -> str:
        return f"the observer {self.name}, in {method} at move {self._moves + 1}"

    def _ask(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self.observer, method)(*arguments)
        except (Exception, SystemExit) as error:
            raise blame(self._doing(method), error) from error

    def begin(self, state: State) -> None:
        self._prediction = None
        self.sensor.begin(state)
        self._ask("begin", self.sensor.game)
        if self.responder:
            with blaming(self._responder_name):
                self.responder.begin()

    def predict(self, state: State) -> Floats:
        """Return the observer's prediction for this move; it is asked only once."""
        if self._prediction is None:
            if vars(self.observer).get("_claim") is not self._claim:
                raise ValueError(f"this {self.name} has since started another match; make one each")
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
        return _shaped(answer, "the prediction", self._shape)

    def act(self, state: State, rng: np.random.Generator) -> int:
        prediction = self.predict(state)
        view, seat = self.sensor.view(state), self.sensor.seat
        assert seat is not None and view.own_legal is not None
        if np.count_nonzero(view.own_legal) == 1:
            return int(view.own_legal.argmax())
        if self.responder:
            reading = Reading(
                restrict(prediction, view.legal), self.estimate, self.policy, self.hypotheses
            )
            with blaming(f"{self._responder_name}, at move {self._moves + 1}"):
                answer = self.responder.respond(view, reading)
                probs = _shaped(answer, "the response", view.own_legal.shape)
            thresholds = restrict(probs, view.own_legal).cumsum()
            return int(thresholds.searchsorted(rng.random() * thresholds[-1], "right"))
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
        prediction = self.predict(before)
        step = self.sensor.step(before, joint, after, terminated, truncated)
        self._ask("observe", step)
        if self.responder:
            with blaming(self._responder_name):
                self.responder.observe(step, restrict(prediction, step.before.legal))
        self._prediction = None
        self._moves += 1

    def estimate(self) -> Estimate:
        answer = self._ask("estimate")
        if answer is None:
            return Estimate()
        if fault := self._fault(answer):
            raise PluginError(f"{self._doing('estimate')}: {fault}")
        return answer  # type: ignore[no-any-return]

    def policy(self) -> Floats | None:
        if (answer := self._ask("policy")) is None:
            return None
        with blaming(self._doing("policy")):
            return self._policies(answer, ())

    def hypotheses(self) -> tuple[Floats, Floats] | None:
        if (answer := self._ask("hypotheses")) is None:
            return None
        with blaming(self._doing("hypotheses")):
            chances, policies = answer
            weights = probabilities(chances, "the chances").ravel()
            return weights, self._policies(policies, weights.shape)

    def _policies(self, answer: Any, leading: tuple[int, ...]) -> Floats:
        """Check policies over the tables; rows are renormalised, so terminal ones may be 0."""
        tables = self.sensor.game.tables
        allowed = tables.legal[self.sensor.actor] | tables.terminal[:, None]
        table, shape = finite(answer, "the policy"), (*leading, *allowed.shape)
        if table.shape != shape or table.min() < 0:
            raise ValueError(f"the policy must hold probabilities in shape {shape}")
        return restrict(table, allowed)

    def _fault(self, estimate: object) -> str | None:
        game = self.sensor.game
        if not isinstance(estimate, Estimate):
            return f"it must return a ta.Estimate or None, not {type(estimate).__name__}"
        for field, kind in NAMED_BY.items():
            answer, count = getattr(estimate, field), len(getattr(game, kind))
            if answer and len(answer.probs) != count:
                return f"{field} has {len(answer.probs)} probabilities for {count} {kind}"
        if estimate.desire and len(estimate.desire.mean) != len(game.features):
            return (
                f"desire has {len(estimate.desire.mean)} weights for {len(game.features)} features"
            )
        return None
