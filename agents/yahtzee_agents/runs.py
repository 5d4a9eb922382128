"""The run folder. Training never writes into one that holds anything."""

from itertools import count
from pathlib import Path

from yahtzee_agents.config import Config
from yahtzee_agents.recipes import as_yaml
from yahtzee_env.errors import InputError

CONFIG, LOGS = "config.yaml", "tensorboard"


def unused(folder: Path) -> Path:
    """The folder itself if nothing is in it, or else the first such of `folder-2`, `folder-3` and so on."""
    folder = folder.resolve() if folder.name in ("", "..") else folder
    candidates = (folder if n == 1 else folder.parent / f"{folder.name}-{n}" for n in count(1))
    return next(path for path in candidates if _is_free(path))


def require_free(folder: Path) -> None:
    if not _is_free(folder):
        raise InputError(f"{folder} is in use, and training never overwrites. Try --out {unused(folder)}")


def claim(folder: Path, config: Config) -> None:
    """Make the folder and write the full config. Of two runs that race for it, one gets an error."""
    require_free(folder)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with (folder / CONFIG).open("x", encoding="utf-8") as file:
            file.write(as_yaml(config))
    except OSError as error:
        raise InputError(f"Cannot start a run in {folder}: {error.strerror}. Choose another --out.") from None


def _is_free(folder: Path) -> bool:
    return not folder.exists() or (folder.is_dir() and not any(folder.iterdir()))
