"""The manual: its guides run as they are written, and its links resolve."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

import lla
from lla.cli import main

ROOT = Path(__file__).parents[1]
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*.md")])
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def _prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_a_guide_runs_and_prints_what_it_quotes(guide, tmp_path, monkeypatch, capsys):
    """A `text` block quotes the commands before it, with … for a figure."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    blocks = BLOCK.findall(guide.read_text("utf-8"))
    assert {kind for kind, _ in blocks} == {"sh", "text"}
    unseen = set(re.findall(r"`(\w+/[\w./-]+)`", _prose(guide)))
    for kind, block in blocks:
        if kind == "sh":
            for program, *arguments in map(shlex.split, block.replace("\\\n", "").splitlines()):
                if program == "cp":
                    shutil.copy(*arguments)
                else:
                    assert (program, main(arguments)) == ("lla", 0), capsys.readouterr().err
            printed = " ".join(capsys.readouterr().out.split())
            unseen = {path for path in unseen if not Path(path).exists()}
        else:
            quoted = map(re.escape, " ".join(block.split()).split("…"))
            assert re.search(r"[\d.%]+".join(quoted), printed), printed
    assert unseen == set()


def test_the_example_survey_shows_the_links_that_it_was_made_with():
    examples = ROOT / "examples"
    analysis = lla.analyze(examples / "survey.csv", text="Improve", weight="weight")
    links = lla.cross_impact(
        analysis, examples / "codes.csv", known=examples / "labelled.csv"
    ).links
    pairs = {tuple(sorted(pair)) for pair in links["given", "event"].rows()}
    assert pairs == {("Parking", "Shops"), ("Safety", "Young people")}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_every_relative_link_resolves(page):
    def resolves(link):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not anchor or not target.exists():
            return target.exists()
        headings = re.findall(r"^#+ (.*)", _prose(target).lower(), re.MULTILINE)
        return anchor in {re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings}

    links = re.findall(r"\]\((?!\w+:)([^)\s]+)\)", _prose(page))
    assert [link for link in links if not resolves(link)] == []
