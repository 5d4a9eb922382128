"""What every request passes first: who sent it, from which page, how often and how large."""

import hashlib
import re
import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from yahtzee_agents.tabletop.saved import MAX_BYTES
from yahtzee_app.web import limits
from yahtzee_app.web.http.site import Site
from yahtzee_app.web.limits import Rates, RefusedError

COOKIE = "yahtzee_token"
COOKIE_SECONDS = 400 * 24 * 3600  # the most that browsers allow; each visit renews it
PAGES = ("/", "/offline", "/offline/")
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def token_of(request: HTTPConnection) -> str | None:
    token = request.cookies.get(COOKIE, "")
    return token if re.fullmatch(r"[\w-]{43}", token, re.ASCII) else None


def digest_of(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


def browser_of(request: HTTPConnection) -> str:
    """The digest of the asking browser's token, or "" if it has none.

    The database stores only this digest, so a copy of it gives nobody a seat.
    """
    token = token_of(request)
    return digest_of(token) if token else ""


def address_of(request: HTTPConnection) -> str:
    return request.client.host if request.client else ""


def give_token(request: HTTPConnection, response: Response) -> None:
    token = token_of(request) or secrets.token_urlsafe(32)
    secure = request.url.scheme == "https"
    response.set_cookie(COOKIE, token, COOKIE_SECONDS, secure=secure, httponly=True, samesite="lax")


class Guard:
    def __init__(self, app: ASGIApp, site: Site, rates: Rates) -> None:
        self._app = app
        self._site = site
        self._rates = rates

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        try:
            if scope["type"] != "lifespan":
                self._check(HTTPConnection(scope))
        except RefusedError as refusal:
            if scope["type"] == "http":
                await JSONResponse({"detail": str(refusal)}, refusal.status)(scope, receive, with_headers)
            else:
                await send({"type": "websocket.close"})
        else:
            await self._app(scope, receive, with_headers)

    def _check(self, request: HTTPConnection) -> None:
        headers = request.headers
        host = request.headers.get("host", "")
        if not self._site.answers_to(host):
            raise RefusedError(
                403, "This server has another name. To use this one, start it with --public-url."
            )
        foreign = "origin" in headers and not self._site.made(headers["origin"], host)
        # A link from elsewhere may open the page, which changes nothing.
        linked = request.scope["path"] in PAGES and headers.get("sec-fetch-dest") == "document"
        if foreign or (headers.get("sec-fetch-site") in ("cross-site", "same-site") and not linked):
            raise RefusedError(
                403, "Requests from other sites are refused. Behind a proxy, use --public-url."
            )
        if (browser := browser_of(request)) and request.scope["path"].startswith("/api/"):
            self._rates.browser.spend(browser)
        self._rates.address.spend(address_of(request))
        most = MAX_BYTES if request.scope["path"] == "/api/v1/games" else limits.BODY_BYTES
        if int(headers.get("content-length", 0)) > most:
            raise RefusedError(413, f"A request has up to {most:,} bytes.")
