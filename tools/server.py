"""`yahtzee serve` in a process of its own, on the loopback address."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit


class Server:
    """`prelude` is Python to run in the process first, for instance to shorten a wait."""

    def __init__(self, data: Path, *arguments: str, prelude: str = "", **environment: str) -> None:
        program = f"{prelude}\nfrom yahtzee_app.main import main\nmain()"
        self._command = [sys.executable, "-c", program, "serve", "--json", "--data", str(data)]
        self._environment, self.arguments, self.port = os.environ | environment, arguments, 0

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *error: object) -> None:
        self.kill()

    def start(self) -> None:
        """After a kill, it comes back on the same port."""
        command = [*self._command, "--port", str(self.port), *self.arguments]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=self._environment)
        printed = ""
        while self.process.stdout and not printed.endswith("}\n"):
            if not (line := self.process.stdout.readline()):
                self.kill()
                raise RuntimeError("The server did not start.")
            printed += line
        self.url: str = json.loads(printed)["url"]
        self.port = urlsplit(self.url).port or 0

    @contextmanager
    def started_with(self, *arguments: str) -> Iterator[None]:
        """Restart it with these arguments too, for the block."""
        usual = self.arguments
        try:
            self._restart((*usual, *arguments))
            yield
        finally:
            self._restart(usual)

    def _restart(self, arguments: tuple[str, ...]) -> None:
        self.kill()
        self.arguments = arguments
        self.start()

    def kill(self) -> None:
        """With no chance to tidy up."""
        with self.process:
            self.process.kill()
