"""One seat of any game as a Gymnasium environment."""

from collections.abc import Mapping
from typing import Any

import gymnasium

from ..arena.actor import Actor
from ..model.mind import Mind
from ..model.sensor import Sensor
from .parallel import METADATA, ParallelEnv, Vector


class SeatEnv(gymnasium.Env[Vector, int]):
    """The learner takes one seat, and actors fill the rest. See `ParallelEnv` for the rest.

    Args:
        player: the learner's seat.
        others: a `Mind` or an actor's name, for all other seats or by player. They begin anew with
            each episode.
    """

    metadata = METADATA

    def __init__(
        self,
        game: Any,
        player: str | int = 0,
        others: Mind | str | Mapping[str, Mind | str] = "random",
        render_mode: str | None = None,
        **given: Any,
    ) -> None:
        self._env = ParallelEnv(game, render_mode=render_mode, **given)
        self.game, self.render_mode = self._env.game, render_mode
        self.player = self.game.players[self.game.seat(player)]
        self.observation_space = self._env.observation_space(self.player)
        self.action_space = self._env.action_space(self.player)
        rest = [other for other in self.game.players if other != self.player]
        named = others if isinstance(others, Mapping) else dict.fromkeys(rest, others)
        if strangers := set(named).difference(rest):
            raise ValueError(f"others names {sorted(strangers)}; the other seats are {rest}")
        self._actors = {}
        for other in rest:
            seat, mind = self.game.seat(other), named.get(other, "random")
            sensor = Sensor(self._env.dynamics, seat, seat)
            self._actors[other] = Actor(
                mind if isinstance(mind, Mind) else Mind(policy=mind), sensor
            )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Vector, dict[str, Any]]:
        super().reset(seed=seed)
        self._env.rng = self.np_random
        observations, infos = self._env.reset()
        for actor in self._actors.values():
            actor.forget()
            actor.begin(self._env.row, self.np_random)
        return observations[self.player], infos[self.player]

    def step(self, action: int) -> tuple[Vector, float, bool, bool, dict[str, Any]]:
        env, player = self._env, self.player
        before = env.row
        actions = {other: a.act(before, env.rng) for other, a in self._actors.items() if env.agents}
        actions[player] = action
        observations, rewards, terminations, truncations, infos = env.step(actions)
        ended, cut = terminations[player], truncations[player]
        for actor in self._actors.values():
            actor.observe(before, env.played, env.row, ended, cut)
        return observations[player], rewards[player], ended, cut, infos[player]

    def render(self) -> Any:
        return self._env.render()

    def close(self) -> None:
        self._env.close()
