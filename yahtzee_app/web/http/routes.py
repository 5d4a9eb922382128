"""The routes. Their paths are relative to the page, so it works under any prefix of a proxy."""

import asyncio
import io
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import replace
from typing import Annotated

import segno
from fastapi import APIRouter, Body, Request, Response, WebSocket, WebSocketDisconnect
from pydantic_core import to_json
from starlette.requests import HTTPConnection

from yahtzee_agents.tabletop.saved import MAX_BYTES
from yahtzee_app.cli import phrases
from yahtzee_app.web.commands.game import Ask, Correct, GameCommand
from yahtzee_app.web.commands.new_tables import NewTable, room_of_saved_game
from yahtzee_app.web.commands.seats import SeatCommand
from yahtzee_app.web.hall import GONE, Hall
from yahtzee_app.web.http.guard import address_of, browser_of, give_token
from yahtzee_app.web.http.site import Site, is_loopback
from yahtzee_app.web.limits import Rates, RefusedError
from yahtzee_app.web.tables.live import Live
from yahtzee_app.web.tables.presence import Viewer
from yahtzee_app.web.tables.room import Room
from yahtzee_app.web.views import browser_views, game_views
from yahtzee_app.web.views.catalog import View

HEARTBEAT_SECONDS = 10  # a page that hears nothing for longer knows that its line is dead
VIEW_GAP_SECONDS = 0.05  # changes that come quicker share a view
REFUSED = 4000  # plus the HTTP status: a WebSocket's close code


def router(hall: Hall, site: Site, rates: Rates) -> APIRouter:
    api = APIRouter(prefix="/api/v1")

    def link(live: Live, request: HTTPConnection) -> str:
        return site.link(live.room.id, request.headers["host"])

    def view(live: Live, request: HTTPConnection) -> View:
        shared = link(live, request) if live.room.kind == "online" else None
        private = bool(shared and is_loopback(shared))
        return browser_views.table(live, browser_of(request)) | {"link": shared, "link_is_private": private}

    async def made(request: Request, room: Room, loaded: bool = False) -> Response:
        rates.new_tables.spend(address_of(request))
        live = await hall.make(room, loaded)
        live.saw(room.host)
        return _json(view(live, request))

    async def watched(table: str) -> Room:
        room = (await hall.open(table)).room
        if room.kind != "watch":
            raise RefusedError(409, "Only a watch shows its moves with their values.")
        return room

    @api.get("/home")
    async def home(request: Request) -> Response:
        browser = browser_of(request)
        response = _json(browser_views.home(hall.roster.offers(), await hall.store.listed(browser), browser))
        give_token(request, response)
        return response

    @api.post("/tables")
    async def make(request: Request, new: NewTable) -> Response:
        return await made(request, new.room(_known(request), hall.roster))

    @api.post("/games", max_body_size=MAX_BYTES)
    async def load(request: Request, watch: bool = False) -> Response:
        browser = _known(request)
        data = await request.body()
        room = await hall.roster.on_a_thread(lambda: room_of_saved_game(data, watch, browser, hall.roster))
        return await made(request, room, loaded=True)

    @api.post("/tables/{table}/rematch")
    async def rematch(request: Request, table: str) -> Response:
        browser = _known(request)
        live = await hall.open(table)
        response = await made(request, live.room.rematch(browser))
        if not live.room.rematch_by:
            await hall.change(live, lambda: replace(live.room, rematch_by=live.room.name_of(browser)))
        (await hall.open(table)).publish()  # which links the two tables
        return response

    @api.get("/tables/{table}")
    async def look(request: Request, table: str) -> Response:
        return _json(view(await hall.open(table), request))

    @api.post("/tables/{table}")
    async def act(
        request: Request, table: str, command: Annotated[GameCommand | SeatCommand, Body(discriminator="do")]
    ) -> Response:
        browser = _known(request)
        live = await hall.open(table)
        live.saw(browser)
        await hall.change(live, lambda: command.apply(live, browser, hall.roster))
        return _json(view(live, request))

    @api.delete("/tables/{table}")
    async def forget(request: Request, table: str) -> Response:
        await hall.forget(_known(request), table)
        return _json({})

    @api.post("/tables/{table}/preview")
    async def preview(request: Request, table: str, correct: Correct) -> Response:
        room = correct.apply(await hall.open(table), _known(request), hall.roster)
        return _json(game_views.game(room.table))

    @api.post("/tables/{table}/hints")
    async def advise(request: Request, table: str, ask: Ask) -> Response:
        browser = _known(request)
        live = await hall.open(table)
        at = (await hall.change(live, lambda: ask.apply(live, browser, hall.roster))).table
        moves = await hall.roster.judging(at, lambda: game_views.advice(at))
        return _json({"step": ask.step, "moves": moves})

    @api.get("/tables/{table}/moves")
    async def history(table: str) -> Response:
        at = (await watched(table)).table
        return _json({"moves": await hall.roster.judging(at, lambda: game_views.history(at))})

    @api.get("/tables/{table}/moves/{number}")
    async def past_move(table: str, number: int) -> Response:
        at = (await watched(table)).table
        if not 0 <= number < len(at.game.moves):
            raise RefusedError(404, "There is no such move.")
        before, move = await hall.roster.on_a_thread(lambda: at.before_move(number))
        return _json(
            await hall.roster.judging(before, lambda: game_views.past_move(before, move), move.to_win)
        )

    @api.get("/tables/{table}/reviews/{seat}")
    async def review(request: Request, table: str, seat: int) -> Response:
        room = (await hall.open(table)).room
        browser = browser_of(request)
        room.require_seat(seat)
        if not room.table.game.over:
            raise RefusedError(409, "The review comes when the game is over.")
        if room.table.saved.scores_only:
            raise RefusedError(409, phrases.NOT_JUDGED)
        mine = room.owners[seat] == browser
        form = browser_views.form(room, seat, await hall.store.listed(browser)) if mine else None
        judged = await hall.roster.judging(room.table, lambda: game_views.review(room.table, seat))
        return _json(judged | {"form": form})

    @api.get("/tables/{table}/game.json")
    async def download(table: str) -> Response:
        room = (await hall.open(table)).room
        name = f'attachment; filename="yahtzee-{room.table.saved.started:%Y-%m-%d-%H%M%S}.json"'
        return Response(room.table.saved.as_bytes(), 200, {"Content-Disposition": name}, "application/json")

    @api.get("/tables/{table}/qr.svg")
    async def qr_code(request: Request, table: str) -> Response:
        url = link(await hall.open(table), request)
        picture = io.BytesIO()
        await hall.roster.on_a_thread(
            lambda: segno.make_qr(url).save(picture, "svg", light="#fff", omitsize=True)
        )
        return Response(picture.getvalue(), media_type="image/svg+xml")

    @api.websocket("/tables/{table}/live")
    async def follow(socket: WebSocket, table: str) -> None:
        """Send the view whenever it changes. Moves go by POST, so a message from the page ends this."""

        async def tell(live: Live, viewer: Viewer) -> None:
            while not live.deleted:
                viewer.behind.clear()
                quiet = min(HEARTBEAT_SECONDS, live.presence.next_change())
                heartbeat = asyncio.get_running_loop().call_later(quiet, viewer.behind.set)
                await socket.send_text(to_json(view(live, socket)).decode())
                await asyncio.sleep(VIEW_GAP_SECONDS)
                await viewer.behind.wait()
                heartbeat.cancel()
            raise RefusedError(404, GONE)

        await socket.accept()
        with suppress(WebSocketDisconnect):
            try:
                live = await hall.open(table)
                browser = browser_of(socket)
                if live.room.kind == "online" and browser in live.room.members:
                    await hall.store.relist(browser, table)  # they may have removed it, and come back
                with hall.viewing(live, browser, address_of(socket)) as viewer:
                    await _until_either(tell(live, viewer), socket.receive())
            except RefusedError as refusal:
                await socket.close(REFUSED + refusal.status, str(refusal))

    return api


def _json(view: View) -> Response:
    return Response(to_json(view), media_type="application/json")


def _known(request: Request) -> str:
    if not (browser := browser_of(request)):
        raise RefusedError(403, "This browser has no token. Allow cookies for this site, and reload.")
    return browser


async def _until_either(*work: Coroutine[object, None, object]) -> None:
    done, waiting = await asyncio.wait(map(asyncio.create_task, work), return_when=asyncio.FIRST_COMPLETED)
    for task in waiting:
        task.cancel()
    await asyncio.gather(*done)
