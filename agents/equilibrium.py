"""The actor that plays its part in a logit Markov equilibrium."""

from collections.abc import Sequence

import numpy as np

import tomarena as ta
from tomarena.model.arrays import Floats
from tomarena.planning.equilibrium import equilibrium


class Equilibrium(ta.Stationary):
    """Plans softly against others who do the same: the actor that multi_maxent assumes.

    Under a scenario's `common_knowledge`, all such actors solve the same problem in the same way,
    and so play one equilibrium. Otherwise it takes everyone else to have the mind that its
    `others` holds or, without that, its own.
    """

    def table(self, minds: ta.Minds) -> Floats:
        return np.array([self._policy(minds.game, minds.player, mind) for mind in minds])

    def _policy(self, game: ta.Game, player: int, mind: ta.Mind) -> Floats:
        peers = mind.peers or [_imagined(game, seat, mind) for seat in range(len(game.players))]
        seated: Sequence[ta.Mind] = [*peers[:player], mind, *peers[player + 1 :]]
        rows = [ta.Minds(game, seat, [each]) for seat, each in enumerate(seated)]
        desires = [row.desire[0] * row.rationality[0] for row in rows]
        found = equilibrium(game.tables, desires, [row.discount[0] for row in rows])
        policy: Floats = found.policies[player]
        return policy


def _imagined(game: ta.Game, seat: int, mind: ta.Mind) -> ta.Mind:
    if mind.others is None:
        return mind
    if not isinstance(mind.others, ta.Prior) or mind.others.on(game, seat).size != 1:
        raise ValueError("it must be sure of the others' minds, so `others` is a Prior of one mind")
    return mind.others.support()[0][0]
