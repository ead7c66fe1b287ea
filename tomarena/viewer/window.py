"""Windows: one that plays a match, and one that shows an environment's scenes."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pygame

from ..arena.record import Frame, Header
from ..model.scene import Scene
from .controls import Controls
from .dashboard import SIZE
from .feed import Feed
from .moment import moments
from .picture import SCENE_SIZE, draw_alone
from .text import printable

FPS = 60
SMALLEST = (480, 270)
UNSEEN_DRIVERS = ("dummy", "offscreen", "evdev")


def has_display() -> bool:
    """Say whether a window would be seen."""
    in_use = pygame.display.get_init()
    try:
        with _silence():
            pygame.display.init()
        return pygame.display.get_driver() not in UNSEEN_DRIVERS
    except pygame.error:
        return False
    finally:
        if not in_use:
            pygame.display.quit()


@contextmanager
def _silence() -> Iterator[None]:
    """Drop what C libraries write to standard error as SDL tries each of them."""
    kept, sink = os.dup(2), os.open(os.devnull, os.O_WRONLY)
    os.dup2(sink, 2)
    try:
        yield
    finally:
        os.dup2(kept, 2)
        os.close(kept)
        os.close(sink)


def _open(title: str, size: tuple[int, int]) -> pygame.Window:
    with _silence():
        pygame.display.init()
    if pygame.display.get_driver() == "x11":
        # X11 takes pixels directly; SDL's detour through OpenGL is slow without a graphics card.
        os.environ.setdefault("SDL_FRAMEBUFFER_ACCELERATION", "0")
    window = pygame.Window(printable(f"tomarena: {title}"), size, resizable=True)
    window.minimum_size = SMALLEST
    return window


def show(header: Header, frames: Iterable[Frame]) -> None:
    """Play `frames`, which may be computed live, until the window is closed."""
    with Feed(moments(header, frames)) as feed:
        window, clock, controls = _open(header.title, SIZE), pygame.Clock(), Controls(header, feed)
        pygame.key.set_repeat(350, 40)
        try:
            while not controls.closed:
                feed.check()
                controls.update(pygame.event.get(), clock.tick(FPS) / 1000)
                controls.draw(window.get_surface())
                window.flip()
        finally:
            window.destroy()
            # Some desktops take a window down only when its events are next read.
            pygame.event.pump()


class SceneWindow:
    """Shows at most `fps` scenes a second. Once closed, by the user too, it shows no more."""

    def __init__(self, title: str, fps: float) -> None:
        self._window: pygame.Window | None = _open(title, SCENE_SIZE)
        self._clock, self._fps = pygame.Clock(), fps

    def show(self, scene: Scene) -> None:
        if self._window and any(map(self._closes, pygame.event.get())):
            self.close()
        if self._window:
            draw_alone(self._window.get_surface(), scene)
            self._window.flip()
            self._clock.tick(self._fps)

    def _closes(self, event: pygame.Event) -> bool:
        return event.type == pygame.WINDOWCLOSE and event.window is self._window

    def close(self) -> None:
        if self._window:
            self._window.destroy()
            self._window = None
