import re
import tomllib
from pathlib import Path

import pytest

import tomarena as ta

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def test_the_wheel_lists_every_source_and_data_file():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]
    for package, folder in settings["package-dir"].items():
        for file in (ROOT / folder).rglob("*.*"):
            if "__pycache__" not in file.parts:
                owner = ".".join([package, *file.parent.relative_to(ROOT / folder).parts])
                patterns = ["*.py", *settings["package-data"].get(owner, [])]
                assert owner in settings["packages"] and any(map(file.match, patterns)), file


def test_every_public_name_loads():
    assert all(getattr(ta, name) is not None for name in ta.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_scenarios_and_code_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for example in blocks(page, "toml"):
        assert tomllib.loads(example)
        if "[game]" in example:
            Path("world.toml").write_text(example, "utf-8")
            assert ta.run("world.toml").frames[-1].last
    names = {"__name__": "manual"}
    for example in blocks(page, "python"):
        exec(example, names)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []
