import io

import numpy as np
import pytest
from PIL import Image, ImageSequence

from tests.viewer.samples import invent, line
from tomarena.viewer import palette
from tomarena.viewer.gif import write_gif
from tomarena.viewer.video import check_path, export


def decode(file):
    with Image.open(file) as image:
        return [np.array(frame.convert("RGB")) for frame in ImageSequence.Iterator(image)]


def test_a_gif_of_few_colours_decodes_exactly():
    first = np.random.default_rng(0).choice(np.uint8([0, 90, 255]), (20, 30, 4))
    second = first.copy()
    second[5:9, 7:20:2] = 17
    pictures, file = [first, second, second, first], io.BytesIO()
    write_gif(file, ((picture, 100) for picture in pictures))
    np.testing.assert_equal(decode(file), [picture[..., :3] for picture in pictures])


def test_a_gif_moves_smoothly_and_keeps_flat_colours_clean(tmp_path):
    export(tmp_path / "new" / "match.GIF", *invent(line, steps=2))
    pictures = decode(tmp_path / "new" / "match.GIF")
    assert len({picture.tobytes() for picture in pictures}) > 6
    assert pictures[-1].shape == (720, 1280, 3)
    assert "#" + pictures[-1][0, 0].tobytes().hex() == palette.PAGE


def test_a_png_shows_the_step_asked_for_and_consumes_the_rest(tmp_path):
    header, frames = invent(line, steps=3)
    export(tmp_path / "chosen.png", header, frames, step=1)
    assert next(frames, None) is None
    export(tmp_path / "cut.png", header, list(invent(line, steps=3)[1])[:2])
    assert (tmp_path / "chosen.png").read_bytes() == (tmp_path / "cut.png").read_bytes()


@pytest.mark.parametrize("name", ["match.gif", "match.png"])
def test_an_interruption_leaves_the_earlier_file_and_no_litter(tmp_path, name):
    header, frames = invent(line, steps=0)

    def interrupted():
        yield from frames
        raise KeyboardInterrupt

    (tmp_path / name).write_text("earlier")
    with pytest.raises(KeyboardInterrupt):
        export(tmp_path / name, header, interrupted())
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


def test_mistakes_are_named(tmp_path):
    header, frames = invent(line, steps=3)
    with pytest.raises(ValueError, match=r"\.gif.*\.png"):
        export(tmp_path / "match.avi", header, frames)
    with pytest.raises(ValueError, match="whole match"):
        export(tmp_path / "match.gif", header, frames, step=1)
    with pytest.raises(ValueError, match="from 0 to 3, not 9"):
        export(tmp_path / "match.png", header, frames, step=9)
    with pytest.raises(ValueError, match="no frames"):
        export(tmp_path / "match.gif", header, [])
    assert not [*tmp_path.iterdir()]
    (tmp_path / "folder.gif").mkdir()
    with pytest.raises(ValueError, match="is a folder"):
        check_path(tmp_path / "folder.gif")
