"""The match loop: predict, act, reveal, observe."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, cast, get_args

import numpy as np

from ..model.dynamics import Dynamics, Joint
from ..model.game import State
from ..model.lens import Lens
from ..model.mind import Minds
from ..model.sensor import Sensor, spectator
from . import scenario as scenarios
from . import seeds
from .actor import Actor
from .blame import blaming
from .lookout import Lookout
from .observer import Observer
from .record import Answers, Frame, Header, Post, Record, Report, Truth
from .record_file import RecordWriter
from .scenario import Question, Scenario


class Match:
    """A scenario, set up from a seed. Iterate over it, once, to play it frame by frame.

    `observers` replace the scenario's spectators; each watches every watched player.
    """

    def __init__(
        self, scenario: str | Path | Scenario, observers: Sequence[Any] | None = None, seed: int = 0
    ) -> None:
        scenario = scenarios.load(scenario)
        game = self.game = scenario.make_game(seed)
        dynamics = self._dynamics = Dynamics(game)
        self._rng = seeds.stream(seed, "world")
        self._steps = scenario.steps or game.max_steps
        seats = scenario.seating(game, seed)
        with blaming(scenario.name):
            lens = Lens.of(scenario.sensor)

        self._players: list[Actor | Lookout] = []
        truths = []
        minds = [s.drawn.sample(seeds.stream(seed, "mind", p))[0] for p, s in enumerate(seats)]
        for player, (seat, mind) in enumerate(zip(seats, minds, strict=True)):
            truth = Minds(game, player, [mind]).summary(0)
            if seat.watches is None:
                # Only actors share in common knowledge: a seated observer must infer it.
                told = replace(mind, peers=tuple(minds)) if scenario.common_knowledge else mind
                self._players.append(Actor(told, Sensor(dynamics, player, player)))
            else:
                actor = game.seat(seat.watches)
                sensor = Sensor(dynamics, actor, player)
                prior = seats[actor].published
                lookout = Lookout(seat.observer, sensor, prior, seed, mind, seat.responder)
                self._players.append(lookout)
                truth["policy"] = lookout.name
            truth["policy"] = scenario.as_typed(truth["policy"])
            truths.append(cast("Truth", truth))
        self._movers = [(p, seeds.stream(seed, "moves", i)) for i, p in enumerate(self._players)]
        self._actors = [player for player in self._players if isinstance(player, Actor)]
        self._lookouts = [player for player in self._players if isinstance(player, Lookout)]

        unseated = [player for player, seat in enumerate(seats) if seat.observer is None]
        watched = [*map(game.seat, scenario.watch or ())] or unseated or range(len(seats))
        for observer in scenario.located(scenario.observers) if observers is None else observers:
            if isinstance(observer, Observer) and len(watched) > 1:
                raise ValueError("an observer instance watches one player; give its class instead")
            for actor in watched:
                sensor = spectator(dynamics, actor, lens, seeds.stream(seed, "sensor", actor))
                self._lookouts.append(Lookout(observer, sensor, seats[actor].published, seed))

        self._onlookers: list[Actor | Lookout] = [*self._actors, *self._lookouts]

        self.header = Header(
            title=scenario.title or scenario.name,
            scenario=scenario.data,
            seed=int(seed),
            episodes=scenario.episodes,
            players=game.players,
            actions=tuple(map(tuple, game.actions)),
            features=tuple(game.features),
            goals=tuple(game.goals),
            worlds=tuple(game.worlds),
            questions=tuple(scenario.questions or get_args(Question)),
            truths=tuple(truths),
            observers=tuple(
                Post(scenario.as_typed(o.name), o.sensor.actor, o.sensor.seat)
                for o in self._lookouts
            ),
        )
        self._frames = (f for episode in range(scenario.episodes) for f in self._episode(episode))

    def __iter__(self) -> Iterator[Frame]:
        return self._frames

    def _episode(self, episode: int) -> Iterator[Frame]:
        state, step = self._dynamics.start(self._rng), 0
        for player, rng in self._movers:
            if isinstance(player, Actor):
                player.begin(state, rng)
        for lookout in self._lookouts:
            lookout.begin(state)
        yield (frame := self._frame(episode, step, state))
        while not (frame.terminated or frame.truncated):
            joint = tuple([player.act(state, rng) for player, rng in self._movers])
            after, ended, payoffs, _ = self._dynamics.lottery(state, joint).draw(self._rng)
            step += 1
            for onlooker in self._onlookers:
                onlooker.observe(state, joint, after, ended, step == self._steps and not ended)
            state = after
            yield (frame := self._frame(episode, step, state, joint, payoffs))

    def _frame(
        self,
        episode: int,
        step: int,
        state: State,
        joint: Joint | None = None,
        payoffs: tuple[float, ...] | None = None,
    ) -> Frame:
        legal, terminated = self._dynamics.options(state)
        over = terminated or step == self._steps
        reports = tuple(
            Report(
                None if over else lookout.predict(state).tolist(),
                cast("Answers", lookout.estimate().summary()),
            )
            for lookout in self._lookouts
        )
        return Frame(
            episode=episode,
            step=step,
            state=state,
            scene=self.game.scene(state),
            legal=tuple(mask.nonzero()[0].tolist() for mask in legal),
            reports=reports,
            thoughts=tuple(p.thoughts() if isinstance(p, Actor) else {} for p in self._players),
            world=int(self.game.world(np.array([state]))[0]) if self.game.worlds else None,
            actions=joint,
            payoffs=payoffs,
            terminated=terminated,
            truncated=over and not terminated,
            last=over and episode == self.header.episodes - 1,
        )


def run(
    scenario: str | Path | Scenario = scenarios.DEFAULT,
    observers: Sequence[Any] | None = None,
    seed: int = 0,
    out: str | Path | None = None,
) -> Record:
    """Play a scenario to its end, and write the record to `out` if given."""
    match = Match(
        scenario, [observers] if isinstance(observers, str | type | Observer) else observers, seed
    )
    frames = match if out is None else RecordWriter(out, match.header).through(match)
    return Record(match.header, list(frames))
