"""Any game as a PettingZoo AEC environment."""

from typing import Any

from pettingzoo.utils.conversions import parallel_to_aec_wrapper

from .parallel import ParallelEnv, Vector


class AECEnv(parallel_to_aec_wrapper[str, Vector, int]):
    """Takes the players' moves in seat order, and shows none until all are in.

    It has the arguments of `ParallelEnv`.
    """

    def __init__(self, game: Any, **given: Any) -> None:
        super().__init__(ParallelEnv(game, **given))  # type: ignore[arg-type]
