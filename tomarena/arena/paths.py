"""Turns a typed path into the states and moves of a game, which is known only by its scenes."""

from collections.abc import Iterator
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from ..model.checks import TooLarge, unknown
from ..model.dynamics import Dynamics, Joint
from ..model.game import HIDDEN, State
from . import notation
from .blame import blaming
from .notation import Cell
from .sheet import key
from .trials import Trial
from .unseen import MAX_FITTING_STATES

MAX_SCOUTED = 2000

Layer = dict[State, list[tuple[State, Joint]]]  # each state that fits, and the ways into it


class Route(NamedTuple):
    """One true history that looks, to a spectator, like every other that fits the path."""

    states: list[State]
    joints: list[Joint]


class Tracer:
    """Traces one actor's paths in one game."""

    def __init__(self, dynamics: Dynamics, actor: int) -> None:
        self.game, self._dynamics, self._actor = dynamics.game, dynamics, actor
        self._openings: list[State] = [tuple(row) for row in dynamics.openings.tolist()]
        self._scene = self.game.scene(self._openings[0])
        self._places: dict[State, Cell | None] = {}

    def place(self, state: State) -> Cell | None:
        """Return the actor's (row, column), if the scene shows it."""
        if state not in self._places:
            self._places[state] = self.game.scene(state).place(self._actor)
        return self._places[state]

    @cached_property
    def _directions(self) -> dict[str, Cell]:
        """The moves' shifts, which a scene may leave out until the actor is free to walk."""
        waiting, met = self._openings[:1], set(self._openings[:1])
        while self._scene.tiles and waiting and len(met) <= MAX_SCOUTED:
            if moves := self.game.scene(state := waiting.pop()).moves:
                return moves
            fresh = dict.fromkeys(s for _, _, s in self._ways({state: []}) if s not in met)
            waiting += fresh
            met.update(fresh)
        return self._scene.moves

    def trace(self, trial: Trial) -> Route:
        layers = [self._opening(trial)]
        if trial.cells is None:
            self._follow_moves(trial, layers)
        else:
            self._follow_cells(trial, layers)
        self._finish(trial, layers)
        return self._chosen(trial, layers)

    def _opening(self, trial: Trial) -> Layer:
        states = self._openings
        if trial.world is not None:
            worlds = [key(world) for world in self.game.worlds]
            with blaming(trial.at(0)):
                if key(trial.world) not in worlds:
                    raise unknown("world", trial.world, self.game.worlds)
                holds = self.game.world(np.array(states)) == worlds.index(key(trial.world))
                if not (states := [s for s, held in zip(states, holds, strict=True) if held]):
                    raise ValueError(f"this game never opens in the world {trial.world!r}")
        return {state: [] for state in states}

    def _ways(
        self, layer: Layer, action: int | None = None
    ) -> Iterator[tuple[State, Joint, State]]:
        for state in layer:
            legal = [mask.nonzero()[0].tolist() for mask in self._dynamics.options(state).legal]
            if action is not None:
                legal[self._actor] = [action] if action in legal[self._actor] else []
            for joint in product(*legal):
                for outcome in self._dynamics.lottery(state, joint).outcomes:
                    yield state, joint, outcome.state

    def _grown(self, layer: Layer, action: int | None = None, cell: Cell | None = None) -> Layer:
        grown: Layer = {}
        for state, joint, after in self._ways(layer, action):
            if cell is None or self.place(after) == cell:
                grown.setdefault(after, []).append((state, joint))
        if len(grown) > MAX_FITTING_STATES:
            raise TooLarge(f"over {MAX_FITTING_STATES:,} states fit one path; it says too little")
        return grown

    def _over(self, state: State) -> bool:
        return self._dynamics.options(state).terminal

    def _follow_moves(self, trial: Trial, layers: list[Layer]) -> None:
        names = self.game.actions[self._actor]
        with blaming(f"{trial.place}: trial {trial.name}"):
            actions = notation.moves(trial.moves, names, self._directions)
            if trial.places and len(actions) != len(trial.places) - 1:
                raise ValueError("`move` takes one move in each row; for a run, use `moves`")
        for action in actions:
            if not (grown := self._grown(layers[-1], action)):
                cell = self.place(next(iter(layers[-1])))
                where = f"at {self._said(cell, trial)}" if cell else "here"
                raise self._stuck(trial, layers, f"{names[action]} is not a legal move {where}")
            layers.append(grown)

    def _follow_cells(self, trial: Trial, layers: list[Layer]) -> None:
        assert trial.cells
        starts = dict.fromkeys(filter(None, map(self.place, layers[0])))
        if not starts:
            raise ValueError(
                f"{trial.at(0)}: {self.game.name} shows the actor on no board; give `moves`"
            )
        height = len(self._scene.tiles)
        cells = [notation.from_xy(cell, height) if trial.xy else cell for cell in trial.cells]
        if cells[0] not in starts:
            listed = " or ".join(self._said(start, trial) for start in list(starts)[:4])
            axes = "x, y from the bottom left" if trial.xy else "row, column from the top left"
            raise ValueError(
                f"{trial.at(0)}: the path starts at {self._said(cells[0], trial)}, and the game at "
                f"{listed}{' or elsewhere' * (len(starts) > 4)}. These cells are {axes}, counted "
                "from 0, and a path includes its start"
            )
        layers[0] = {state: [] for state in layers[0] if self.place(state) == cells[0]}
        for before, cell in pairwise(cells):
            if not (grown := self._grown(layers[-1], cell=cell)):
                leap = f"from {self._said(before, trial)} to {self._said(cell, trial)}"
                raise self._stuck(trial, layers, f"no move leads {leap}{self._terrain(cell)}")
            layers.append(grown)

    def _finish(self, trial: Trial, layers: list[Layer]) -> None:
        """Keep the last states that end the episode or those that do not, as the trial says."""
        going: Layer = {s: ways for s, ways in layers[-1].items() if not self._over(s)}
        if not going:
            if trial.ends is False:
                raise ValueError(f"{trial.at(len(layers) - 1)} ends the episode, yet ends is false")
        elif not trial.ends:
            layers[-1] = going
        else:
            last: Layer = {}
            for state, joint, after in self._ways(going):
                if self._over(after) and self.place(after) in (self.place(state), None):
                    last.setdefault(after, []).append((state, joint))
            if last:
                layers.append(last)
            elif len(going) < len(layers[-1]):
                layers[-1] = {s: ways for s, ways in layers[-1].items() if s not in going}
            else:
                raise ValueError(
                    f"{trial.at(len(layers) - 1)}: ends is true, but no move ends the episode here"
                )

    def _chosen(self, trial: Trial, layers: list[Layer]) -> Route:
        """Walk back from the end, and check that all the histories that get there look alike."""
        moves_shown = trial.cells is None and not self.game.private_moves
        alive, route = list(layers[-1]), Route([next(iter(layers[-1]))], [])
        undecided = None
        for step, layer in reversed(list(enumerate(layers))):
            ways = [way for state in alive for way in layer[state]]
            percepts = self.game.percepts(np.array(alive), None)
            if (percepts != percepts[0]).any():
                undecided = step, self._difference(trial, alive, step)
            elif moves_shown and len({joint for _, joint in ways}) > 1:
                undecided = step, "which move is made, which a spectator would see"
            if step:
                before, joint = layer[route.states[-1]][0]
                route.states.append(before)
                route.joints.append(joint)
                alive = list(dict.fromkeys(state for state, _ in ways))
        if undecided:
            raise ValueError(f"{trial.at(undecided[0])}: the path leaves open {undecided[1]}")
        return Route(route.states[::-1], route.joints[::-1])

    def _difference(self, trial: Trial, states: list[State], step: int) -> str:
        game = self.game
        if not step and game.worlds and len(worlds := np.unique(game.world(np.array(states)))) > 1:
            names = ", ".join(game.worlds[world] for world in worlds)
            return f"what is really so, which a spectator sees; add a column `world` ({names})"
        scattered = len(set(map(self.place, states))) > 1
        if not step and scattered:
            return "where the actor starts; give cells, or set the game's start"
        percepts = np.unique(game.percepts(np.array(states), None), axis=0)[:3].tolist()
        rows = (", ".join("?" if v == HIDDEN else str(v) for v in row) for row in percepts)
        if scattered:
            advice = "give cells, since chance moves the actor"
        elif trial.cells is None or not step:
            advice = (
                "chance or another player decides it, and a path cannot say how. Use ta.watch, "
                "which takes what was seen at each step"
            )
        else:
            advice = "give `moves` if the actor decides it, and otherwise use ta.watch"
        shown = " or ".join(f"({row})" for row in rows)
        return f"something that a spectator would see (the state may be {shown}); {advice}"

    def _stuck(self, trial: Trial, layers: list[Layer], cause: str) -> ValueError:
        over = all(map(self._over, layers[-1]))
        return ValueError(f"{trial.at(len(layers))}: {'the episode is over' if over else cause}")

    def _said(self, cell: Cell, trial: Trial) -> str:
        if trial.xy:
            return "x {}, y {}".format(*notation.to_xy(cell, len(self._scene.tiles)))
        return "row {}, column {}".format(*cell)

    def _terrain(self, cell: Cell) -> str:
        (row, col), tiles = cell, self._scene.tiles
        if not (0 <= row < len(tiles) and col < len(tiles[row])):
            return ", which is off the map"
        return f" ({self._scene.legend.get(tiles[row][col], tiles[row][col])})"
