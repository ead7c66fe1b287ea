"""Runs a method on recorded episodes."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, overload

from ..inference.evidence import Evidence
from ..inference.multiagent.tally import Tally
from ..inference.options import for_seat, gaussians
from ..inference.reduction import Habits
from ..model.estimate import Estimate
from ..model.game import Game
from ..model.mdp import MDP
from ..model.prior import Prior
from ..planning.beliefs import POMDP
from . import readings, registry
from .episodes import Episode, read_episodes
from .plugins import make
from .record import Record

Episodes = Iterable[Any] | Record


@overload
def fit(method: str, game: MDP, episodes: Episodes, **options: Any) -> Estimate: ...
@overload
def fit(
    method: str, game: str | Game, episodes: Episodes, actor: str | int, **options: Any
) -> Estimate: ...
@overload
def fit(method: str, game: str | Game, episodes: Episodes, **options: Any) -> Any: ...
def fit(
    method: str,
    game: str | Game | MDP,
    episodes: Episodes,
    actor: str | int | None = None,
    **options: Any,
) -> Estimate | dict[str, Estimate]:
    """Infer the minds behind some episodes.

    Args:
        method: such as "maxcausal" or "multi_maxent". One whose first parameter is named `game`
            gets the game and a `Tally`; any other gets an MDP and `Evidence`. In a game of several
            players, that MDP has the others' observed habits averaged into it. One whose first
            is named `pomdp` gets a seat's `POMDP` and the episodes, which may hold its percepts.
        game: an MDP, a game, or a game's name.
        episodes: a list of (states, actions), with or without the final state, or a `Record`. In a
            game, each action is a joint one, in seat order or by player, as numbers or names; the
            states may be None where chance plays no part.
        actor: the player to report on.
        options: the method's own. The default `prior` is the game's, or for an MDP a weak
            Gaussian, and `prior=None` gives maximum likelihood. "maxcausal" also takes None for
            any state or action that was not seen, or for all the actions, and `sensor` or `unseen`
            to say how they were lost.

    Returns:
        An estimate or, for a game of several players and no `actor`, one for each by name.
    """
    function, spec = registry.load("method", method), registry.parse(method)
    takes = next(iter(inspect.signature(function).parameters), None)
    whole_game = takes == "game"

    def run(*arguments: Any, player: int | None = None) -> Any:
        keywords = spec.keywords | options
        if player is not None:
            keywords = for_seat(function, keywords, made, player)
        return registry.call(function, spec.name, *arguments, *spec.positional, **keywords)

    if takes == "pomdp":
        return _over_beliefs(run, make(game), episodes, actor)
    episodes = list(episodes) if isinstance(episodes, Iterator) else episodes
    if readings.incomplete(episodes, spec.keywords | options):
        return readings.fit(spec, make(game), episodes, actor, **spec.keywords | options)
    if isinstance(game, MDP) and not (whole_game or isinstance(episodes, Record) or actor):
        # Transitions are often estimates, so a step that they rule out is noted and not refused.
        evidence = Evidence.from_episodes(game, episodes)
        if isinstance(options.get("prior"), Prior):
            (options["prior"],) = gaussians(make(game), options["prior"])
        estimate: Estimate = run(game, evidence)
        estimate.notes += tuple(evidence.doubts(game))
        return estimate
    made = make(game)
    if not made.fully_observed:
        raise ValueError(
            f"{spec.name} needs a game whose players see the whole state, unlike {made.name}; "
            "pomdp_irl does not"
        )
    players = made.players if actor is None else [made.players[made.seat(actor)]]
    tables = made.tables  # a game that is too large is refused before its episodes are read
    checked = read_episodes(made, episodes)
    if whole_game:
        estimates: dict[str, Estimate] = run(made, Tally.of(tables, checked))
    else:
        seats = {name: made.seat(name) for name in players}
        estimates = {name: run(*_seat(made, p, checked), player=p) for name, p in seats.items()}
    return estimates if len(players) > 1 else estimates[players[0]]


def _over_beliefs(
    run: Callable[..., Estimate], game: Game, episodes: Episodes, actor: str | int | None
) -> Estimate | dict[str, Estimate]:
    if isinstance(episodes, Record):
        episodes = [(game.tables.states[rows], a) for rows, a in read_episodes(game, episodes)]
    elif isinstance(episodes, Iterator):
        episodes = list(episodes)
    if actor is not None or len(game.players) == 1:
        return run(POMDP(game, game.seat(actor or 0)), episodes)
    return {name: run(POMDP(game, seat), episodes) for seat, name in enumerate(game.players)}


def _seat(game: Game, player: int, episodes: list[Episode]) -> tuple[MDP, Evidence]:
    """Return the problem that one player faced, and its own moves in it."""
    tables, others = game.tables, {}
    for other in set(range(len(game.players))) - {player}:
        habits, chooses = Habits(tables, other), tables.legal[other].sum(1) > 1
        for states, actions in episodes:
            for state, action in zip(states.tolist(), actions[:, other].tolist(), strict=False):
                if chooses[state]:
                    habits.observe(state, action)
        others[other] = habits.policy()
    mdp = tables.mdp(player, others)
    return mdp, Evidence.from_episodes(mdp, [(s, actions[:, player]) for s, actions in episodes])
