"""`tomarena check`."""

import sys
from collections.abc import Callable, Iterator
from contextlib import redirect_stdout
from functools import partial

from ..arena import conformance, registry
from ..arena.blame import blaming
from ..arena.observer import Observer
from ..arena.plugins import make
from ..arena.responder import Responder
from ..model.checks import unknown
from ..model.game import Game
from ..model.policy import Policy

BASES = {"observer": Observer, "actor": Policy, "game": Game, "responder": Responder}


def check(plugin: str) -> bool:
    """Print the result of each check, and return whether all passed."""
    out, failures = sys.stdout, 0
    with redirect_stdout(sys.stderr):
        for claim, run in _checks(plugin):
            try:
                with blaming(claim):
                    run()
            except ValueError as error:
                failures += 1
                print(f"FAIL  {error}", file=out)
            else:
                print(f"ok    {claim}", file=out)
    print(f"{plugin}: {failures} failed" if failures else f"{plugin} passes")
    return not failures


def _checks(plugin: str) -> Iterator[tuple[str, Callable[[], None]]]:
    kind = _kind(plugin)
    if kind == "game":
        from ..interop.conformance import CHECKS

        game = make(plugin)
        for each in (*conformance.GAME_CHECKS, *CHECKS):
            yield registry.describe(each), partial(each, game)
    elif kind == "observer":
        yield from conformance.observer_checks(plugin)
    elif kind == "responder":
        yield from conformance.responder_checks(plugin)
    else:
        yield from conformance.actor_checks(plugin)


def _kind(plugin: str) -> str:
    source, name, *_ = registry.parse(plugin)
    if source is None:
        kinds = {known: kind for kind in reversed(BASES) for known in registry.names(kind)}
        if name not in kinds:
            raise unknown("observer, actor, responder or game", name, sorted(kinds))
        return kinds[name]
    target = registry.load("plug-in", plugin)
    for kind, base in BASES.items():
        if isinstance(target, type) and issubclass(target, base):
            return kind
    raise ValueError(f"{plugin} must derive from ta.Observer, ta.Policy, ta.Responder or ta.Game")
