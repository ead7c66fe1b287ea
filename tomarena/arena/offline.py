"""Runs a method on recorded episodes."""

from collections.abc import Iterable
from typing import Any

from ..inference.evidence import Evidence
from ..model.estimate import Estimate
from ..model.mdp import MDP
from . import registry


def fit(method: str, mdp: MDP, episodes: Iterable[Any], **options: Any) -> Estimate:
    """Infer the mind behind some episodes.

    Args:
        method: such as "maxcausal".
        mdp: for a game, `game.tables.mdp(player)`.
        episodes: a list of (states, actions), with or without the final state.
        options: the method's own. The default `prior` is a weak Gaussian, and `prior=None` gives
            maximum likelihood.
    """
    if not isinstance(mdp, MDP):
        raise ValueError(
            f"fit needs a ta.MDP, not {type(mdp).__name__}; a game's is game.tables.mdp(player)"
        )
    function, spec = registry.load("method", method), registry.parse(method)
    arguments = mdp, Evidence.from_episodes(mdp, episodes), *spec.positional
    estimate: Estimate = registry.call(function, spec.name, *arguments, **spec.keywords | options)
    return estimate
