"""`yahtzee serve`."""

import os
import sys
from typing import Annotated

import typer

from yahtzee_app import options
from yahtzee_app.agents import running_agents
from yahtzee_app.console import print_json, say, spinner

EXAMPLE = "yahtzee serve runs/first --host 0.0.0.0"


def command(
    agents: Annotated[
        list[str] | None,
        typer.Argument(metavar="AGENT...", help=f"Offered beside the built-in ones: {options.AGENT_HELP}"),
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets in phones and others on your network.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any that is free.")] = 8000,
    public_url: Annotated[
        str | None, typer.Option(metavar="URL", help="The address of a proxy or tunnel in front of it.")
    ] = None,
    data: options.DataOption = None,
    rules: Annotated[
        str,
        typer.Option(
            "--rules", metavar="RULES", help=f"For your agents, and first on offer: {options.RULES_HELP}"
        ),
    ] = "official",
    delay: options.PaceOption = options.PACE,
    trust: options.TrustOption = False,
    as_json: options.JsonOption = False,
) -> None:
    """Play or watch in a browser or on a phone, alone or online. Ctrl-C stops it, and loses nothing."""
    # Before NumPy loads. A move is too small to share out, and idle threads would spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from yahtzee_env.extras import require_extra

    require_extra("web")
    from yahtzee_agents.tabletop.files import data_folder
    from yahtzee_app.web import server
    from yahtzee_app.web.database import Database
    from yahtzee_app.web.hall import Hall
    from yahtzee_app.web.roster import Roster
    from yahtzee_app.web.site import Site, listening, public_address
    from yahtzee_app.web.store import Store

    public = None if public_url is None else public_address(public_url)
    with listening(host, port) as listener, Database(data_folder(data)) as database:
        site = Site.of(host, listener, public)
        with running_agents(), spinner():
            roster = Roster(agents or [], rules, trust)
        if as_json:
            print_json({"rules": str(roster.rules), "url": site.urls[0], "database": str(database.path)})
        else:
            server.announce(site, database.path)
        sys.stdout.flush()
        with running_agents(), roster:
            server.run(Hall(Store(database), roster, delay), site, listener)
    say("Stopped. Every game is saved.", stderr=True)
