"""Makes games, policies, observers and responders from names, classes or instances."""

from typing import Any

from ..model import rules
from ..model.adapters import MDPGame
from ..model.game import Game
from ..model.mdp import MDP
from ..model.policy import Policy
from . import registry
from .observer import Observer
from .responder import Responder


def make(game: str | Game | type[Game] | MDP, /, **parameters: Any) -> Game:
    """Return a game from a name such as "goals" or "mine.py:Mine", with its parameters."""
    given = MDPGame(game) if isinstance(game, MDP) else game
    made: Game = registry.build("game", Game, given, **parameters)
    rules.check_declarations(made)
    return made


def make_policy(policy: str | Policy | type[Policy]) -> Policy:
    """Return the policy that a mind names."""
    made: Policy = registry.build("actor", Policy, policy)
    return made


def make_observer(observer: str | Observer | type[Observer]) -> Observer:
    made: Observer = registry.build("observer", Observer, observer)
    return made


def make_responder(responder: str | Responder | type[Responder]) -> Responder:
    made: Responder = registry.build("responder", Responder, responder)
    return made
