import base64
import errno
import os
import re
from collections import Counter
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest

from tests.support import DATA
from yahtzee_agents import evaluate, load
from yahtzee_agents.evaluation import rollouts
from yahtzee_agents.evaluation.mistakes import Mistakes
from yahtzee_agents.tabletop.judged_game import play_judged_game
from yahtzee_env import Position
from yahtzee_env.encoding.seeding import Purpose, seed_key
from yahtzee_env.goals import POINTS
from yahtzee_env.rules import Rules
from yahtzee_env.solver.judges import judge_for


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = Counter(), [], ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags[tag] += 1
        self.links += [value for name, value in attributes if name in ("src", "srcset", "href")]

    def handle_data(self, data):
        self.text += data


def mistakes_of(name, games, rules="official"):
    mistakes = Mistakes()
    for chunk in rollouts.play(
        load(name, rules), judge_for(Rules(rules), POINTS), games, seed_key(5, Purpose.EVALUATION)
    ):
        mistakes.add(chunk)
    return mistakes


def test_the_mistakes_of_one_game_are_those_that_watch_shows():
    moves, mistakes = [m for m in play_judged_game([load("random")], 5) if m.regret], mistakes_of("random", 1)
    worst = sorted(moves, key=lambda move: -move.regret)[:4]
    assert [habit.worst for habit in mistakes.costliest(4)] == worst
    kinds = [(False, False), (False, True), (True, False), (True, True)]
    by_kind = [
        sum(m.regret for m in moves if (m.action >= 32, m.best_action >= 32) == kind) for kind in kinds
    ]
    assert mistakes.regret_by_kind == pytest.approx([*by_kind, 0])


def test_habits_do_not_depend_on_the_chunks_and_their_cards_give_their_positions(monkeypatch):
    whole = mistakes_of(DATA / "run-format-1", 300).most_frequent(10**6)
    monkeypatch.setattr(rollouts, "CHUNK", 100)
    pieces = mistakes_of(DATA / "run-format-1", 300).most_frequent(5)
    assert [(h.times, h.worst.regret) for h in pieces] == [(h.times, h.worst.regret) for h in whole[:5]]
    assert whole[0].times > whole[-1].times
    for habit in whole:
        position = habit.worst.position
        assert Position.of(habit.worst.card, position.dice, position.rolls_left) == position


@pytest.mark.slow
@pytest.mark.parametrize(("rules", "exact"), [("official", False), ("yatzy", False), ("mini", True)])
def test_the_page_is_whole_and_loads_nothing(tmp_path, rules, exact):
    result = evaluate("greedy", 200, 5, rules, exact=exact, report=tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert result == evaluate("greedy", 200, 5, rules, exact=exact)
    assert page.tags["img"] == 3
    assert page.tags["article"] == 12
    assert page.tags["svg"] == 24
    assert page.tags["script"] == 0
    for link in page.links:
        ElementTree.fromstring(base64.b64decode(link.removeprefix("data:image/svg+xml;base64,")))
    assert not re.search(r"url\(|@import", page.text)
    assert f"gives up {result['optimal_score'] - result['expected_score']:.2f} points" in page.text
    assert f"{mistakes_of('greedy', 200, rules).costliest(1)[0].worst.regret:.1f} points lost" in page.text


def test_one_perfect_game_has_a_page_too(yahtzee, tmp_path):
    assert (
        yahtzee("evaluate", "optimal", "--rules", "mini", "--games", 1, "--report", tmp_path / "r.html")[0]
        == 0
    )
    assert "No move lost" in Page(tmp_path / "r.html").text


def test_a_name_stays_text_and_illegal_moves_show(tmp_path):
    def agent(position):
        return 0

    agent.__name__ = name = '--></title><script>"{{7*7}}$\\x$&骰'
    evaluate(agent, 5, rules="mini", report=tmp_path / "report.html")
    page = Page(tmp_path / "report.html")
    assert page.text.count(name) == 2
    assert page.tags["script"] == 0
    assert "Made an illegal move" in page.text
    for link in page.links:
        chart = ElementTree.fromstring(base64.b64decode(link.partition(",")[2]))
        assert not [element for element in chart.iter() if "script" in element.tag]


@pytest.mark.slow
def test_the_scores_are_printed_even_if_the_report_cannot_be_written(yahtzee, tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    report = tmp_path / "report.html"
    code, out, err = yahtzee("evaluate", "greedy", "--rules", "mini", "--games", 20, "--report", report)
    assert code == 2
    assert "Expected score" in out
    assert f"Cannot write {report}: No space left" in err
    assert list(tmp_path.iterdir()) == []
