"""`python -m tools.other_browsers` plays a game in Firefox and in WebKit, on the server's page and offline.

It needs Debian's firefox-esr, libwebkit2gtk-4.1-0 and xvfb. Playwright drives only its own builds of those
browsers, so each page is served with `whole_game.js` in it, which plays and then reports.
"""

import os
import queue
import signal
import subprocess
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response

from yahtzee_app.web.agents.roster import Roster
from yahtzee_app.web.hall import Hall
from yahtzee_app.web.http.server import application
from yahtzee_app.web.http.site import Site, listening
from yahtzee_app.web.storage.database import Database
from yahtzee_app.web.storage.store import Store

PLAYER = Path(__file__).with_name("whole_game.js")
PATIENCE_SECONDS = 600


def firefox(home: Path, port: int) -> list[str]:
    """Whatever Firefox would ask of other hosts goes to our server as its proxy, which refuses it."""
    settings: dict[str, object] = {"type": 1, "failover_direct": "false", "allow_bypass": "false"}
    settings |= {"http": '"127.0.0.1"', "ssl": '"127.0.0.1"', "http_port": port, "ssl_port": port}
    lines = [f'user_pref("network.proxy.{key}", {value});\n' for key, value in settings.items()]
    (home / "user.js").write_text("".join(lines))
    return ["firefox-esr", "--no-remote", "--profile", str(home), "--kiosk"]


def webkit(home: Path, port: int) -> list[str]:
    return [str(next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser")))]


@contextmanager
def serving(outcomes: queue.Queue[str]) -> Iterator[int]:
    """Run the real server, with the player added to each page. Gives its port."""
    outer = FastAPI()
    outer.get("/whole_game.js")(lambda: Response(PLAYER.read_bytes(), media_type="text/javascript"))

    @outer.post("/outcome")
    async def outcome(request: Request) -> None:
        outcomes.put((await request.body()).decode())

    @outer.middleware("http")
    async def add_the_player(request: Request, answer: Callable[[Request], Awaitable[Any]]) -> Any:
        response = await answer(request)
        if not request.url.path.endswith("/"):
            return response
        page = b"".join([part async for part in response.body_iterator])
        del response.headers["content-length"]
        script = b'<script type="module" src="/whole_game.js"></script></head>'
        return Response(page.replace(b"</head>", script), response.status_code, response.headers)

    with (
        tempfile.TemporaryDirectory() as data,
        listening("127.0.0.1", 0) as listener,
        Database(Path(data)) as database,
        Roster([], None, False) as roster,
    ):
        outer.mount(
            "/", application(Hall(Store(database), roster, 0.05), Site.of("127.0.0.1", listener, None))
        )
        server = uvicorn.Server(uvicorn.Config(outer, log_level="critical", timeout_graceful_shutdown=1))
        (thread := Thread(target=server.run, args=([listener],))).start()
        try:
            yield listener.getsockname()[1]
        finally:
            server.should_exit = True
            thread.join()


def play(browser: Callable[[Path, int], list[str]], port: int, page: str, outcomes: queue.Queue[str]) -> str:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        command = [
            "xvfb-run",
            "--auto-servernum",
            *browser(Path(home), port),
            f"http://127.0.0.1:{port}{page}",
        ]
        quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        with subprocess.Popen(command, env=os.environ | {"HOME": home}, process_group=0, **quiet) as process:
            try:
                return outcomes.get(timeout=PATIENCE_SECONDS)
            except queue.Empty:
                return "Failed: the page never reported."
            finally:
                if sys.platform != "win32":
                    os.killpg(process.pid, signal.SIGTERM)


def main() -> None:
    outcomes: queue.Queue[str] = queue.Queue()
    results = []
    with serving(outcomes) as port:
        for browser in (firefox, webkit):
            for page in ("/", "/offline/"):
                results.append(play(browser, port, page, outcomes))
                print(f"{browser.__name__} at {page}: {results[-1]}", flush=True)
    sys.exit(any(result.startswith("Failed") for result in results))


if __name__ == "__main__":
    main()
