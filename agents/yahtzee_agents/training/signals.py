"""Ctrl-C, SIGTERM and a closed terminal, held back until there is a good place to stop."""

import signal
import threading
import time
from types import FrameType
from typing import Any, Self

SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK") if hasattr(signal, name)
]
ECHO_SECONDS = 1.0  # `timeout` and some schedulers send each signal twice


class Stopped(KeyboardInterrupt):
    """A signal stopped the work, after it was saved."""

    def __init__(self, number: int) -> None:
        super().__init__(signal.Signals(number).name)
        self.exit_code = 128 + number


class StopRequest:
    """Within `with`, a signal only sets `stop`, for the work to raise. A second Ctrl-C raises at once."""

    def __init__(self) -> None:
        self.stop: Stopped | None = None
        self._since = 0.0
        self._handlers: dict[int, Any] = {}

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for number in SIGNALS:
                if signal.getsignal(number) not in (signal.SIG_IGN, None):  # `nohup` stays in force
                    self._handlers[number] = signal.signal(number, self._note)
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _note(self, number: int, frame: FrameType | None) -> None:
        if self.stop is None:
            self.stop, self._since = Stopped(number), time.monotonic()
        elif number == signal.SIGINT and time.monotonic() - self._since > ECHO_SECONDS:
            raise KeyboardInterrupt
