"""The application, and uvicorn around it."""

import asyncio
import gc
import mimetypes
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import segno
import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, RedirectResponse
from rich.text import Text

from yahtzee_agents.training.signals import Stopped, StopRequest
from yahtzee_app.cli.console import console, say
from yahtzee_app.web import limits
from yahtzee_app.web.hall import Hall
from yahtzee_app.web.http.guard import Guard
from yahtzee_app.web.http.routes import router
from yahtzee_app.web.http.site import Site
from yahtzee_app.web.limits import Rates, RefusedError
from yahtzee_app.web.offline.bundle import INDEX, PAGE, bundle
from yahtzee_app.web.offline.contents import Contents
from yahtzee_env.errors import InputError

HALVES = " ▄▀█"  # two of a QR code's rows to a line


def application(hall: Hall, site: Site) -> Guard:
    app = FastAPI(openapi_url=None, max_body_size=limits.BODY_BYTES, redirect_slashes=False)
    rates = Rates()
    app.include_router(router(hall, site, rates))
    for ending, kind in ((".js", "text/javascript"), (".css", "text/css"), (".svg", "image/svg+xml")):
        mimetypes.add_type(kind, ending)  # Windows' registry often has them wrong
    building = asyncio.Lock()

    @app.get("/offline")
    async def offline_folder() -> Response:
        return RedirectResponse("offline/")  # relative, so that it holds behind a proxy's prefix

    @app.get("/offline/{path:path}")
    async def offline_page(path: str) -> Response:
        async with building:
            files = await hall.roster.on_a_thread(_offline_files)
        if (path := path or INDEX) not in files:
            raise RefusedError(404, "There is no such file.")
        return Response(files[path], media_type=mimetypes.guess_type(path)[0] or "application/octet-stream")

    app.frontend("/", directory=PAGE, fallback=None)
    for error in (RefusedError, InputError, RequestValidationError):
        app.add_exception_handler(error, _refusal)
    return Guard(app, site, rates)


def run(hall: Hall, site: Site, listener: socket.socket) -> None:
    """Serve until Ctrl-C, SIGTERM or a closed terminal, and leave every game in the database's one file."""
    config = uvicorn.Config(
        application(hall, site),
        log_level="warning",
        lifespan="off",
        server_header=False,
        proxy_headers=site.public is not None,
        limit_concurrency=limits.CONNECTIONS,
        timeout_graceful_shutdown=2,
        ws_max_size=limits.BODY_BYTES,
        ws_per_message_deflate=False,
    )
    _allow_connections()
    gc.freeze()  # a full collection would otherwise walk all of Numba, and stall every table
    gc.set_threshold(700)  # Python's own, so that each collection is short
    sys.setswitchinterval(0.001)  # the longest that a thread keeps the event loop waiting
    server = uvicorn.Server(config)

    def shut_down(stop: Stopped) -> None:
        server.should_exit = True

    # uvicorn leaves SIGHUP alone, and sends itself any other signal again once it has shut down.
    with StopRequest(shut_down):
        with suppress(KeyboardInterrupt):
            server.run([listener])
        hall.store.database.fold_log()


def announce(site: Site, database: Path) -> None:
    best, *others = site.urls
    say(f"Play at {best}", "bold")
    if others:
        say(f"Also at {', '.join(others)}")
    if site.private:
        say("Only this computer can reach it. For phones and friends, add --host 0.0.0.0")
    else:
        _print_qr(best)
    say(f"Games are kept in {database}. Ctrl-C stops the server.", "dim")


@cache
def _offline_files() -> dict[str, bytes]:
    """The usual offline site, made at its first visit. The host's own weights stay out of it."""
    return bundle(Contents())


def _print_qr(url: str) -> None:
    """Print a QR code in black on white, whatever the terminal's own colours."""
    screen = console()
    rows = [list(row) for row in segno.make_qr(url).matrix_iter(border=3)]
    if screen.options.ascii_only:
        lines = ["".join("##" if dark else "  " for dark in row) for row in rows]
    else:
        pairs = zip(rows[::2], [*rows[1::2], rows[0]], strict=True)
        lines = ["".join(HALVES[2 * top + low] for top, low in zip(*pair, strict=True)) for pair in pairs]
    for line in lines:
        screen.print(Text(line, "#000000 on #ffffff"), soft_wrap=True)


def _allow_connections() -> None:
    """Raise the limit on open files. macOS starts a process with room for only 256."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        with suppress(OSError, ValueError):
            wanted = max(soft, 2 * limits.CONNECTIONS)
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted if hard < 0 else min(wanted, hard), hard))


async def _refusal(request: Request, error: Exception) -> Response:
    message = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        message = f"{'.'.join(map(str, first['loc']))}: {first['msg']}."
    status = error.status if isinstance(error, RefusedError) else 422
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)
