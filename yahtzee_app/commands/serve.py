"""`yahtzee serve`."""

import os
import sys
from typing import Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.agent_arguments import running_agents
from yahtzee_app.cli.console import print_json, say_stopped, spinner

EXAMPLE = "yahtzee serve runs/first --host 0.0.0.0"


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT",
            help="Your own agents, to list beside the built-in ones: a run folder, a weights file, "
            "a .zip or file.py:name.",
        ),
    ] = None,
    host: Annotated[
        str,
        typer.Option(
            metavar="ADDRESS",
            help="The address to listen on. 0.0.0.0 lets in phones and others on your network.",
        ),
    ] = "127.0.0.1",
    port: Annotated[
        int,
        typer.Option(metavar="N", min=0, max=65535, help="The port to listen on. 0 takes any that is free."),
    ] = 8000,
    public_url: Annotated[
        str | None,
        typer.Option(metavar="URL", help="The address of a proxy or tunnel in front of the server."),
    ] = None,
    data: options.DataOption = None,
    rules: Annotated[
        str | None,
        typer.Option(
            "--rules",
            metavar="RULES",
            help=f"{options.RULES_HELP} Your agents play these, and the page lists them first.",
            show_default="those that your agents learned, or else official",
        ),
    ] = None,
    target: Annotated[
        int | None,
        typer.Option(
            metavar="N",
            help="A score that a lone player or agent may aim at, under those rules.",
            show_default="your agents' own, or 300",
        ),
    ] = None,
    delay: options.PaceOption = options.PACE,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Play or watch in a browser or on a phone, alone or online. Ctrl-C stops it, and loses nothing."""
    # Before NumPy loads. A move is too small to share out, and idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from yahtzee_env.support.extras import require_extra

    require_extra("web")
    from yahtzee_agents.tabletop.files import data_folder
    from yahtzee_app.web.agents.roster import Roster
    from yahtzee_app.web.hall import Hall
    from yahtzee_app.web.http import server
    from yahtzee_app.web.http.site import Site, listening, public_address
    from yahtzee_app.web.storage.database import Database
    from yahtzee_app.web.storage.store import Store

    public = None if public_url is None else public_address(public_url)
    with listening(host, port) as listener, Database(data_folder(data)) as database:
        site = Site.of(host, listener, public)
        with running_agents(), spinner():
            roster = Roster(agents or [], rules, trust, target)
        if as_json:
            print_json({"rules": str(roster.rules), "url": site.urls[0], "database": str(database.path)})
        else:
            server.announce(site, database.path)
        sys.stdout.flush()
        with running_agents(), roster:
            server.run(Hall(Store(database), roster, delay), site, listener)
    say_stopped("Stopped. Every game is saved.")
