import shutil
from types import SimpleNamespace

import numpy as np
import pytest
import safetensors.numpy

from tests.support import DATA
from yahtzee_agents import evaluate, load
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.network.weights import Weights
from yahtzee_env import Card, Position

RUN = DATA / "run-format-1"


@pytest.mark.parametrize(("name", "score"), [("run-format-1", 225.88), ("mlp-format-1.safetensors", 52.55)])
def test_weights_of_format_1_play_as_they_did(name, score):
    assert evaluate(DATA / name, games=200)["expected_score"] == pytest.approx(score, abs=0.2)


def test_a_config_of_format_1_opens_whole():
    stored = Weights.load(RUN / "best.safetensors").header.config
    assert read_config(str(RUN / "config.yaml")).model_dump().items() >= stored.items()


def test_load_takes_a_function_or_a_model_itself():
    observation = Position.of(Card.of(rules="mini"), "12345").observation()
    assert load(lambda position: 33, "mini").predict(observation) == (33, None)
    assert load(SimpleNamespace(predict=lambda seen: 34), "mini").predict(observation) == (34, None)


def test_a_built_in_name_wins_over_a_path(tmp_path, monkeypatch):
    shutil.copytree(RUN, tmp_path / "optimal")
    monkeypatch.chdir(tmp_path)
    assert evaluate("optimal", 10)["expected_score"] > 254 > evaluate("./optimal", 10)["expected_score"]


def test_an_agent_plays_other_rules_with_the_same_card_but_no_other_card():
    assert evaluate(RUN, 10, rules="mohtzee,upper_threshold=50")["illegal_moves"] == 0
    with pytest.raises(ValueError, match=r"learned official, whose card differs.*rules='official'"):
        load(RUN, "yatzy")


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("optimall", "Did you mean 'optimal'"),
        ("", "Choose from: random, greedy, optimal"),
        ("x" * 5000, "Unknown agent"),
        (DATA / "run-format-2", "Did you mean .*run-format-1"),
        (DATA, "has no best.safetensors. Did you mean .*run-format-1"),
        (RUN / "config.yaml", "not a weights file"),
    ],
    ids=range(6),
)
def test_an_unknown_agent_is_refused_with_the_nearest_choice(name, message):
    with pytest.raises(ValueError, match=message):
        load(name)


def changed(drop=None, **tensors):
    def write(path):
        weights = Weights.load(path)
        kept = {name: tensor for name, tensor in weights.tensors.items() if name != drop}
        Weights(weights.header, kept | tensors).save(path)

    return write


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-10]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: safetensors.numpy.save_file({"x": np.zeros(1)}, path), "not a weights file"),
        (
            lambda path: path.write_bytes(path.read_bytes().replace(b'at\\":1', b'at\\":3', 1)),
            "newer version",
        ),
        (changed(drop="action_net.bias"), "damaged"),
        (changed(drop="mlp_extractor.policy_net.0.weight"), "damaged"),
        (changed(points_weight=np.full(13, np.nan, np.float32)), "damaged"),
    ],
)
def test_damaged_or_newer_weights_are_refused(tmp_path, damage, message):
    path = tmp_path / "weights.safetensors"
    shutil.copy(RUN / "best.safetensors", path)
    damage(path)
    with pytest.raises(ValueError, match=message):
        load(path)
