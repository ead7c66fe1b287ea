"""A scene as a picture."""

import numpy as np
import pygame
from numpy.typing import NDArray

from ..model.scene import Scene
from .text import as_text

SCENE_SIZE = (640, 480)


def draw_alone(surface: pygame.Surface, scene: Scene) -> None:
    pygame.font.init()
    surface.fill("white")
    surface.blit(pygame.Font(None, 24).render(as_text(scene), True, "black"), (20, 20))


def as_pixels(scene: Scene) -> NDArray[np.uint8]:
    surface = pygame.Surface(SCENE_SIZE, depth=32)
    draw_alone(surface, scene)
    return np.ascontiguousarray(pygame.surfarray.array3d(surface).swapaxes(0, 1))
