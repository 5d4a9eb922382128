"""`yahtzee site`."""

from pathlib import Path
from typing import Annotated

import typer

from yahtzee_app.cli import options
from yahtzee_app.cli.console import as_argument, print_json, print_warnings, say, spinner

EXAMPLE = "yahtzee site my-site runs/first --rules official"


def command(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="A new or empty folder, or one with an earlier site.")
    ],
    agents: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="AGENT",
            help="Your own agents, to list beside the built-in ones: a run folder or a weights file.",
        ),
    ] = None,
    rules: Annotated[
        list[str] | None,
        typer.Option(
            "--rules",
            metavar="RULES",
            help=f"{options.RULES_HELP} Give it once for each.",
            show_default="official, mohtzee, yatzy, and your agents' own",
        ),
    ] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Write the game as a static page, for any web host. It installs on a phone, and plays with no signal."""
    from yahtzee_app.web.offline.bundle import bundle
    from yahtzee_app.web.offline.contents import NO_COACH, Contents
    from yahtzee_app.web.offline.folder import require_room, write_site
    from yahtzee_app.web.offline.tables import has_coach
    from yahtzee_env.support.files import expanded

    folder = expanded(folder)
    require_room(folder)
    with spinner():
        contents = Contents(agents or [], rules or [])
        files = bundle(contents)
        write_site(folder, files)
    offered = {str(one): names for one, names in contents.agent_names.items()}
    warnings = [f"{one} has {NO_COACH}." for one in contents.rules if not has_coach(one)]
    size = sum(map(len, files.values()))
    print_warnings(warnings)
    if as_json:
        print_json({"folder": str(folder), "bytes": size, "agents": offered, "warnings": warnings})
        return
    say(f"Wrote a site of {size / 1e6:.1f} MB in {folder}", "bold")
    for name, listed in offered.items():
        say(f"{name}: {', '.join(listed)}")
    say(f"To try it: python -m http.server --bind 127.0.0.1 --directory {as_argument(folder)}", "dim")
