"""Any game as a PettingZoo AEC environment."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from ..model.checks import position
from .parallel import ParallelEnv, Vector


class AECEnv(parallel_to_aec_wrapper[str, Vector, int]):
    """Takes the players' moves in seat order, and shows none until all are in.

    It has the arguments of `ParallelEnv`.
    """

    def __init__(self, game: Any, **given: Any) -> None:
        super().__init__(ParallelEnv(game, **given))  # type: ignore[arg-type]

    def step(self, action: Any) -> None:
        """Refuse an unknown action now; once stored, it would fail the last player's step."""
        player, game = self.agent_selection, self.unwrapped.game
        names = game.actions[game.players.index(player)]
        if action is not None and not (type(action) is int and 0 <= action < len(names)):
            position(action, names, f"action of {player}")
        super().step(action)
