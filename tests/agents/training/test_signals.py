import ctypes
import signal
import threading
import time
from types import SimpleNamespace

import pytest

from tests.support import wait_until
from yahtzee_agents.training import signals
from yahtzee_agents.training.signals import Stopped, StopRequest, at_once

CTRL_C_EVENT = 0
CTRL_CLOSE_EVENT = 2


@pytest.fixture
def console_handlers(monkeypatch):
    """Stands in for Windows. It gives the list of handlers that are registered with the console."""
    handlers = []

    def register(handler, add):
        (handlers.append if add else handlers.remove)(handler)

    windll = SimpleNamespace(kernel32=SimpleNamespace(SetConsoleCtrlHandler=register))
    monkeypatch.setattr(signals, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(ctypes, "windll", windll, raising=False)
    monkeypatch.setattr(ctypes, "WINFUNCTYPE", ctypes.CFUNCTYPE, raising=False)
    return handlers


def test_on_windows_closing_the_console_asks_for_a_stop_and_waits_for_the_save(console_handlers):
    with StopRequest() as request:
        # Windows ends the process as soon as this thread ends.
        closing = threading.Thread(target=console_handlers[0], args=[CTRL_CLOSE_EVENT], daemon=True)
        closing.start()
        wait_until(lambda: request.stop)
        time.sleep(0.1)
        assert closing.is_alive()
    closing.join(10)
    assert not closing.is_alive()
    assert console_handlers == []


def test_on_windows_ctrl_c_is_passed_on_to_python(console_handlers):
    with StopRequest() as request:
        assert console_handlers[0](CTRL_C_EVENT) == 0
        assert request.stop is None


def test_a_stop_at_once_raises_only_once_so_that_clearing_up_can_finish():
    with StopRequest(at_once) as request:
        with pytest.raises(Stopped, match="SIGTERM"):
            signal.raise_signal(signal.SIGTERM)
        signal.raise_signal(signal.SIGINT)
    assert request.stop.exit_code == 143
