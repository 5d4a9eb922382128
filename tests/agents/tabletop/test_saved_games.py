"""A folder of many games, of which only those that are needed are played again."""

import os
from datetime import UTC, datetime

import pytest

from tests.support import played_out, table_of
from yahtzee_agents.coach.review import form
from yahtzee_agents.tabletop.files import GameFile, past_games, saved_games
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.terminal import keyboard, seating
from yahtzee_env.errors import InputError
from yahtzee_env.support.files import write_atomically


def save(folder, day, *names, rules="mini", over=True, **changes):
    """A game begun on this day, whose seed is the day too. `changes` are to its first seat."""
    table = table_of(*names, rules=rules, seed=day, started=datetime(2025, 1, day, tzinfo=UTC))
    table = played_out(table, "random") if over else table.roll()
    file = GameFile.new(folder, table.saved)
    file.save(table.with_seat(0, **changes))
    os.utime(file.path, (day, day))
    return file


@pytest.fixture
def replayed(monkeypatch):
    """The seeds of the games whose throws are played again."""
    seeds = []
    replay = Table.__init__

    def noting(table, saved):
        seeds.extend([saved.seed] if saved.throws else [])
        replay(table, saved)

    monkeypatch.setattr(Table, "__init__", noting)
    return seeds


def test_a_saved_game_is_over_only_after_the_last_seat_s_last_box(preset):
    finished = played_out(table_of("Ana", "Ben", rules=preset, seed=1), "random").saved
    assert finished.over
    assert not finished.but(throws=finished.throws[:-1]).over


def test_play_replays_only_the_games_that_it_offers(yahtzee, tmp_path, monkeypatch, replayed):
    for day in range(1, 13):
        save(tmp_path, day, "Ana", over=False)
    save(tmp_path, 13, "Ana")
    save(tmp_path, 14, "Ben", over=False)
    replayed.clear()
    offers = []
    monkeypatch.setattr(keyboard, "require_terminal", lambda: None)
    monkeypatch.setattr(seating, "ask", lambda lines, answers, on_stderr: offers.append(answers))
    assert yahtzee("play", "human:Ana", "--data", tmp_path)[0] == 0
    assert replayed == [12, 11, 10, 9, 8, 7, 6, 5, 4]
    assert [offers[0][key].table.saved.seed for key in "123456789"] == replayed


def test_a_damaged_game_takes_no_sound_one_s_place(tmp_path):
    save(tmp_path, 1, "Ana")
    damaged = save(tmp_path, 2, "Ana").path
    damaged.write_text(damaged.read_text().replace('"sixes"', '"full_house"'))
    (game,), (problem,) = saved_games(tmp_path, most=1)
    assert game.table.saved.seed == 1
    assert damaged.name in problem


def test_past_games_are_each_person_s_latest_unaided_ones_under_the_same_rules(tmp_path, replayed):
    save(tmp_path, 1, "Ben")
    for day in (2, 3, 4):
        save(tmp_path, day, "ana")
    save(tmp_path, 5, "Ana", hinted=True)
    save(tmp_path, 6, "Ana", over=False)
    save(tmp_path, 7, "Ana", rules="mini,full_house=1")
    save(tmp_path, 8, "Cleo")
    latest = save(tmp_path, 9, "Ana", "Ben")
    replayed.clear()
    assert [table.saved.seed for table in past_games(tmp_path, latest, 2)] == [1, 3, 4]
    assert sorted(replayed) == [1, 3, 4]


def test_a_person_s_form_is_the_same_as_from_every_game(tmp_path):
    files = [save(tmp_path, day, "Ana") for day in range(1, 26)]
    os.utime(files[0].path)  # as a copy from a backup would
    latest = files[-1]
    past = [*past_games(tmp_path, latest, 20), latest.table]
    assert form("Ana", latest.table, past) == form("Ana", latest.table, [file.table for file in files])


def test_a_window_that_saves_between_another_s_check_and_its_write_is_refused(tmp_path, monkeypatch):
    first = save(tmp_path, 1, "Ana", rules="official", over=False)
    second = GameFile.open(first.path)

    def write_with_a_rival(path, data):
        monkeypatch.undo()
        with pytest.raises(InputError, match="Another process is writing"):
            second.save(second.table.score("ones"))
        write_atomically(path, data)

    monkeypatch.setattr("yahtzee_agents.tabletop.files.write_atomically", write_with_a_rival)
    first.save(first.table.score("chance"))
    assert list(GameFile.open(first.path).table.game.card.filled) == ["chance"]
    assert list(second.table.game.card.filled) == []
