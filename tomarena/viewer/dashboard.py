"""The whole picture."""

import pygame

from .moment import Moment
from .picture import draw_alone

SIZE = (1280, 720)


class Dashboard:
    def draw(self, surface: pygame.Surface, moment: Moment, progress: float = 1) -> None:
        draw_alone(surface, moment.frame.scene)
