import pytest
from hypothesis import given
from hypothesis import strategies as st

import tomarena as ta
from tomarena.arena import scenario
from tomarena.arena.record_file import RecordWriter


@pytest.mark.parametrize("name", scenario.shipped())
def test_the_same_seed_gives_the_same_record_and_it_reads_back(name, tmp_path):
    short = scenario.load(name).model_copy(update={"episodes": 2, "steps": 6})
    records = [ta.run(short, seed=seed, out=tmp_path / str(i)) for i, seed in enumerate((5, 5))]
    assert (tmp_path / "0").read_bytes() == (tmp_path / "1").read_bytes()
    assert ta.read_record(tmp_path / "0") == records[0]


def test_another_seed_gives_another_match():
    assert ta.run(seed=1).frames[0].scene != ta.run(seed=2).frames[0].scene


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("records") / "whole.jsonl"
    return path, ta.run("goals", ["exact"], out=path)


@given(share=st.floats(0, 1, exclude_max=True))
def test_what_is_whole_in_a_cut_off_record_replays(saved, share):
    path, record = saved
    kept = path.read_bytes()[: int(share * (path.stat().st_size - 1))]
    path.with_name("cut").write_bytes(kept)
    if kept.count(b"\n") < 2:
        with pytest.raises(ValueError, match=r"not a tomarena record|nothing to replay"):
            ta.read_record(path.with_name("cut"))
    else:
        cut = ta.read_record(path.with_name("cut"))
        assert cut.damage and len(cut.frames) >= kept.count(b"\n") - 1
        assert cut.frames == record.frames[: len(cut.frames)]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda line: "",
        lambda line: "[]",
        lambda line: line.replace('"actions":[', '"actions":[9'),
        lambda line: line.replace('"prediction":[', '"prediction":[0,'),
        lambda line: line.replace('"probs":[', '"probs":[NaN,'),
    ],
)
def test_a_corrupt_line_is_named(saved, spoil):
    path, record = saved
    lines = path.read_text().splitlines()
    lines[4] = spoil(lines[4])
    path.with_name("bad").write_text("\n".join(lines))
    bad = ta.read_record(path.with_name("bad"))
    assert "corrupt at line" in bad.damage and bad.frames == record.frames[:3]


def test_a_later_version_is_refused_by_name(saved):
    path, _ = saved
    path.with_name("new").write_text(path.read_text().replace('"version":1', '"version":2'))
    with pytest.raises(ValueError, match="has version 2; this tomarena reads 1"):
        ta.read_record(path.with_name("new"))


def test_an_unfinished_match_leaves_the_earlier_record_whole(tmp_path):
    earlier = ta.run(out=tmp_path / "r.jsonl")
    match = ta.Match("goals", seed=1)
    writer = RecordWriter(tmp_path / "r.jsonl", match.header)
    frames = writer.through(match)
    next(frames), next(frames)
    assert ta.read_record(tmp_path / "r.jsonl") == earlier
    assert len(ta.read_record(writer.path).frames) == 2
    list(frames)
    assert ta.read_record(tmp_path / "r.jsonl").header.seed == 1
    assert [path.name for path in tmp_path.iterdir()] == ["r.jsonl"]
