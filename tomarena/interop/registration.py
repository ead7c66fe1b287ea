"""Names for PettingZoo's and Gymnasium's registries."""

import gymnasium
import pettingzoo

from ..arena import registry


def register_games() -> None:
    for game in registry.names("game"):
        name, kwargs = f"tomarena/{game}-v0", {"game": game}
        pettingzoo.register(
            "parallel", name, "tomarena.interop.parallel:ParallelEnv", kwargs=kwargs
        )
        pettingzoo.register("aec", name, "tomarena.interop.aec:AECEnv", kwargs=kwargs)
        gymnasium.register(name, "tomarena.interop.single:SeatEnv", kwargs=kwargs)
