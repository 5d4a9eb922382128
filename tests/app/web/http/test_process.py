"""The real command, in a process of its own."""

import shutil
import signal
import sqlite3
import sys
from contextlib import closing

import httpx2
import psutil
import pytest
import segno

from tests.app.web.visitor import Visitor
from tests.disks import posix
from tests.support import launched, wait_until
from tools.server import Server
from yahtzee_app.web.agents.turns import RESTART
from yahtzee_app.web.http.server import HALVES, announce
from yahtzee_app.web.http.site import Site

pytestmark = pytest.mark.slow

AGENTS = """
import os, pathlib
here = pathlib.Path(__file__).parent

def stuck(position):
    (here / f"{os.getpid()}.thinking").touch()
    while True:
        sum(range(10**6))

def dies(position):
    os._exit(1)

def raises(position):
    raise KeyError(__file__)
"""


def test_agents_that_hang_die_or_raise_hold_up_no_other_table(tmp_path):
    (tmp_path / "mine.py").write_text(AGENTS)
    names = [f"mine.py:{name}" for name in ("stuck", "dies", "raises")]
    server = Server(
        tmp_path, *(str(tmp_path / n) for n in names), "--delay", "0", NUMBA_THREADING_LAYER="workqueue"
    )
    with server, httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as client:
        ana = Visitor(client)
        stuck, *broken = (ana.make({"agent": name}, "Ana") for name in names)
        wait_until(lambda: list(tmp_path.glob("*.thinking")))
        others = [ana.make({"agent": "optimal"}, {"agent": "ppo"}, "Ana") for _ in range(4)]
        for table in others:
            ana.wait(table, lambda view: view["to_move"] == 2)
            assert ana.take_turn(table)["turn"] == 1
        assert ana.wait(stuck, lambda view: view["thinking"])["to_move"] == 0
        thinker = psutil.Process(int(next(tmp_path.glob("*.thinking")).stem))
        ana.ask(f"tables/{stuck}", method="DELETE")
        wait_until(lambda: not _runs(thinker))
        stuck = ana.make({"agent": names[0]}, "Ana")
        faults = ("crashed: its process died", "raised KeyError")
        for table, name, fault in zip(broken, names[1:], faults, strict=True):
            trouble = ana.wait(table, lambda view: view["trouble"])["trouble"]
            assert trouble == f"{name} {fault}. The server's console has more. {RESTART}"
            ana.do(table, "hand_over", seat=0, agent="greedy")
            assert ana.wait(table, lambda view: view["to_move"] == 1)["news"].startswith("greedy scored")

        wait_until(lambda: len(list(tmp_path.glob("*.thinking"))) == 2)
        workers = psutil.Process(server.process.pid).children()
        server.kill()
        assert workers
        wait_until(lambda: not any(map(_runs, workers)))
        server.arguments = ("--delay", "0")
        server.start()
        assert (
            ana.wait(stuck, lambda view: view["trouble"])["trouble"]
            == f"This server was started without {names[0]}."
        )


def _runs(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_by_default_it_listens_on_the_loopback_address_and_ctrl_c_stops_it(tmp_path):
    with launched("serve", "--port", 0, "--data", tmp_path) as process:
        url = process.stdout.readline().removeprefix("Play at ").strip()
        out = process.stdout.readline()  # `communicate` would miss what the first read has buffered
        assert "<title>Yahtzee" in httpx2.get(url, trust_env=False, timeout=60).text
        listening = [
            c.laddr.ip for c in psutil.Process(process.pid).net_connections() if c.status == "LISTEN"
        ]
        assert set(listening) == {"127.0.0.1"}
        process.send_signal(signal.SIGINT)
        _, error = process.communicate(timeout=60)
    assert process.returncode == 0
    assert error == "Stopped. Every game is saved.\n"
    assert "add --host 0.0.0.0" in out


@posix
@pytest.mark.parametrize("names", ["SIGTERM", "SIGHUP", "SIGTERM SIGHUP"])
def test_after_a_signal_the_database_s_file_alone_holds_every_game(tmp_path, names):
    hangs_up = lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL)  # noqa: E731 (even under nohup)
    with launched("serve", "--port", 0, "--data", tmp_path, preexec_fn=hangs_up) as process:
        url = process.stdout.readline().removeprefix("Play at ").strip()
        with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
            table = Visitor(client).make("Ana")
        # While another program has it open, closing the database folds nothing in.
        with closing(sqlite3.connect(tmp_path / "tables.sqlite")) as other:
            other.execute("SELECT * FROM tables").fetchall()
            for name in names.split():
                process.send_signal(getattr(signal, name))
            _, error = process.communicate(timeout=60)
            backup = shutil.copy(tmp_path / "tables.sqlite", tmp_path / "backup")
    with closing(sqlite3.connect(backup)) as db:
        assert db.execute("SELECT id FROM tables").fetchall() == [(table,)]
    assert error == "Stopped. Every game is saved.\n"
    assert process.returncode == 0


def test_on_a_network_it_prints_the_address_and_its_qr_code(capsys, tmp_path):
    url = "http://192.168.1.5:8000/"
    announce(Site([url], None, frozenset()), tmp_path)
    first, *code, _ = capsys.readouterr().out.splitlines()
    rows = [[HALVES.index(mark) >> shift & 1 for mark in line] for line in code for shift in (1, 0)]
    assert first == f"Play at {url}"
    assert [row[3:-3] for row in rows[3:-4]] == [list(row) for row in segno.make_qr(url).matrix]
