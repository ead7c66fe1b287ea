from dataclasses import replace

import numpy as np
import pytest

import tomarena as ta
from tests.viewer.samples import invent, open_field
from tests.viewer.test_pictures import dashboard
from tests.viewer.test_topics import topics
from tomarena.arena.mistakes import mistakes
from tomarena.arena.record import Report
from tomarena.cli.results import print_results
from tomarena.scoring.scores import Scorecard
from tomarena.viewer import palette
from tomarena.viewer.beliefs import lines
from tomarena.viewer.moment import moments
from tomarena.viewer.motion import Vector2, in_lane
from tomarena.viewer.picture import as_pixels

BOX, BASKET, UNSURE = [1.0, 0.0], [0.0, 1.0], [0.5, 0.5]
ANSWERS = {"belief": {"probs": [0.9, 0.1]}, "attribution": {"probs": [0.8, 0.2]}}


def story(*steps):
    """Each step is the world, Ann's belief, what she ascribes to Bob, and Bob's belief."""
    header, frames = invent(open_field(6, 2), len(steps) - 1, ("Ann", "Bob"), fields=())
    header = replace(header, observers=header.observers[:1], questions=("belief", "attribution"))
    return header, [
        replace(
            frame,
            world=world,
            thoughts=({"belief": ann, "attribution": ascribed}, {"belief": bob}),
            reports=(Report([0.2] * 5, ANSWERS),),
        )
        for frame, (world, ann, ascribed, bob) in zip(frames, steps, strict=True)
    ]


MOVED = (0, BOX, BOX, BOX), (0, BOX, BOX, BOX), (1, BOX, BOX, BOX), (1, BASKET, BOX, BASKET)


def test_a_belief_or_an_attribution_is_false_but_ignorance_is_not():
    _, frames = story(*MOVED, (1, UNSURE, UNSURE, BASKET))
    assert [mistakes(frame, 0) for frame in frames] == [[], [], ["belief"], ["attribution"], []]


def test_the_steps_of_a_false_belief_are_also_scored_alone(capsys):
    header, frames = story(*MOVED)
    scores = ta.score(ta.Record(header, frames))[0]["scores"]
    assert scores["belief_brier"] == pytest.approx((0.02 + 0.02 + 1.62) / 3)
    assert scores["false_belief_brier"] == pytest.approx(0.02)
    assert scores["false_attribution_brier"] == pytest.approx(0.08)
    assert "false_belief_brier" not in ta.score(ta.Record(header, frames[:2]))[0]["scores"]

    card = Scorecard(header)
    list(card.through(frames))
    print_results(card)
    rows = [" ".join(row.split()) for row in capsys.readouterr().out.splitlines()]
    assert "false belief Brier score 0.020" in rows
    assert any(row.startswith("belief in the basket in the box (90%)") for row in rows)


def test_a_changing_truth_is_marked_now_and_over_time():
    found = topics(*story(*MOVED))
    assert [row.truth for row in found["Belief"].rows] == [None, 1]
    assert found["Belief"].truths.tolist() == [BOX, BOX, BOX, BASKET]
    assert found["Attribution"].truths is None
    assert found["Attribution"].hint == "what it thinks that Bob thinks, wrongly"


def test_each_thought_is_said_beside_its_estimate():
    *_, moment = moments(*story(*MOVED))
    assert [(line.text, line.probs, line.mistaken) for line in lines(moment, truth=True)] == [
        ("really", BASKET, False),
        ("Ann thinks", BASKET, False),
        ("as read by auto", [0.9, 0.1], False),
        ("Ann thinks Bob thinks", BOX, True),
        ("as read by auto", [0.8, 0.2], False),
        ("Bob thinks", BASKET, False),
    ]


def test_hidden_thoughts_leave_no_trace():
    one, other = (list(moments(*story(*steps)))[-1] for steps in (MOVED, MOVED[::-1]))
    assert (dashboard(one, truth=False) == dashboard(other, truth=False)).all()
    assert (dashboard(one) != dashboard(other)).any()


def test_a_blind_rectangle_is_drawn_on_its_cells():
    header, (frame,) = invent(open_field(8, 1), steps=0)

    def picture(*box):
        told = replace(header, scenario={"sensor": {"blind": [list(box)]}})
        return dashboard(next(moments(told, [frame])))

    rows, cols = (picture(3, 1, 3, 1) != picture(3, 1, 4, 4)).any(-1).nonzero()
    assert np.ptp(cols) / np.ptp(rows) == pytest.approx(2, rel=0.05)


def test_a_path_that_doubles_back_shows_both_ways():
    there_and_back = [Vector2(x, 0) for x in (0, 1, 1, 0)]
    assert in_lane(there_and_back, 0.1) == [(0, 0.1), (1, 0.1), (1, -0.1), (0, -0.1)]


def test_each_players_fog_has_a_look_of_its_own():
    def picture(first, second):
        return as_pixels(ta.Scene(("...",), fog={0: (first,), 1: (second,)}))

    assert (picture((0, 0), (0, 2)) != picture((0, 2), (0, 0))).any()


def test_a_thing_shares_a_colour_with_its_feature_and_with_no_other_world():
    worlds, scene = ("L", "M", "none"), ta.Scene(sprites=(ta.Sprite("truck", 0, 0, "K"),))
    colours = palette.of_features(("eat K", "eat L", "eat M"), worlds, scene)
    assert colours == [palette.of_name(name, worlds) for name in "KLM"]
    assert len({*colours, palette.of_name("none", worlds)}) == 4
