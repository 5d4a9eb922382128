"""`yahtzee site`: what it writes, and what it refuses."""

import json

import pytest

from tests.support import DATA
from yahtzee_app.web.offline import folder as site_folder
from yahtzee_env.support.files import write_atomically

MINI = ("--rules", "mini")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_it_replaces_its_own_site_and_keeps_all_else(yahtzee, tmp_path):
    (tmp_path / ".git").mkdir()
    assert yahtzee("site", tmp_path, *MINI)[0] == 0
    first = contents(tmp_path)
    (tmp_path / "CNAME").write_text("dice.example.org")
    yahtzee("site", tmp_path, "--rules", "mini,rolls=2")
    assert contents(tmp_path).keys() & first.keys() == {
        "index.html",
        "service-worker.js",
        "yahtzee-manifest.json",
        "yahtzee-site.txt",
    }
    yahtzee("site", tmp_path, *MINI)
    assert contents(tmp_path) == first | {"CNAME": b"dice.example.org"}
    assert (tmp_path / ".git").is_dir()


@pytest.mark.parametrize(
    ("folder", "message"), [(".", "has other files, such as index.html"), ("index.html", "is a file")]
)
def test_it_overwrites_nothing_of_anyone_else_s(yahtzee, tmp_path, folder, message):
    (tmp_path / "index.html").write_text("mine")
    code, _, error = yahtzee("site", tmp_path / folder, *MINI)
    assert code == 2
    assert message in error
    assert contents(tmp_path) == {"index.html": b"mine"}
    assert list(tmp_path.iterdir()) == [tmp_path / "index.html"]


def test_a_second_writer_is_refused_while_the_first_is_half_way(yahtzee, tmp_path, monkeypatch):
    yahtzee("site", tmp_path / "alone", *MINI)
    outcomes = []

    def write_with_a_rival(path, data):
        if path.name == "index.html":
            monkeypatch.setattr(site_folder, "write_atomically", write_atomically)
            outcomes.append(yahtzee("site", tmp_path / "site", "--rules", "mini,rolls=2"))
        write_atomically(path, data)

    monkeypatch.setattr(site_folder, "write_atomically", write_with_a_rival)
    assert yahtzee("site", tmp_path / "site", *MINI)[0] == 0
    ((code, _, error),) = outcomes
    assert code == 2
    assert (
        error == f"Error: Another process is writing {tmp_path / 'site'}. Stop it, or wait until it ends.\n"
    )
    assert contents(tmp_path / "site") == contents(tmp_path / "alone")


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        ("to-win", "cannot run in a browser: its table of chances is too large"),
        (DATA / "exports-format-1/solitaire.zip", "cannot run in a browser: a .zip needs torch"),
        (DATA / "hooks-run-format-1", "cannot run in a browser: its network is your own Python code"),
        ("os:getcwd", "cannot run in a browser: it is Python code"),
        (DATA / "run-format-1", "learned another card. Add --rules official"),
        ("optimla", "Did you mean 'optimal'"),
    ],
    ids=range(6),
)
def test_an_agent_that_it_cannot_offer_is_refused_with_the_reason(yahtzee, tmp_path, agent, message):
    code, _, error = yahtzee("site", tmp_path / "site", agent, *MINI)
    assert code == 2
    assert message in error
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_the_usual_site_has_three_rules_with_each_agent_that_fits_and_no_path(yahtzee, tmp_path):
    agents = json.loads(yahtzee("site", tmp_path, DATA / "run-format-1", "--json")[1])["agents"]
    ours = ["ppo", "optimal", "greedy", "random"]
    assert agents == {"official": ["run-format-1", *ours], "mohtzee": ["run-format-1", *ours], "yatzy": ours}
    assert not [name for name, data in contents(tmp_path).items() if str(DATA).encode() in data]
