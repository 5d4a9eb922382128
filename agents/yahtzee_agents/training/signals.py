"""Ctrl-C, SIGTERM and a closed terminal, held back until there is a good place to stop."""

import ctypes
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from types import FrameType
from typing import NoReturn, Self

SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]
ECHO_SECONDS = 1.0  # `timeout` and some schedulers send each signal twice
CTRL_CLOSE_EVENT = 2  # Windows' number for a console that is being closed


class Stopped(KeyboardInterrupt):
    """A signal stopped the work, after it was saved or cleared away."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.exit_code = 128 + number


class StopRequest:
    """Within its `with` block, a signal only sets `stop`, which the work raises once it has saved.

    Work that cannot poll `stop` gives a handler, `then`, which is called with it at the first signal.
    A second Ctrl-C raises at once.
    """

    def __init__(self, then: Callable[[Stopped], None] = lambda stop: None) -> None:
        self.stop: Stopped | None = None
        self._then = then
        self._since = 0.0
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # `nohup` stays in force
                    self._undo.callback(signal.signal, number, signal.signal(number, self._note))
            if sys.platform == "win32":
                self._undo.enter_context(_closing_as_a_signal(ctypes.windll.kernel32, ctypes.WINFUNCTYPE))
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self.stop is None:
            self.stop = Stopped(number)
            self._since = time.monotonic()
            self._then(self.stop)
        elif number == signal.SIGINT and time.monotonic() - self._since > ECHO_SECONDS:
            raise KeyboardInterrupt


def at_once(stop: Stopped) -> NoReturn:
    """A signal handler that raises, so that `finally` blocks remove temporary files."""
    raise stop


@contextmanager
def _closing_as_a_signal(
    kernel32: ctypes.CDLL, function_type: Callable[..., Callable[..., object]]
) -> Iterator[None]:
    """On Windows, turn the closing of the console into SIGTERM, and keep the process alive for the block.

    Windows calls the handler on a thread of its own.
    It ends the process when the handler returns, or after five seconds.
    """
    finished = threading.Event()

    def handle(event: int) -> bool:
        if event != CTRL_CLOSE_EVENT:
            return False
        signal.raise_signal(signal.SIGTERM)
        return finished.wait()

    handler = function_type(ctypes.c_int, ctypes.c_uint)(handle)
    kernel32.SetConsoleCtrlHandler(handler, True)
    try:
        yield
    finally:
        finished.set()
        kernel32.SetConsoleCtrlHandler(handler, False)
