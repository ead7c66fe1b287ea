import subprocess
import sys
from dataclasses import replace

import numpy as np
import pygame
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.viewer.samples import KINDS, MATCHES, MOVES, TILES, invent, line, zoo
from tomarena.model.scene import Scene, Sprite
from tomarena.viewer import palette
from tomarena.viewer.dashboard import SIZE, View, draw_dashboard
from tomarena.viewer.fonts import lettering
from tomarena.viewer.history import abbreviations
from tomarena.viewer.moment import moments
from tomarena.viewer.motion import poses
from tomarena.viewer.picture import as_pixels
from tomarena.viewer.text import as_text

FIELD = ("." * 5,) * 3


def dashboard(moment, size=SIZE, **view):
    surface = pygame.Surface(size, depth=32)
    draw_dashboard(surface, moment, 1, View(**view))
    return pygame.surfarray.array3d(surface).swapaxes(0, 1)


def where(pixels, colour):
    return np.argwhere((abs(pixels.astype(int) - pygame.Color(colour).rgb) < 4).all(-1))


def walker(row, col):
    return Scene(FIELD, sprites=(Sprite("agent", row, col, player=0),))


def test_text_shows_sprites_the_marked_cell_and_the_caption():
    sprites = (Sprite("agent", 0, 1, player=1), Sprite("goal", 0, 1, "A"), Sprite("stag", 0, 2))
    table = (("", "x"), ("y", "1, 2"))
    scene = Scene(("#...",), sprites=sprites, table=table, marked=(1, 1), caption="a\x1b\nb")
    assert as_text(scene) == "#1s.\n      x\n y  [1, 2]\na \nb"


def test_text_needs_no_pygame_and_pictures_print_nothing():
    code = "import sys, tomarena.viewer.text; assert 'pygame' not in sys.modules\n"
    code += "from tomarena.viewer.window import has_display; assert not has_display()"
    for driver in ("dummy", "x11", "wayland"):
        environment = {"SDL_VIDEODRIVER": driver, "SYSTEMROOT": "C:\\Windows"}
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, env=environment)
        assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")


def test_an_agent_is_drawn_where_it_stands():
    pixels = [as_pixels(walker(*cell)) for cell in ((0, 0), (2, 4))]
    assert pixels[0].shape == (480, 640, 3) and pixels[0].dtype == np.uint8
    first, second = (where(picture, palette.of_player(0)).mean(0) for picture in pixels)
    assert second - first == pytest.approx([2 * 96, 4 * 96], abs=1)


def test_every_kind_and_tile_has_a_look_of_its_own():
    scenes = [Scene(FIELD, sprites=(Sprite(kind, 1, 2),)) for kind in KINDS]
    scenes += [Scene(FIELD, {".": name}) for name in TILES]
    scenes.append(Scene(FIELD, fog={0: ((1, 2),)}))
    assert len({as_pixels(scene)[190:260, 285:355].tobytes() for scene in scenes}) == len(scenes)


words, cells = st.text(max_size=12), st.tuples(st.integers(-2, 9), st.integers(-2, 9))


def tuples(item):
    return st.lists(item, max_size=5).map(tuple)


@given(
    st.builds(
        Scene,
        tiles=tuples(words),
        legend=st.dictionaries(words, words, max_size=2),
        sprites=tuples(
            st.builds(
                Sprite,
                st.sampled_from([*KINDS, "agent", "goal", "", "\0"]),
                st.integers(-1, 3),
                st.integers(-1, 3),
                words,
                st.none() | st.integers(-1, 12),
            )
        ),
        moves=st.dictionaries(st.sampled_from(["up", "stay"]), cells),
        table=tuples(tuples(words)),
        marked=st.none() | cells,
        caption=words,
        fog=st.dictionaries(st.integers(-1, 3), tuples(cells), max_size=2),
    )
)
def test_odd_scenes_are_drawn(scene):
    assert as_text(scene).replace("\n", "").isprintable()
    *_, moment = moments(*invent(lambda step: scene, steps=2, fields=("belief",)))
    assert dashboard(moment, (640, 360)).std() > 0


def test_drawing_survives_another_library_quitting_pygame():
    as_pixels(Scene(caption="before"))
    pygame.quit()
    assert as_pixels(Scene(caption="after")).min() < 100


@pytest.mark.parametrize("name", MATCHES)
def test_crowded_matches_stay_inside_the_margins(name):
    first, *_, last = moments(*MATCHES[name]())
    for moment, size in ((first, (480, 900)), (last, SIZE)):
        pixels = dashboard(moment, size)
        for edge in (pixels[:3], pixels[-3:], pixels[:, :3], pixels[:, -3:]):
            assert (edge == pygame.Color(palette.PAGE).rgb).all()


def test_a_goal_and_its_bar_share_a_colour():
    scene = Scene(FIELD, sprites=(Sprite("gem", 1, 1, "C"),), moves=MOVES)
    pixels = dashboard(next(moments(*invent(lambda step: scene, fields=("goal",)))))
    world, mind = pixels[:, :680], pixels[:, 690:]
    assert len(where(world, palette.series(2))) > 500 < len(where(mind, palette.series(2)))
    assert not len(where(world, palette.series(0)))


def test_a_hidden_truth_leaves_no_trace():
    header, frames = MATCHES["zoo"]()
    frames = list(frames)
    truth = {"policy": "other", "goal": 0, "desire": [50.0, -9.0], "level": 7}
    pair = [list(moments(h, frames))[-1] for h in (header, replace(header, truths=(truth,)))]
    assert (dashboard(pair[0], truth=False) == dashboard(pair[1], truth=False)).all()
    assert (dashboard(pair[0]) != dashboard(pair[1])).any()


def test_a_match_needs_no_observers():
    (moment,) = moments(*invent(line, steps=0, observers=()))
    assert where(dashboard(moment), palette.of_player(0)).size


def test_sprites_glide_and_face_their_way_but_do_not_glide_over_a_jump():
    (pose,) = poses([walker(0, 0), walker(0, 1)], 0.25)
    assert (pose.centre, pose.facing) == ((0.75, 0.5), (1, 0))
    (pose,) = poses([walker(1, 0), walker(0, 0), walker(0, 0)], 0.25)
    assert pose.facing == (0, -1)
    (pose,) = poses([walker(0, 0), walker(2, 4)], 0.25)
    assert pose.centre == (4.5, 2.5)


def test_sprites_on_one_cell_stand_apart():
    crowd = tuple(Sprite("agent", 1, 1, player=player) for player in range(4))
    assert len({(*pose.centre,) for pose in poses([replace(zoo(0), sprites=crowd)], 1)}) == 4


def test_long_names_are_shortened_to_fit():
    assert 60 < lettering("Ångström " * 500, 13, False, palette.INK, 80).width <= 80


def test_actions_are_abbreviated_apart():
    names = ("send 10", "open-left", "rock", "raise", "paper")
    assert abbreviations(names) == ["10", "OL", "Ro", "Ra", "P"]
