"""What keys and the mouse do, and the bar and help that say so."""

from collections.abc import Iterable
from dataclasses import replace

import pygame
from pygame import FRect

from ..arena.record import Header
from . import marks
from .dashboard import MARGIN, SIZE, View, draw_dashboard, watched
from .feed import Feed
from .palette import BLUE, INK, MUTED, PAGE, RULE, WHITE
from .pen import Pen, cut_bottom, cut_left, cut_top
from .playback import Playback
from .sketch import Sketch

BAR, STATUS, LEAP = 22, 300, 10
HELP = {
    "Space": "pause or play; at the end, play again",
    "Left, Right": "a step back or on; with Shift, ten",
    "Up, Down": "faster or slower",
    "Home, End": "the start or the latest step",
    "Mouse": "drag the bar, or turn the wheel, to scrub",
    "T": "hide or show the truth",
    "Tab": "each actor's mind alone, then all",
    "H": "this help",
    "Q, Esc": "close",
}


class Controls:
    """The state of a window that plays a feed."""

    def __init__(self, header: Header, feed: Feed) -> None:
        self._header, self._feed = header, feed
        self.playback, self.view = Playback(), View(footer=BAR)
        self.helping = self.closed = self._dragging = False
        self._bar = pygame.Rect()

    def update(self, events: Iterable[pygame.Event], seconds: float) -> None:
        self.playback.end = max(len(self._feed.moments) - 1, 0)
        for event in events:
            self._handle(event)
        if not self._dragging:
            self.playback.advance(seconds)

    def _handle(self, event: pygame.Event) -> None:
        match event.type:
            case pygame.QUIT | pygame.WINDOWCLOSE:
                self.closed = True
            case pygame.KEYDOWN:
                self._press(event.key, LEAP if event.mod & pygame.KMOD_SHIFT else 1)
            case pygame.MOUSEWHEEL:
                self.playback.step(-event.y)
            case pygame.MOUSEBUTTONDOWN if event.button == pygame.BUTTON_LEFT:
                self._dragging = self._bar.inflate(16, 8).collidepoint(event.pos)
                if event.pos[0] < self._bar.left - 8 and event.pos[1] >= self._bar.top:
                    self._toggle()
            case pygame.MOUSEBUTTONUP:
                self._dragging = False
        if self._dragging and hasattr(event, "pos"):
            self.playback.seek(self.playback.end * (event.pos[0] - self._bar.x) / self._bar.w)

    def _press(self, key: int, steps: int) -> None:
        playback = self.playback
        match key:
            case pygame.K_SPACE:
                self._toggle()
            case pygame.K_LEFT | pygame.K_RIGHT:
                playback.step(steps if key == pygame.K_RIGHT else -steps)
            case pygame.K_UP | pygame.K_DOWN:
                playback.hasten(2 if key == pygame.K_UP else 0.5)
            case pygame.K_HOME | pygame.K_END:
                playback.seek(playback.end if key == pygame.K_END else 0)
            case pygame.K_t:
                self.view = replace(self.view, truth=not self.view.truth)
            case pygame.K_TAB:
                turns = [None, *watched(self._header), None]
                self.view = replace(self.view, focus=turns[turns.index(self.view.focus) + 1])
            case pygame.K_h | pygame.K_F1 | pygame.K_SLASH:
                self.helping = not self.helping
            case pygame.K_ESCAPE if self.helping:
                self.helping = False
            case pygame.K_ESCAPE | pygame.K_q:
                self.closed = True

    @property
    def _finished(self) -> bool:
        return not self._feed.live and self.playback.position == self.playback.end

    def _toggle(self) -> None:
        if self._finished:
            self.playback.seek(0)
            self.playback.paused = False
        else:
            self.playback.paused = not self.playback.paused

    @property
    def status(self) -> str:
        playback, moments = self.playback, self._feed.moments
        if self._finished:
            return "the end" if moments and moments[-1].frame.last else "the record stops here"
        if playback.paused:
            return "paused"
        return "thinking…" if playback.position == playback.end else f"speed {playback.speed:.3g}x"

    def draw(self, surface: pygame.Surface) -> None:
        pen = Pen.fitting(surface, SIZE)
        if self._feed.moments:
            moment = self._feed.moments[self.playback.index]
            draw_dashboard(surface, moment, self.playback.progress, self.view)
        else:
            surface.fill(PAGE)
            pen.text(
                self._header.title, pen.area.center, 24, bold=True, align=0.5, room=SIZE[0] - 80
            )
        self._draw_bar(pen, cut_bottom(pen.area.inflate(-2 * MARGIN, -MARGIN), BAR))
        if self.helping:
            _draw_help(pen)

    def _draw_bar(self, pen: Pen, area: FRect) -> None:
        playback = self.playback
        pen.stamp(_button, cut_left(area, 24).center, 18, playback.paused or self._finished)
        status = f"{self.status}   ·   {playback.index} / {playback.end}   ·   H for help"
        pen.text(status, area.midright, 12, MUTED, align=1)
        track = cut_left(area, area.w - STATUS).inflate(-24, 0)
        self._bar = pen.pixels(track)
        pen.box(track := track.inflate(0, 5 - track.h), RULE, 3)
        played = cut_left(track, track.w * playback.position / max(playback.end, 1))
        pen.box(played, BLUE, 3)
        pen.stamp(marks.dot, played.midright, 17, BLUE)


def _button(s: Sketch, plays: bool) -> None:
    if plays:
        s.shape(INK, -28, -38, 38, 0, -28, 38)
    else:
        s.box(INK, -32, -36, -9, 36, radius=5)
        s.box(INK, 9, -36, 32, 36, radius=5)


def _draw_help(pen: Pen) -> None:
    area = FRect(0, 0, 520, 32 * len(HELP) + 48).move_to(center=pen.area.center)
    pen.box(area, INK, 14)
    area = area.inflate(-64, -48)
    for keys, effect in HELP.items():
        line = cut_top(area, 32)
        pen.text(keys, cut_left(line, 130).midleft, 16, WHITE, bold=True)
        pen.text(effect, line.midleft, 16, RULE)
