import json
import os
import shutil
import signal

import minari
import numpy as np
import pytest
from minari.namespace import create_namespace, get_namespace_metadata, list_local_namespaces

from tests.disks import files_up_to, no_space, posix
from tests.support import DATA, launched, wait_until
from yahtzee_agents.evaluation import datasets
from yahtzee_env import solve

pytestmark = pytest.mark.slow

MINI = ["record", "greedy", "--rules", "mini", "--games"]


@pytest.fixture(autouse=True)
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    return tmp_path / "datasets"


def assert_replays(dataset):
    env = dataset.recover_environment()
    for episode, about in zip(
        dataset, dataset.storage.get_episode_metadata(range(len(dataset))), strict=True
    ):
        observation, info = env.reset(seed=int(about["seed"]))
        for step in range(len(episode) + 1):
            assert episode.observations[step].tolist() == observation.tolist()
            for key, value in info.items():
                np.testing.assert_array_equal(episode.infos[key][step], value)
            if "action_values" in episode.infos:
                values = solve(env.unwrapped.rules).action_values(env.unwrapped.position)
                np.testing.assert_allclose(episode.infos["action_values"][step], values)
            if step < len(episode):
                observation, *outcome, info = env.step(episode.actions[step])
                assert outcome == [
                    episode.rewards[step],
                    episode.terminations[step],
                    episode.truncations[step],
                ]
        assert episode.terminations[-1]


@pytest.mark.parametrize(
    "flags", [["ppo", "--sample", "--values"], ["random", "--no-mask", "--rules", "yatzy"]]
)
def test_minari_loads_a_recording_and_its_episodes_replay(yahtzee, monkeypatch, flags):
    monkeypatch.setattr(datasets, "CHUNK", 3)
    result = json.loads(yahtzee("record", *flags, "--games", 5, "--json")[1])
    dataset = minari.load_dataset(f"yahtzee/{flags[0]}-v0")
    assert list(minari.list_local_datasets()) == [result["dataset"]]
    assert len(dataset) == 5
    assert dataset.total_steps == result["steps"]
    assert np.mean([episode.rewards.sum() for episode in dataset]) == result["mean_score"]
    assert len({episode.actions.tobytes() for episode in dataset}) == 5
    assert ("action_values" in dataset[0].infos) == ("--values" in flags)
    assert ("best_action" in dataset[0].infos) == ("--values" in flags)
    assert_replays(dataset)


def test_random_play_is_normalised_to_0_and_perfect_play_to_1(yahtzee):
    random = json.loads(yahtzee("record", "random", "--rules", "mini", "--games", 300, "--json")[1])
    dataset = minari.load_dataset(random["dataset"])
    returns = np.array([episode.rewards.sum() for episode in dataset])
    normalised = minari.get_normalized_score(dataset, returns)
    assert abs(normalised.mean()) < 3 * normalised.std() / np.sqrt(300) < 0.1
    assert minari.get_normalized_score(dataset, solve("mini").expected_score) == 1


def test_with_values_the_best_action_is_in_the_mask_and_as_good_as_any(yahtzee):
    yahtzee(*MINI, 100, "--values")
    infos = [episode.infos for episode in minari.load_dataset("yahtzee/greedy-v0")]
    best, values, mask = (
        np.concatenate([one[key][:-1] for one in infos])
        for key in ("best_action", "action_values", "action_mask")
    )
    rows = np.arange(len(best))
    assert mask[rows, best].all()
    np.testing.assert_allclose(values[rows, best], values.max(axis=1), atol=1e-6)


def test_a_dataset_of_format_1_replays(root):
    shutil.copytree(DATA / "dataset-format-1", root)
    assert_replays(minari.load_dataset("sample-v0"))


def test_nothing_is_overwritten_and_a_failure_leaves_nothing(yahtzee, root, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small = ["--rules", "mini", "--games", 1, "--out", "datasets"]
    for _ in range(2):
        assert yahtzee("record", "greedy", *small)[0] == 0
    assert "never overwritten" in yahtzee("record", "greedy", *small, "--name", "yahtzee/greedy-v0")[2]
    assert "like yahtzee/mine-v0" in yahtzee("record", "greedy", *small, "--name", "../up-v0")[2]
    assert "TypeError" in yahtzee("record", "builtins:len", *small)[2]
    assert sorted(path.name for path in root.glob("*/*")) == [
        "greedy-v0",
        "greedy-v1",
        "namespace_metadata.json",
    ]


def test_each_folder_in_a_name_is_a_namespace_and_keeps_its_description(yahtzee):
    create_namespace("ours", description="Kept.")
    yahtzee(*MINI, 1, "--name", "ours/dice/small/greedy-v0")
    assert [name.replace(os.sep, "/") for name in list_local_namespaces()] == [
        "ours",
        "ours/dice",
        "ours/dice/small",
    ]
    assert get_namespace_metadata("ours") == {"description": "Kept."}


@posix
@pytest.mark.parametrize("size", [100, 20_000, 1_000_000])
def test_a_disk_that_fills_gives_one_line_and_leaves_nothing(root, size):
    with launched(*MINI, 100, **files_up_to(size)) as process:
        _, error = process.communicate(timeout=200)
    assert error in [
        f"Error: Cannot write {root.resolve()}/yahtzee/greedy-v0: {why}. "
        "Nothing was saved. Make room, or change --out.\n"
        for why in ("File too large", "HDF5 failed, as it does on a full disk")
    ]
    assert process.returncode == 2
    assert list(root.rglob("*")) == [root / "yahtzee"]


def test_a_disk_that_says_it_is_full_only_at_the_end_leaves_no_dataset(yahtzee, root, monkeypatch):
    create_namespace("yahtzee")
    monkeypatch.setattr(os, "fsync", no_space)
    assert "greedy-v0: No space left on device. Nothing was saved." in yahtzee(*MINI, 1)[2]
    assert sorted(path.name for path in root.rglob("*")) == ["namespace_metadata.json", "yahtzee"]


def wait_for_episodes(root, process):
    wait_until(lambda: any(path.stat().st_size for path in root.glob(".recording-*/*/*/*.hdf5")), process)


@posix
@pytest.mark.parametrize(("name", "send"), [("SIGINT", "killpg"), ("SIGTERM", "kill"), ("SIGHUP", "killpg")])
def test_a_signal_leaves_nothing(root, name, send):
    number = getattr(signal, name)
    default = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731 (the tests may run under nohup)
    with launched(*MINI, 2000, start_new_session=True, preexec_fn=default) as process:
        wait_for_episodes(root, process)
        getattr(os, send)(process.pid, number)
        _, error = process.communicate(timeout=60)
    assert error == "Stopped. Nothing was saved.\n"
    assert process.returncode == 128 + number
    assert list(root.rglob("*")) == [root / "yahtzee"]


@posix
def test_the_next_recording_clears_a_killed_one_away_but_not_a_running_one(yahtzee, root):
    with launched(*MINI, 2000) as process:
        wait_for_episodes(root, process)
        process.send_signal(signal.SIGSTOP)
        assert yahtzee(*MINI, 1)[0] == 0
        assert len(list(root.glob(".recording-*/*/*/*.hdf5"))) == 1
    assert yahtzee(*MINI, 1)[0] == 0
    assert list(root.iterdir()) == [root / "yahtzee"]
