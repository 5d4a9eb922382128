import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from tests.app.web.visitor import refusal
from tests.support import DATA
from yahtzee_app.web.storage import database
from yahtzee_app.web.storage.database import NAME, Database, Row
from yahtzee_env.errors import InputError

SAMPLE = DATA / "tables-format-1.sqlite"
DICE = [6, 6, 6, 1, 2]  # on its online table


def execute(path, *statements):
    with closing(sqlite3.connect(path)) as db, db:
        for statement in statements:
            db.execute(statement)


def test_format_1_opens_whole(serving, tmp_path):
    shutil.copy(SAMPLE, tmp_path / NAME)
    with serving() as browser:
        ana, ben = browser("a" * 43), browser("b" * 43)
        online, finished = ana.get("home")["tables"]
        assert [seat["score"] for seat in finished["seats"]] == [95]
        assert ana.get(f"tables/{finished['id']}/reviews/0")["form"]["games"] == [0]
        view = ben.look(online["id"])
        assert [(seat["name"], seat["mine"]) for seat in view["seats"]] == [
            ("Zoë", False),
            ("Ben", True),
            ("ppo", False),
        ]
        assert view["dice"] == DICE
        assert view["held"] == [0, 3]
        assert view["coach"] is True
        assert view["step"] == 6
        assert ben.do(online["id"], "score", box="chance")["seats"][1]["total"] == sum(DICE)


def test_format_2_opens_whole(serving, tmp_path):
    shutil.copy(DATA / "tables-format-2.sqlite", tmp_path / NAME)
    with serving() as browser:
        ana = browser("a" * 43)
        watch, rematch, finished = (ana.look(one["id"]) for one in ana.get("home")["tables"])
        assert watch["target"] == 300
        assert rematch["waiting"] is True
        assert finished["rematch_by"] == "Zoë"
        assert finished["seats"][1]["handed_by"] == "Zoë"
        assert [seat["covered"] for seat in ana.get("home")["tables"][2]["seats"]] == [False, True]
        assert ana.get(f"tables/{finished['id']}/game.json")["coach"] is False


def test_format_3_opens_whole(serving, tmp_path):
    shutil.copy(DATA / "tables-format-3.sqlite", tmp_path / NAME)
    with serving() as browser:
        ana, ben, cleo = (browser(letter * 43) for letter in "abc")
        corrected, online = (one["id"] for one in ana.get("home")["tables"])
        assert ben.look(online)["note"] == "Zoë removed you from the table."
        assert [(claim["seat"], claim["mine"]) for claim in cleo.look(online)["claims"]] == [(0, True)]
        assert ana.look(corrected)["seats"][0]["entries"] == {"sixes": 24}
        assert ana.do(corrected, "undo")["seats"][0]["entries"] == {"sixes": 18}


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 4"), "from a newer version (format 4)"),
        (lambda path: execute(path, "PRAGMA application_id = 7"), "another program's database"),
        (lambda path: path.write_text("not a database, " * 99), "cannot be opened"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "left as it is"),
        (lambda path: path.write_bytes(path.read_bytes()[:-4096] + b"\xff" * 4096), "left as it is"),
    ],
)
def test_a_damaged_or_newer_database_is_named_and_left_alone(yahtzee, tmp_path, spoil, message):
    spoil(path := tmp_path / shutil.copy(SAMPLE, tmp_path / NAME))
    before = path.read_bytes()
    code, _, error = yahtzee("serve", "--data", tmp_path, "--port", 0)
    assert code == 2
    assert message in error
    assert path.read_bytes() == before


def test_one_damaged_game_spoils_no_other(serving, tmp_path):
    execute(shutil.copy(SAMPLE, tmp_path / NAME), "UPDATE tables SET state = '{' WHERE finished")
    with serving() as browser:
        ana = browser("a" * 43)
        sound, damaged = ana.get("home")["tables"]
        assert "record is damaged" in refusal(ana.ask(f"tables/{damaged['id']}"))
        assert ana.look(sound["id"])["dice"] == DICE


def test_a_second_server_cannot_share_the_folder(yahtzee, tmp_path):
    with Database(tmp_path):
        assert "Another server is using" in yahtzee("serve", "--data", tmp_path, "--port", 0)[2]


def test_a_move_that_cannot_be_committed_is_neither_confirmed_nor_shown(browser, monkeypatch):
    def full(db, rows):
        raise sqlite3.OperationalError("database or disk is full")

    ana = browser()
    table = ana.make("Ana")
    before = ana.look(table)
    with monkeypatch.context() as patch:
        patch.setattr(database, "write_rows", full)
        assert "503 The server's database failed (database or disk is full)" in refusal(
            ana.attempt(table, "roll")
        )
    assert ana.look(table) == before
    assert ana.do(table, "roll")["rolls_left"] == 2


def test_commits_reach_the_drive_itself_on_macos(tmp_path):
    with Database(tmp_path) as opened:
        assert asyncio.run(opened.run(lambda db: database.number(db, "PRAGMA fullfsync"))) == 1


def test_a_log_that_cannot_be_folded_in_is_named(tmp_path):
    with Database(tmp_path) as opened, closing(sqlite3.connect(tmp_path / NAME)) as reader:
        asyncio.run(opened.run(lambda db: db.execute("PRAGMA busy_timeout = 0").fetchall()))
        asyncio.run(opened.put(Row("first", "local", False, 0, "", "")))
        reader.execute("BEGIN")
        reader.execute("SELECT * FROM tables").fetchall()
        asyncio.run(opened.put(Row("second", "local", False, 0, "", "")))
        with pytest.raises(InputError, match=r"another program is reading it.* tables\.sqlite-wal"):
            opened.fold_log()


def test_a_new_database_s_file_is_whole_before_it_is_closed(tmp_path):
    with Database(tmp_path):
        backup = shutil.copy(tmp_path / NAME, tmp_path / "backup")
    with closing(sqlite3.connect(backup)) as db:
        assert db.execute("SELECT count(*) FROM tables").fetchone() == (0,)
