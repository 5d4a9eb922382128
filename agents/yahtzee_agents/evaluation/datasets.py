"""An agent's games as a Minari dataset, for offline RL and imitation. It needs the `datasets` extra."""

import os
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import TypedDict

import gymnasium
import numpy as np
from filelock import FileLock
from numpy.typing import NDArray

from yahtzee_agents.evaluation.evaluate import evaluate
from yahtzee_agents.evaluation.rollouts import NO_MOVE, Played, play_slots
from yahtzee_env import __version__
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Purpose, branch, branches, seed_key
from yahtzee_env.errors import Argument, InputError, quoted, whole_number
from yahtzee_env.goals import POINTS
from yahtzee_env.solver import Solution
from yahtzee_env.solver.judges import judge_for
from yahtzee_env.support.extras import require_extra
from yahtzee_env.support.files import replace_patiently, sync, write_atomically
from yahtzee_env.support.processes import ProcessPool
from yahtzee_env.vector_env import YahtzeeVectorEnv

require_extra("datasets")

from minari.data_collector import EpisodeBuffer  # noqa: E402
from minari.dataset.minari_storage import MinariStorage  # noqa: E402
from minari.namespace import NAMESPACE_METADATA_FILENAME  # noqa: E402
from minari.storage.datasets_root_dir import get_dataset_path  # noqa: E402

Column = NDArray[np.generic]  # a row for each game

FORMAT = 1
CHUNK = 256
MAX_GAMES = 1_000_000
BYTES_A_GAME = 100_000  # an upper estimate, with values
SCRATCH = ".recording-"


class Recorded(TypedDict):
    dataset: str
    path: str
    rules: str
    seed: int
    games: int
    steps: int
    mode: str
    mean_score: float
    illegal_moves: int


def record(
    agent: BaseAgent,
    name: str | None,
    root: Path | None,
    games: int,
    seed: int,
    values: bool,
    progress: Callable[[float], None],
) -> Recorded:
    """Save an agent's games as the dataset `name`, in the folder of datasets `root`.

    With `values`, each step has the solver's value of every action, and its best action in the mask. The
    dataset appears whole or not at all. Its dice are the environment's, never evaluation's.
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    key = seed_key(seed, Purpose.DATASET)
    root = (root or get_dataset_path()).resolve()  # Minari fails on a relative path
    name = _checked(name, root) if name is not None else _unused(agent.name, root)
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(root)
    if (size := games * BYTES_A_GAME) > shutil.disk_usage(root).free:
        raise InputError(f"{games:,} games may take {size / 1e9:.1f} GB, more than is free in {root}.")
    judge = judge_for(agent.rules, POINTS)
    solution = judge.solution
    points = illegal_moves = 0
    # HDF5 crashes the process in which a write fails, so another process writes.
    with _scratch_folder(root) as folder, ProcessPool(_end_quietly_on_errors) as writer:
        started = writer.submit(os.getpid)  # it starts while the first games are played
        with _saving(root / name):
            storage = _storage(folder, name, agent, seed, solution)
        for first in range(0, games, CHUNK):
            seeds = (branches(key, first, min(first + CHUNK, games)) >> 1).tolist()  # HDF5 stores int64
            played = play_slots(agent, judge, np.array([branch(seed_key(s), 0) for s in seeds], np.uint64))
            episodes = list(_episodes(played, seeds, solution if values else None))
            with _saving(root / name):
                started.result()
                writer.submit(storage.update_episodes, episodes).result()
            points += played.scores.sum()
            illegal_moves += played.illegal.sum()
            progress((first + len(seeds)) / games)
        steps = storage.total_steps
        with _saving(root / name):
            _publish(folder, root, name)
    return {
        "dataset": name,
        "path": str(root / name),
        "rules": str(agent.rules),
        "seed": seed,
        "games": games,
        "steps": int(steps),
        "mode": agent.mode_name,
        "mean_score": float(points / games),
        "illegal_moves": int(illegal_moves),
    }


@contextmanager
def _scratch_folder(root: Path) -> Iterator[Path]:
    """A hidden path in `root` to build a dataset at. It is locked for the block, and removed after it."""
    with (
        tempfile.TemporaryDirectory(prefix=SCRATCH, dir=root, ignore_cleanup_errors=True) as scratch,
        FileLock(Path(scratch, "lock")),
    ):
        yield Path(scratch, "dataset")


def _remove_abandoned(root: Path) -> None:
    """Remove the scratch folders of recordings that were killed. The system has freed their locks."""
    for scratch in root.glob(f"{SCRATCH}*"):
        with suppress(OSError):
            with FileLock(scratch / "lock", timeout=0):  # it raises if the recording still runs
                pass
            shutil.rmtree(scratch)


def _end_quietly_on_errors() -> None:
    """Prepare the writer's process. h5py meets most failed writes in destructors, and would go on."""
    with Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    sys.unraisablehook = lambda unraisable: os._exit(1)


@contextmanager
def _saving(dataset: Path) -> Iterator[None]:
    """Turn a failure to write into one line. HDF5 fails with a `RuntimeError` or a crash, and no errno."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        number = getattr(error, "errno", None)
        why = os.strerror(number) if number else "HDF5 failed, as it does on a full disk"
        raise InputError(
            f"Cannot write {dataset}: {why}. Nothing was saved. Make room, or change ", Argument("out"), "."
        ) from None


def _publish(folder: Path, root: Path, name: str) -> None:
    """Move a finished dataset to its place, once all of it is on the disk."""
    for namespace in Path(name).parents[:-1]:  # Minari's own function for these takes no `root`
        if not (marker := root / namespace / NAMESPACE_METADATA_FILENAME).exists():
            write_atomically(marker, b"{}")
    for path in filter(Path.is_file, folder.rglob("*")):
        with path.open("r+b") as file:
            sync(file)
    replace_patiently(folder, root / name)


def _storage(folder: Path, name: str, agent: BaseAgent, seed: int, solution: Solution) -> MinariStorage:
    folder.mkdir(parents=True)
    spec = gymnasium.make("Yahtzee-v0", rules=str(agent.rules)).spec
    storage = MinariStorage.new(folder / "data", env_spec=spec)
    storage.update_metadata(
        {
            "dataset_id": name,
            "minari_version": version("minari"),
            "algorithm_name": agent.name,
            "description": f"Yahtzee-v0 under {agent.rules}, seed {seed}. Moves: {agent.mode_name}.",
            "ref_min_score": evaluate("random", rules=agent.rules)["mean_score"],  # as in D4RL
            "ref_max_score": solution.expected_score,
            "yahtzee_env": {"format": FORMAT, "version": __version__},
        }
    )
    return storage


def _episodes(played: Played, seeds: list[int], solution: Solution | None) -> Iterator[EpisodeBuffer]:
    """Replay the games in the environment itself, so that the observations and `info` are its own."""
    moves = [
        row[row != NO_MOVE].astype(np.int64)
        for row in played.actions_asked[:, :, ::-1].reshape(len(seeds), -1)
    ]
    longest = max(map(len, moves))
    env = YahtzeeVectorEnv(len(seeds), played.rules)

    def seen(observations: Column, info: dict[str, Column], rewards: Column) -> dict[str, Column]:
        frame = {key: value for key, value in info.items() if not key.startswith("_")}
        if solution:
            frame["action_values"] = solution.action_values(env.positions)
            frame["best_action"] = solution.best_action(env.positions)
        return {"observations": observations, "rewards": rewards} | frame

    frames = [seen(*env.reset(seed=seeds), np.zeros(len(seeds)))]
    for actions in np.array([np.pad(row, (0, longest - len(row))) for row in moves]).T:
        observations, rewards, _, _, info = env.step(actions)
        frames.append(seen(observations, info, rewards))
    columns = {key: np.stack([frame[key] for frame in frames], axis=1) for key in frames[0]}
    for game, (seed, actions) in enumerate(zip(seeds, moves, strict=True)):
        infos = {key: column[game, : len(actions) + 1] for key, column in columns.items()}
        yield EpisodeBuffer(
            seed=seed,
            observations=infos.pop("observations"),
            actions=actions,
            rewards=infos.pop("rewards")[1:],
            terminations=np.arange(len(actions)) == len(actions) - 1,
            truncations=np.zeros(len(actions), bool),
            infos=infos,
        )


def _checked(name: str, root: Path) -> str:
    if len(name) > 200 or not re.fullmatch(r"([-\w]{2,}/)*[-\w]+-v\d+", name, re.ASCII):
        raise InputError(f"Minari names a dataset like yahtzee/mine-v0, not {quoted(name)}.")
    if os.path.lexists(root / name):
        raise InputError(
            f"{root / name} exists, and is never overwritten. Raise the version in ", Argument("name"), "."
        )
    return name


def _unused(agent: str, root: Path) -> str:
    stem = re.sub(r"[^A-Za-z0-9_]+", "-", Path(agent).name).strip("-")[:80] or "agent"
    return next(name for n in range(10**9) if not (root / (name := f"yahtzee/{stem}-v{n}")).exists())
