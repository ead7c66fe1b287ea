"""What observers make of an experiment's stimuli: given paths, each seen fresh."""

import inspect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from ..model.arrays import Floats, restrict
from ..model.dynamics import Dynamics
from ..model.game import HIDDEN, Game
from ..model.lens import Lens
from ..model.prior import MAX_SUPPORT, Prior
from ..model.sensor import Sensor, spectator
from . import registry, seeds
from . import scenario as scenarios
from .answers import Judgment, Named, answers, tabulate
from .blame import PluginError, blaming
from .lookout import Lookout
from .observer import Observer
from .paths import Route, Tracer
from .scenario import Scenario
from .sheet import Source
from .template import Template
from .trials import Trial, read_trials


@dataclass(frozen=True)
class Stage:
    """One version of the world, which all the trials with the same parameters share."""

    dynamics: Dynamics
    actor: int
    prior: Prior
    tracer: Tracer

    @property
    def game(self) -> Game:
        return self.dynamics.game


class Experiment:
    """Trials in a world. Every path is checked here, before any observer is set up."""

    def __init__(
        self,
        world: str | Path | Scenario,
        trials: Source,
        observers: Any = None,
        seed: int = 0,
        actor: str | int | None = None,
    ) -> None:
        self.scenario, self._seed, self._actor = scenarios.load(world), seed, actor
        one = observers is not None and not isinstance(observers, list | tuple)
        self._observers: Sequence[Any] | None = [observers] if one else observers
        if any(isinstance(observer, Observer) for observer in self._observers or ()):
            raise ValueError("each trial needs a fresh observer; give a name or a class")
        with blaming(self.scenario.name):
            self._lens = Lens.of(self.scenario.sensor)
            name = self.scenario.located(self.scenario.game).get("name")
            game = registry.load("game", name) if isinstance(name, str) else Game
        self.trials, self._folder, self.remarks = read_trials(
            trials, inspect.signature(game).parameters
        )
        self._stages: dict[str, Stage] = {}
        self._groups: dict[tuple[int, bool], list[tuple[Stage, Trial, Route]]] = defaultdict(list)
        for trial in self.trials:
            stage = self._stage(trial)
            entry = stage, trial, stage.tracer.trace(trial)
            self._groups[id(stage), trial.cells is None].append(entry)

    def _stage(self, trial: Trial) -> Stage:
        if (name := repr(sorted(trial.parameters.items()))) not in self._stages:
            parameters = {k: self._located(v) for k, v in trial.parameters.items()}
            scenario = self.scenario.model_copy(update={"game": self.scenario.game | parameters})
            with blaming(f"{trial.place}: trial {trial.name}"):
                game = scenario.make_game(self._seed)
                seats = scenario.seating(game, self._seed)
                unseated = [player for player, seat in enumerate(seats) if seat.observer is None]
                watched = [self._actor, *(scenario.watch or ()), *unseated, 0]
                actor = game.seat(next(player for player in watched if player is not None))
                dynamics = Dynamics(game)
            self._stages[name] = Stage(
                dynamics, actor, seats[actor].published, Tracer(dynamics, actor)
            )
        return self._stages[name]

    def _located(self, value: Any) -> Any:
        """Look for a file beside the table first; the scenario then looks beside itself."""
        if self._folder and isinstance(value, str) and Path(value).suffix:
            with suppress(OSError):  # a map typed into a cell is too long for a file's name
                return str(file) if (file := self._folder / value).is_file() else value
        return value

    def __iter__(self) -> Iterator[Judgment]:
        """Judge each trial with each observer, holding only one observer's plans at a time."""
        for (_, by_moves), entries in self._groups.items():
            stage = entries[0][0]
            lens = self._lens if by_moves else replace(self._lens, actions=False)
            for observer in self._chosen(stage):
                sensor = self._sensor(stage, lens, entries[0][1])
                make = partial(Lookout, _remembering(observer), sensor, stage.prior, self._seed)
                template = Template(make)
                name = self.scenario.as_typed(registry.label(observer))
                for _, trial, route in entries:
                    lookout = template.copy()
                    lookout.name, lookout.sensor = name, self._sensor(stage, lens, trial)
                    with blaming(f"{trial.place}: trial {trial.name}"):
                        judgment = self._judge(lookout, stage, trial, route)
                    yield judgment

    def in_order(self, judgments: Iterable[Judgment]) -> list[Judgment]:
        """Put judgments in the order of their trials."""
        order = {id(trial): number for number, trial in enumerate(self.trials)}
        return sorted(judgments, key=lambda judgment: order[id(judgment.trial)])

    def _chosen(self, stage: Stage) -> Sequence[Any]:
        if self._observers:
            return self._observers
        named = self.scenario.located(self.scenario.observers)
        return ["exact"] if named == ["auto"] and stage.prior.size <= MAX_SUPPORT else named

    def _sensor(self, stage: Stage, lens: Lens, trial: Trial) -> Sensor:
        rng = seeds.stream(self._seed, "sensor", str(trial.name))
        return spectator(stage.dynamics, stage.actor, lens, rng)

    def _judge(self, lookout: Lookout, stage: Stage, trial: Trial, route: Route) -> Judgment:
        game, (states, joints) = stage.game, route
        ended = stage.dynamics.options(states[-1]).terminal
        predictions: list[Floats] = []
        live: list[Named] = []
        asked = partial(answers, game=game, questions=self.scenario.questions)
        lookout.begin(states[0])
        for step, state in enumerate(states):
            if step:
                over = ended and step == len(joints)
                lookout.observe(states[step - 1], joints[step - 1], state, over, False)
            if step < len(joints) or not ended:
                predictions.append(
                    restrict(lookout.predict(state), lookout.sensor.view(state).legal)
                )
            live.append(asked(estimate := lookout.estimate()))
        hindsight = lookout.observer.hindsight() or ()
        if len(hindsight) not in (0, len(states)):
            raise PluginError(
                f"the observer {lookout.name} gave {len(hindsight)} estimates in hindsight, for "
                f"{len(states)} moments"
            )
        shown = trial.cells is None
        return Judgment(
            trial=trial,
            observer=lookout.name,
            game=game,
            actor=stage.actor,
            states=states,
            cells=list(map(stage.tracer.place, states)),
            actions=[joint[stage.actor] if shown else HIDDEN for joint in joints],
            predictions=predictions,
            live=live,
            hindsight=list(map(asked, hindsight)),
            notes=estimate.notes,
        )


def _remembering(observer: Any) -> Any:
    """Switch on an observer's `hindsight`, if it has that option and nothing was said of it."""
    if not isinstance(observer, str):
        return observer
    spec, target = registry.parse(observer), registry.load("observer", observer)
    options = list(inspect.signature(target).parameters)[len(spec.positional) :]
    if "hindsight" not in options or "hindsight" in spec.keywords:
        return observer
    given = [*map(repr, spec.positional), *(f"{k}={v!r}" for k, v in spec.keywords.items())]
    source = f"{spec.source}:" if spec.source else ""
    return f"{source}{spec.name}({', '.join([*given, 'hindsight=True'])})"


def infer(
    world: str | Path | Scenario,
    trials: Source,
    observers: Any = None,
    seed: int = 0,
    actor: str | int | None = None,
) -> pl.DataFrame:
    """Return each answer at each step of each trial. Trials are independent.

    Args:
        world: a scenario, its file or its name, which gives the game and the prior.
        trials: a CSV file, a Polars data frame, or a list of dicts. The path is in `moves` (action
            names, or letters such as "NNE"), `cells` ((row, column) pairs from the top left) or
            `xy` ((x, y) pairs from the bottom left); or each `step` has a row, with `move`, `row`
            and `col`, or `x` and `y`. Cells include the start, and hide the actions. `trial` names
            it, `ends` says that the actor then ends the episode where it stands, and `world` says
            what is really so. A column named after one of the game's parameters sets it, and any
            other passes through.
        observers: one or several; by default the scenario's, or `exact` for a finite prior.
        actor: whose paths they are; by default the first player that the scenario watches.

    Returns:
        A row for each `trial`, `observer`, `step` (from 0) and `when` ("live", or "hindsight" for
        observers that have it), with columns such as `goal_NAME`, `belief_NAME`, `desire_NAME`
        (the mean) and `sd_desire_NAME`. On live rows, `p_ACTION` predicts the next move.
    """
    experiment = Experiment(world, trials, observers, seed, actor)
    return tabulate(experiment.in_order(experiment))
