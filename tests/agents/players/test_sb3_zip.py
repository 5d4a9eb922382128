"""Stable-Baselines3 models, from a `.zip` and in memory."""

import base64
import json
import pickle
import zipfile

import cloudpickle
import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO, RecurrentPPO
from scipy import stats
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.policies import ActorCriticPolicy
from stable_baselines3.common.vec_env import VecNormalize
from torch import nn

from yahtzee_agents import evaluate, load
from yahtzee_agents.ppo import YahtzeePolicy, make_vec_env

pytestmark = pytest.mark.slow

SMALL = {DQN: {"buffer_size": 100}, A2C: {}}


def model_of(algorithm, policy="MlpPolicy", env=None, **policy_kwargs):
    """Its weights are random and large, so that its moves vary and depend on every layer."""
    small = SMALL.get(algorithm, {"n_steps": 4, "batch_size": 8, "n_epochs": 1})
    model = algorithm(policy, env or make_vec_env(2), policy_kwargs=policy_kwargs, seed=0, **small).learn(8)
    for parameter in model.policy.parameters():
        nn.init.normal_(parameter, std=0.3)
    return model


def saved(model, tmp_path):
    model.save(tmp_path / "model.zip")
    return tmp_path / "model.zip"


def mid_game(**arguments):
    env, agent = gymnasium.make_vec("Yahtzee-v0", 500, **arguments), load("random", seed=0)
    env.reset(seed=0)
    for _ in range(7):
        vectors = np.array([position.observation() for position in env.positions])
        observations, *_ = env.step(agent.predict(vectors)[0])
    return np.array([position.observation() for position in env.positions]), observations, env.action_masks()


@pytest.mark.parametrize(
    ("algorithm", "policy", "policy_kwargs"),
    [
        (MaskablePPO, "MlpPolicy", {}),
        (MaskablePPO, "MlpPolicy", {"activation_fn": nn.GELU, "net_arch": {"pi": [32, 8, 16], "vf": [4]}}),
        (MaskablePPO, "MultiInputPolicy", {"activation_fn": nn.ELU}),
        (MaskablePPO, YahtzeePolicy, {"gated": True, "table_width": 2, "net_arch": [16, 16]}),
        (PPO, "MlpPolicy", {"activation_fn": nn.ReLU, "net_arch": [24], "ortho_init": False}),
        (PPO, "MlpPolicy", {"net_arch": [], "share_features_extractor": False}),
        (PPO, "MultiInputPolicy", {"activation_fn": nn.PReLU, "optimizer_class": torch.optim.AdamW}),
        (A2C, "MlpPolicy", {}),
        (A2C, "MlpPolicy", {"activation_fn": nn.LeakyReLU, "net_arch": [100, 50]}),
        (DQN, "MlpPolicy", {}),
        (DQN, "MlpPolicy", {"activation_fn": nn.Tanh, "net_arch": [20, 30]}),
        (DQN, "MultiInputPolicy", {"activation_fn": nn.SiLU}),
    ],
)
def test_a_zip_is_rebuilt_without_unpickling_and_plays_the_model_s_moves(
    tmp_path, monkeypatch, algorithm, policy, policy_kwargs
):
    kind = "dict" if policy == "MultiInputPolicy" else "vector"
    model = model_of(algorithm, policy, make_vec_env(2, observation=kind), **policy_kwargs)
    vectors, observations, masks = mid_game(observation=kind)
    masked = {"action_masks": masks} if algorithm is MaskablePPO else {}
    expected = model.predict(observations, deterministic=True, **masked)[0]
    with monkeypatch.context() as patch:
        for module in (pickle, cloudpickle):
            patch.setattr(module, "loads", lambda *_: pytest.fail("unpickled"))
        agent = load(saved(model, tmp_path))
    assert len(set(expected)) > 1
    assert agent.predict(vectors)[0].tolist() == expected.tolist()
    result = evaluate(agent, 20)
    assert result == evaluate(model, 20)
    assert result["mode"] == f"most likely, {'un' * (not masked)}masked"
    assert (result["illegal_moves"] == 0) == bool(masked)


@pytest.mark.parametrize("algorithm", [PPO, DQN])
def test_a_mask_changes_only_the_illegal_moves_of_an_unmasked_model(tmp_path, algorithm):
    agent, (vectors, *_) = load(saved(model_of(algorithm), tmp_path)), mid_game()
    legal = mid_game(distinct_holds=False)[2]
    own, masked = agent.predict(vectors)[0], agent.in_mode(mask=True).predict(vectors)[0]
    assert (own == masked).tolist() == legal[np.arange(500), own].tolist() != [True] * 500
    result = evaluate(agent, 20, mask=True)
    assert result["mode"] == "most likely, masked"
    assert result["illegal_moves"] == 0


@pytest.mark.parametrize(
    ("algorithm", "policy"), [(PPO, "MlpPolicy"), (MaskablePPO, "MlpPolicy"), (MaskablePPO, YahtzeePolicy)]
)
def test_sampling_follows_the_model_s_probabilities(tmp_path, algorithm, policy):
    model = algorithm(policy, make_vec_env(2), seed=0)
    nn.init.normal_(model.policy.action_net.bias)
    vectors, _, masks = mid_game()
    masked = {"action_masks": masks[:1]} if algorithm is MaskablePPO else {}
    with torch.no_grad():
        odds = model.policy.get_distribution(torch.tensor(vectors[:1]), **masked)
        odds = np.array([odds.log_prob(torch.tensor([action])).exp().item() for action in range(45)])
    agent = load(saved(model, tmp_path), seed=0)
    counts = np.bincount(
        agent.predict(np.tile(vectors[0], (20_000, 1)), deterministic=False)[0], minlength=45
    )
    assert not counts[odds == 0].any()
    assert stats.chisquare(counts[odds > 0], odds[odds > 0] / odds.sum() * 20_000).pvalue > 1e-3
    assert evaluate(agent, 20, sample=True) == evaluate(model, 20, sample=True) != evaluate(model, 20)


class OwnPolicy(ActorCriticPolicy):
    def _predict(self, observation, deterministic=False):
        return torch.full((len(observation),), 44)


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda: model_of(PPO, activation_fn=lambda: nn.LeakyReLU(0.5)), "activation_fn"),
        (lambda: model_of(DQN, activation_fn=type("ReLU", (nn.Tanh,), {})), "activation_fn"),
        (
            lambda: model_of(A2C, type("ActorCriticPolicy", (OwnPolicy,), {"__module__": "__main__"})),
            "its policy",
        ),
    ],
)
def test_what_cannot_be_rebuilt_exactly_needs_trust(yahtzee, tmp_path, make, reason):
    path = saved(model := make(), tmp_path)
    code, _, err = yahtzee("evaluate", path)
    assert code == 2
    assert "--trust" in err
    assert reason in err
    trusted = json.loads(yahtzee("evaluate", path, "--trust", "--games", 20, "--json")[1])
    assert trusted == {"agent": str(path), **evaluate(model, 20)}


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    data = json.loads(files["data"])
    change(data, files)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (files | {"data": json.dumps(data)}).items():
            archive.writestr(name, content)


class Touches:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return self.path.touch, ()


def test_code_in_a_zip_never_runs(tmp_path):
    path, marker = saved(model_of(PPO), tmp_path), tmp_path / "ran"
    expected, code = evaluate(path, 5), base64.b64encode(pickle.dumps(Touches(marker))).decode()
    rewrite(
        path,
        lambda data, _: [data[key].update({":serialized:": code}) for key in ("policy_class", "lr_schedule")],
    )
    assert evaluate(path, 5) == expected
    torch.save(Touches(marker), tmp_path / "weights")
    rewrite(path, lambda _, files: files.update({"policy.pth": (tmp_path / "weights").read_bytes()}))
    with pytest.raises(ValueError, match="more than tensors"):
        load(path)
    assert not marker.exists()


@pytest.mark.parametrize("kind", ["vector", "dict"])
def test_a_model_that_needs_its_vecnormalize_is_refused_without_it(tmp_path, kind):
    keys = {"norm_obs_keys": ["dice"]} if kind == "dict" else {}
    env = VecNormalize(make_vec_env(2, observation=kind), **keys)
    model = model_of(PPO, "MultiInputPolicy" if keys else "MlpPolicy", env)
    path = saved(model, tmp_path)
    for attempt in (lambda: load(path), lambda: load(path, trust=True), lambda: evaluate(PPO.load(path), 5)):
        with pytest.raises(ValueError, match="VecNormalize"):
            attempt()
    assert evaluate(PPO.load(path, env), 20) == evaluate(model, 20)


def test_a_model_whose_rewards_alone_were_normalised_needs_nothing(tmp_path):
    model = model_of(PPO, env=VecNormalize(make_vec_env(2), norm_obs=False))
    assert evaluate(saved(model, tmp_path), 20) == evaluate(model, 20)


def test_the_ending_may_be_left_off_as_in_saving(tmp_path):
    assert evaluate(saved(model_of(PPO), tmp_path), 5) == evaluate(tmp_path / "model", 5)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda path: path.write_bytes(path.read_bytes()[:-200]), "damaged"),
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: rewrite(path, lambda data, files: files.pop("policy.pth")), "damaged"),
        (lambda path: rewrite(path, lambda data, files: data.pop("policy_class")), "damaged"),
        (lambda path: rewrite(path, lambda data, files: files.update({"policy.pth": b"x"})), "damaged"),
        (
            lambda path: rewrite(path, lambda d, _: d.update(policy_kwargs={"net_arch": [10**9]})),
            "layers that differ",
        ),
        (
            lambda path: model_of(PPO, env=make_vec_env(2, rules="yatzy")).save(path),
            "learned yatzy.*rules='yatzy'",
        ),
        (lambda path: model_of(A2C, env="CartPole-v1").save(path), r"observation is \(4,\)"),
    ],
)
def test_a_damaged_or_foreign_zip_is_refused(tmp_path, damage, message):
    damage(path := saved(model_of(PPO), tmp_path))
    with pytest.raises(ValueError, match=message):
        load(path, "official")


def test_what_would_be_measured_wrongly_is_refused():
    diverged = model_of(PPO)
    diverged.policy.action_net.bias.data[0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        evaluate(diverged, 5)
    with pytest.raises(ValueError, match="remembers"):
        evaluate(model_of(RecurrentPPO, "MlpLstmPolicy", lstm_hidden_size=4), 5, exact=True)
    with pytest.raises(ValueError, match="Cannot sample DQN"):
        evaluate(model_of(DQN), 5, sample=True)
