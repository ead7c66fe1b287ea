"""Any game as a PettingZoo parallel environment."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pettingzoo
from gymnasium import spaces
from numpy.typing import NDArray

from ..arena.plugins import make
from ..model.checks import position, unknown, whole
from ..model.dynamics import CACHE_LIMIT, Dynamics
from ..model.game import State
from ..model.sensor import Sensor

if TYPE_CHECKING:
    from ..viewer.window import SceneWindow

Vector = NDArray[np.float32]
Infos = dict[str, dict[str, Any]]

METADATA: dict[str, Any] = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}


class ParallelEnv(pettingzoo.ParallelEnv[str, Vector, int]):
    """Observations are `game.vector` of each player's percept, and rewards are the game's payoff.

    `infos[player]["action_mask"]` marks the legal moves. Learners often ignore masks, so an
    illegal move is played as the first legal one, and flagged as `infos[player]["illegal_action"]`.

    Args:
        game: a name or a `Game`; other keywords are its parameters.
        max_cycles: where episodes are truncated; by default, the game's `max_steps`.
    """

    def __init__(
        self, game: Any, max_cycles: int | None = None, render_mode: str | None = None, **given: Any
    ) -> None:
        self.game = make(game, **given)
        if render_mode not in (None, *METADATA["render_modes"]):
            raise unknown("render_mode", render_mode, METADATA["render_modes"])
        self.metadata = {**METADATA, "name": self.game.name}
        self.render_mode = render_mode
        limit = self.game.max_steps if max_cycles is None else max_cycles
        self.max_cycles = whole(limit, "max_cycles", 1)
        self.possible_agents, self.agents = list(self.game.players), []
        self.state_space = spaces.Box(0, 1, (self.game.vector_size,), np.float32)
        self._spaces = {
            player: (spaces.Box(0, 1, self.state_space.shape), spaces.Discrete(len(names)))
            for player, names in zip(self.game.players, self.game.actions, strict=True)
        }
        self.dynamics = Dynamics(self.game)
        self._sensors = [Sensor(self.dynamics, p, p) for p in range(len(self.possible_agents))]
        self._sights: dict[State, list[tuple[str, Vector, NDArray[np.int8], dict[int, int]]]] = {}
        self._window: SceneWindow | None = None
        self.rng = np.random.default_rng()
        self.row: State = ()
        self._cycles = 0

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][0]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        return self._spaces[agent][1]

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[dict[str, Vector], Infos]:
        if seed is not None:
            self.rng = np.random.default_rng(seed)
        self.agents, self._cycles = list(self.possible_agents), 0
        return self._arrive(self.dynamics.start(self.rng))

    def step(
        self, actions: dict[str, int]
    ) -> tuple[dict[str, Vector], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        players = self.agents
        if not players:
            raise ValueError("no episode is in play; call reset")
        illegal: list[str] = []
        try:
            joint = [moves[actions[player]] for player, _, _, moves in self._sight]
        except (LookupError, TypeError):
            joint = [self._playable(actions, seat, illegal) for seat in range(len(players))]
        self.played = tuple(joint)
        state, ended, payoffs, _ = self.dynamics.lottery(self.row, self.played).draw(self.rng)
        self._cycles += 1
        cut = not ended and self._cycles >= self.max_cycles
        if ended or cut:
            self.agents = []
        observations, infos = self._arrive(state)
        for player in illegal:
            infos[player]["illegal_action"] = True
        rewards = dict(zip(players, payoffs))  # noqa: B905 - strict costs a tenth of the step
        return (
            observations,
            rewards,
            dict.fromkeys(players, ended),
            dict.fromkeys(players, cut),
            infos,
        )

    def _playable(self, actions: Mapping[str, Any], seat: int, illegal: list[str]) -> int:
        player, _, _, moves = self._sight[seat]
        if not isinstance(actions, Mapping):
            raise ValueError(f"actions must be a dict by player, not {actions!r}")
        if actions.get(player) is None:
            if len(moves) > 1:
                raise ValueError(f"the action of {player} is missing")
        elif (
            move := position(actions[player], self.game.actions[seat], f"action of {player}")
        ) in moves:
            return move
        else:
            illegal.append(player)
        return min(moves, default=0)

    def _arrive(self, state: State) -> tuple[dict[str, Vector], Infos]:
        self.row = state
        self._sight = self._sights.get(state) or self._first_sight(state)
        observations, infos = {}, {}
        for player, vector, mask, _ in self._sight:
            observations[player] = vector.copy()
            infos[player] = {"action_mask": mask.copy()}
        if self.render_mode == "human":
            self.render()
        return observations, infos

    def _first_sight(self, state: State) -> list[Any]:
        if len(self._sights) * self.game.vector_size > 256 * CACHE_LIMIT:
            self._sights.clear()
        self._sights[state] = sight = []
        for player, sensor in zip(self.possible_agents, self._sensors, strict=True):
            view = sensor.view(state)
            moves = {move: move for move in view.legal.nonzero()[0].tolist()}
            sight.append((player, view.vector, view.legal.astype(np.int8), moves))
        return sight

    def state(self) -> Vector:
        if not self.row:
            raise ValueError("there is no state before reset")
        return self.game.vector(self.row)

    def render(self) -> NDArray[np.uint8] | str | None:
        if self.render_mode is None:
            return None
        if not self.row:
            raise ValueError("there is nothing to render before reset")
        scene = self.game.scene(self.row)
        if self.render_mode == "ansi":
            from ..viewer.text import as_text

            return as_text(scene)
        from ..viewer.picture import as_pixels
        from ..viewer.window import SceneWindow

        if self.render_mode == "rgb_array":
            return as_pixels(scene)
        self._window = self._window or SceneWindow(self.game.name, METADATA["render_fps"])
        self._window.show(scene)
        return None

    def close(self) -> None:
        if self._window:
            self._window.close()
            self._window = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_window": None, "_sights": {}}
