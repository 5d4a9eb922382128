"""An agent's games as a Minari dataset, for offline RL and imitation. It needs the `datasets` extra."""

import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypedDict

import gymnasium
import numpy as np

from yahtzee_agents.evaluation.dataset_files import EpisodeWriter, publish, remove_abandoned, scratch_folder
from yahtzee_agents.evaluation.rollouts import NO_MOVE, Played, play_slots
from yahtzee_env import __version__
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Purpose, branch, branches, seed_key
from yahtzee_env.errors import Argument, InputError, quoted, whole_number
from yahtzee_env.solver import Solution, solve
from yahtzee_env.support.extras import require_extra
from yahtzee_env.support.files import write_atomically
from yahtzee_env.vector_env import YahtzeeVectorEnv

require_extra("datasets")

from minari.data_collector import EpisodeBuffer  # noqa: E402
from minari.dataset.minari_storage import MinariStorage  # noqa: E402
from minari.namespace import NAMESPACE_METADATA_FILENAME  # noqa: E402
from minari.storage.datasets_root_dir import get_dataset_path  # noqa: E402

FORMAT = 1
CHUNK = 256
MAX_GAMES = 1_000_000
BYTES_A_GAME = 100_000  # an upper estimate, with values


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

    With `values`, each step has the solver's value of every action. The dataset appears whole or not at
    all. Its dice are the environment's, never evaluation's.
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    key = seed_key(seed, Purpose.DATASET)
    root = (root or get_dataset_path()).resolve()  # Minari fails on a relative path
    name = _checked(name, root) if name is not None else _unused(agent.name, root)
    (root / name).parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(root)
    if (size := games * BYTES_A_GAME) > shutil.disk_usage(root).free:
        raise InputError(f"{games:,} games may take {size / 1e9:.1f} GB, more than is free in {root}.")
    solution = solve(agent.rules)
    points = illegal_moves = 0
    with EpisodeWriter() as writer, scratch_folder(root) as folder:
        with _saving(root / name):
            storage = _storage(folder, name, agent, seed, solution)
        for first in range(0, games, CHUNK):
            seeds = (branches(key, first, min(first + CHUNK, games)) >> 1).tolist()  # HDF5 stores int64
            played = play_slots(agent, solution, np.array([branch(seed_key(s), 0) for s in seeds], np.uint64))
            episodes = list(_episodes(played, seeds, solution if values else None))
            with _saving(root / name):
                writer.write(storage, episodes)
            points += played.scores.sum()
            illegal_moves += played.illegal.sum()
            progress((first + len(seeds)) / games)
        steps = storage.total_steps
        with _saving(root / name):
            _create_namespaces(root, name)
            publish(folder, root / name)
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
def _saving(dataset: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"Cannot write {dataset}: {error.strerror}. Nothing was saved. Make room, or change ",
            Argument("out"),
            ".",
        ) from None


def _create_namespaces(root: Path, name: str) -> None:
    """Mark each folder in a dataset's name as a namespace. Minari's own function takes no `root`."""
    for namespace in Path(name).parents[:-1]:
        if not (marker := root / namespace / NAMESPACE_METADATA_FILENAME).exists():
            write_atomically(marker, b"{}")


def _storage(folder: Path, name: str, agent: BaseAgent, seed: int, solution: Solution) -> Any:
    folder.mkdir(parents=True)
    spec = gymnasium.make("Yahtzee-v0", rules=str(agent.rules)).spec
    storage = MinariStorage.new(folder / "data", env_spec=spec)
    storage.update_metadata(
        {
            "dataset_id": name,
            "minari_version": version("minari"),
            "algorithm_name": agent.name,
            "description": f"Yahtzee-v0 under {agent.rules}, seed {seed}. Moves: {agent.mode_name}.",
            "ref_min_score": 0.0,
            "ref_max_score": solution.expected_score,
            "yahtzee_env": {"format": FORMAT, "version": __version__},
        }
    )
    return storage


def _episodes(played: Played, seeds: list[int], solution: Solution | None) -> Iterator[Any]:
    """Replay the games in the environment itself, so that the observations and `info` are its own."""
    moves = [
        row[row != NO_MOVE].astype(np.int64)
        for row in played.actions_asked[:, :, ::-1].reshape(len(seeds), -1)
    ]
    longest = max(map(len, moves))
    env = YahtzeeVectorEnv(len(seeds), played.rules)

    def seen(observations: Any, info: dict[str, Any], rewards: Any) -> dict[str, Any]:
        values = {"action_values": solution.action_values(env.positions)} if solution else {}
        ours = {key: value for key, value in info.items() if not key.startswith("_")}
        return {"observations": observations, "rewards": rewards} | ours | values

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
