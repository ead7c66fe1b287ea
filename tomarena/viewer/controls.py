"""What keys do."""

import pygame

from ..arena.record import Header
from .dashboard import Dashboard
from .feed import Feed
from .playback import Playback


class Controls:
    def __init__(self, header: Header, feed: Feed) -> None:
        self.feed, self.playback, self.closed = feed, Playback(), False

    def update(self, events: list[pygame.Event], seconds: float) -> None:
        self.closed = any(e.type in (pygame.QUIT, pygame.WINDOWCLOSE) for e in events)
        self.playback.end = max(len(self.feed.moments) - 1, 0)
        self.playback.advance(seconds)

    def draw(self, surface: pygame.Surface) -> None:
        if self.feed.moments:
            Dashboard().draw(surface, self.feed.moments[self.playback.index])
