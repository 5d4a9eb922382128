"""Which commit of this package is running."""

import json
import subprocess
from functools import cache
from importlib.metadata import distribution
from pathlib import Path


@cache
def commit() -> str | None:
    """The checkout's commit, ending in `-dirty` if it has changes, or that of an install from a git URL."""
    root = Path(__file__).parents[3]
    if root / "agents" == Path(__file__).parents[2] and (root / ".git").exists():
        return _described(root)
    source = json.loads(distribution("yahtzee-env").read_text("direct_url.json") or "{}")
    found: str | None = source.get("vcs_info", {}).get("commit_id")
    return found


def _described(checkout: Path) -> str | None:
    command = ["git", "-C", str(checkout), "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True, timeout=10, check=True).stdout.strip()
    except (OSError, subprocess.SubprocessError):
        return None
