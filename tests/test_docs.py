"""The manual's links, order, size and version. test_docs_programs.py runs its programs."""

import re

import pytest
import yaml

from tests.support import ROOT
from yahtzee_env import __version__

MANUAL = sorted((ROOT / "docs").glob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]


def read(path):
    return (ROOT / path).read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [*PAGES, *ROOT.glob("examples/*.ipynb")], ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", read(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", read(path))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_readme_lists_the_pages_in_the_site_s_order():
    contents = read("README.md").partition("## The manual")[2]
    _home, *in_the_site = re.findall(r"(?m)^ +- (?:.*: )?(\S+\.(?:md|ipynb))$", read("mkdocs.yml"))
    assert re.findall(r"\]\((?:docs/)?([^)]*)\)", contents) == in_the_site


def test_the_readme_and_the_manual_stay_short():
    assert len(read("README.md").splitlines()) <= 130
    assert sum(len(read(page).split()) for page in MANUAL) < 20_000


def test_the_changelog_begins_with_this_version():
    assert re.findall(r"(?m)^## (.*)", read("CHANGELOG.md"))[0] == __version__


def test_both_citations_name_this_version():
    assert yaml.safe_load(read("CITATION.cff"))["version"] == __version__
    assert re.search(r"note = \{Version (.*)\}", read("docs/comparing.md"))[1] == __version__
