"""The left of the dashboard: the game, marked with what the observers expect of it."""

import math
from collections.abc import Iterator

from pygame import FRect

from ..arena.mistakes import favoured
from ..arena.record import Header, truths
from ..model.lens import CLEAR, Lens
from ..model.scene import Sprite
from . import marks, palette
from .beliefs import draw_beliefs
from .board import Overlay
from .history import draw_history
from .legend import Entry, likeness, sign
from .moment import Moment
from .pen import Pen
from .picture import draw_scene, has_board

SURPRISING = 0.1  # a predicted chance


def draw_world(pen: Pen, area: FRect, moment: Moment, progress: float, truth: bool) -> None:
    header = moment.header
    pen.box(area, palette.WHITE, 12)
    area = area.inflate(-32, -32)
    entries = [*_entries(moment)] if has_board(moment.frame.scene) else []
    entries += _losses(_lens(header))
    draw_beliefs(pen, area, moment, truth)
    if _undirected(moment):
        draw_history(pen, area, moment)
    scenes = [frame.scene for frame in moment.episode]
    draw_scene(pen, area, scenes, _overlay(moment, truth), progress, entries, header.players)


def _undirected(moment: Moment) -> bool:
    """Whether moves are being chosen that the board cannot show; a scripted opening has none."""
    frames = [point.frame for point in moment.course]
    chosen = any(len(moves) > 1 for frame in frames for moves in frame.legal)
    return chosen and not any(frame.scene.moves for frame in frames)


def _leads(moment: Moment) -> dict[int, int]:
    """The board has room for one observer of each actor: the first."""
    leads: dict[int, int] = {}
    for observer, post in enumerate(moment.header.observers):
        leads.setdefault(post.actor, observer)
    return leads


def _overlay(moment: Moment, truth: bool) -> Overlay:
    header, moves, true_goals, surprising = moment.header, {}, [], []
    goal_chances: dict[str, float] = {}
    for actor, observer in _leads(moment).items():
        report = moment.frame.reports[observer]
        if len(moment.frame.legal[actor]) > 1:
            moves[actor] = dict(zip(header.actions[actor], report.prediction or (), strict=False))
        if "goal" in report.estimate and "goal" in header.questions and not goal_chances:
            goal_chances = dict(zip(header.goals, report.estimate["goal"]["probs"], strict=False))
        if truth:
            goal = truths(header, moment.frame, actor).get("goal", ())
            true_goals += [header.goals[number] for number in favoured(goal)]
        surprise = moment.now.surprises[observer]
        if surprise.fresh and surprise.latest > -math.log(SURPRISING):
            surprising.append(actor)
    names = palette.ranked(moment.frame.scene, header.goals, header.worlds)
    return Overlay(
        names, moves, goal_chances, true_goals, surprising, _lens(header).blind, [*_leads(moment)]
    )


def _lens(header: Header) -> Lens:
    """Return what the spectators lose; an observer with a seat sees what the game shows it."""
    spectated = any(post.seat is None for post in header.observers)
    return Lens.of(header.scenario.get("sensor", CLEAR)) if spectated else CLEAR


def _losses(lens: Lens) -> Iterator[Entry]:
    if lens.blind:
        yield sign("the observer is blind here", marks.hatching)
    losses = {
        "sees no actions": not lens.actions,
        f"misses {lens.dropout:.0%} of steps": lens.dropout,
        f"has {lens.noise:.0%} noise": lens.noise,
    }
    for loss, suffered in losses.items():
        if suffered:
            yield sign(f"the observer {loss}", marks.closed_eye)


def _entries(moment: Moment) -> Iterator[Entry]:
    header, scene, leads = moment.header, moment.frame.scene, _leads(moment)
    kinds = {sprite.player: sprite.kind for sprite in reversed(scene.sprites)}
    for player, name in enumerate(header.players):
        if player in kinds:
            yield likeness(name, Sprite(kinds[player], 0, 0, player=player))
    if leads and scene.moves:
        names = " or ".join(
            {header.observers[observer].name.partition("(")[0]: 0 for observer in leads.values()}
        )
        colour = palette.of_player(min(leads)) if len(leads) == 1 else palette.GREY
        yield sign(f"{names} expects a move", marks.arrow, colour)
        if (0, 0) in scene.moves.values():
            yield sign("or none", marks.ring, colour, 9)
    if leads:
        yield sign(f"surprise: under {SURPRISING:.0%}", marks.surprise)
