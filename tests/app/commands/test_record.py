import json
import shutil

import minari
import numpy as np
import pytest

from tests.support import DATA
from yahtzee_agents import datasets
from yahtzee_env import solve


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
    assert (len(dataset), dataset.total_steps) == (5, result["steps"])
    assert np.mean([episode.rewards.sum() for episode in dataset]) == result["mean_score"]
    assert len({episode.actions.tobytes() for episode in dataset}) == 5
    assert ("action_values" in dataset[0].infos) == ("--values" in flags)
    assert_replays(dataset)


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
    assert sorted(path.name for path in root.glob("*/*")) == ["greedy-v0", "greedy-v1"]
