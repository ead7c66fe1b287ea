import math
from dataclasses import replace

import numpy as np
import pytest

from tests.viewer.samples import FIELDS, MATCHES, invent, line
from tomarena.arena.record import Report
from tomarena.viewer.moment import COURSE, RECENT, moments
from tomarena.viewer.topics import Dossier


def topics(header, frames):
    *_, last = moments(header, frames)
    return {topic.title: topic for topic in Dossier(last, 0, truth=True).topics()}


def answering(*estimates):
    header, frames = invent(line, steps=len(estimates) - 1, fields=())
    reports = [(Report([0.2] * 5, estimate),) for estimate in estimates]
    return header, [replace(f, reports=r) for f, r in zip(frames, reports, strict=True)]


def test_a_moment_holds_a_bounded_and_even_sample_of_a_long_match():
    header, (opening, frame) = invent(line, steps=1)
    for moment in moments(header, [opening, *[frame] * 5000]):
        assert len(moment.earlier) <= COURSE and len(moment.recent) <= RECENT
    times = [point.index for point in moment.course]
    assert (times[0], times[-1]) == (0, 5000) and set(np.diff(times[:-1])) == {64}


def test_surprise_is_the_log_loss_of_unforced_moves():
    header, frames = invent(line, steps=2)
    first, second, third = frames
    _, free, forced = moments(
        header,
        [
            first,
            replace(
                second,
                legal=([0],),
            ),
            third,
        ],
    )
    nats = -math.log(first.reports[0].prediction[second.actions[0]])
    assert free.now.surprises[0].latest == pytest.approx(nats)
    assert forced.now.surprises[0] == replace(free.now.surprises[0], fresh=False)
    assert forced.now.scores == (second.payoffs[0] + third.payoffs[0],)


def test_every_field_asked_is_shown_with_its_truth_and_no_other():
    header, frames = MATCHES["zoo"]()
    frames = list(frames)
    found = topics(header, frames)
    assert [*found][:6] == [name.title() for name in FIELDS]
    assert [(row.label, row.truth) for row in found["Belief"].rows] == [
        ("in the box", 0.8),
        ("in the basket", 0.2),
    ]
    assert [row.truth for row in found["Level"].rows] == [None, None, 1, None]
    desire = frames[-1].reports[0].estimate["desire"]
    assert found["Desire"].course[0, -1].tolist() == [desire[p] for p in ("mean", "low", "high")]
    assert "Goal" not in topics(replace(header, questions=("desire",)), frames)


def test_a_waiting_actor_shows_its_last_choice():
    header, (first, second) = invent(line, steps=1)
    move = topics(header, [first, replace(second, legal=([0],))])["Next move"]
    assert move.course.ravel().tolist() == first.reports[0].prediction


def test_diagnostics_that_sum_to_one_are_chances():
    numbers = {"trust in a": 0.75, "value": -3.0, "trust in b": 0.25}
    found = topics(*answering({"diagnostics": numbers}))
    assert (found["Trust in"].kind, found["Diagnostics"].kind) == ("chance", "number")
    assert [row.label for row in found["Trust in"].rows] == ["a", "b"]
    found = topics(*answering({"diagnostics": {"hard": 0.5, "soft": 0.5}}))
    assert [row.truth for row in found["Hypotheses"].rows] == [None, 1]
    numbers = {f"believes in odds = {{'a': {a}, 'b': 1}}": 0.5 for a in (2, 3)}
    found = topics(*answering({"diagnostics": numbers}))
    assert [row.label for row in found["Believes in odds"].rows] == ["a: 2", "a: 3"]


def test_answers_may_come_go_and_change_length():
    levels = [{"level": {"probs": probs}} for probs in ([1.0], [0.5, 0.25, 0.25], [0.5, 0.5])]
    course = topics(*answering({}, *levels))["Level"].course[0, :, 0]
    np.testing.assert_equal(course, [[np.nan] * 2, [1, np.nan], [0.5, 0.25], [0.5, 0.5]])


def test_a_shortened_topic_keeps_the_likeliest_and_the_true():
    header, frames = answering({"level": {"probs": [0.1, 0.6, 0.3, 0.0]}})
    level = topics(replace(header, truths=({"level": 3},)), frames)["Level"].shortened(2)
    assert ([row.label for row in level.rows], level.omitted) == (["level 1", "level 3"], 2)
