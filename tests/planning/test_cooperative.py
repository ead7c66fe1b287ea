from itertools import product

import numpy as np
import pytest

import tomarena as ta
from tomarena.model.arrays import softmax
from tomarena.planning.cooperative import Lesson

# Midpoints of cells whose edges include every kink, so that averages are exact.
THETA = (np.arange(920) + 0.5) / 920
WORTH = np.column_stack([THETA, 1 - THETA])
MADE, REPLIED = WORTH @ [[2, 1, 0], [0, 1, 2]], WORTH @ [[90, 50, 0], [0, 50, 90]]
PAPERCLIPS = Lesson(MADE[:, :, None] + REPLIED[:, None])
TAUGHT = (THETA > 41 / 92) & (THETA < 51 / 92)


def test_the_paperclip_game_has_its_published_solution():
    pair = PAPERCLIPS.solve()
    assert pair.robot.tolist() == [0, 1, 2]
    assert np.array_equal(pair.human == 1, TAUGHT)
    assert pair.value == pytest.approx(69 + 25 / 92)
    assert PAPERCLIPS.reply(MADE.argmax(1)).value == pytest.approx(69)
    assert PAPERCLIPS.alternate(MADE.argmax(1)).value == pytest.approx(pair.value)


@pytest.mark.parametrize("rationality", [0.5, 1, 2])
def test_ordinary_irl_misreads_the_teacher(rationality):
    """One of each proves that theta is near a half; a myopic model takes it for a slip."""
    shown = PAPERCLIPS.solve().human == 1
    posterior = softmax(rationality * MADE)[:, 1]
    assert posterior[shown].sum() / posterior.sum() < 0.2


@pytest.mark.parametrize("seed", range(5))
def test_solving_matches_trying_every_human(seed):
    rng = np.random.default_rng(seed)
    lesson = Lesson(rng.normal(size=(4, 3, 2)), rng.dirichlet(np.ones(4)))
    humans = list(product(range(3), repeat=4))
    assert lesson.solve().value == pytest.approx(max(lesson.reply(h).value for h in humans))


def test_alternating_can_stop_at_a_local_optimum():
    lesson = Lesson(np.eye(2)[:, None].repeat(2, 1))
    assert (lesson.alternate([0, 0]).value, lesson.solve().value) == (0.5, 1)


def test_bad_or_huge_games_are_refused():
    with pytest.raises(ta.TooLarge, match="use alternate"):
        Lesson(np.zeros((2, 30, 5))).solve()
    with pytest.raises(ValueError, match="payoffs must be"):
        Lesson(np.zeros((2, 2)))
    with pytest.raises(ValueError, match="human must give"):
        PAPERCLIPS.reply([0, 1])
