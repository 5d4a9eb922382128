"""A model is measured on what it learned under, or is refused; what cannot be seen gets a warning."""

import json
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import QRDQN, TRPO, MaskablePPO
from sb3_contrib.common.maskable import evaluation as masked_evaluation
from stable_baselines3 import PPO
from stable_baselines3.common import evaluation as plain_evaluation
from stable_baselines3.common.env_util import make_vec_env as stock_vec_env
from stable_baselines3.common.vec_env import DummyVecEnv, VecEnvWrapper, VecMonitor, VecNormalize

from tests.support import DATA, TINY
from yahtzee_agents import compare, duel, evaluate, load
from yahtzee_agents.ppo import YahtzeePolicy, make_vec_env

pytestmark = pytest.mark.slow

ODD_RULES = "mohtzee,full_house=100"


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


class Reordered(VecEnvWrapper):
    def reset(self):
        return self.venv.reset()[:, ::-1].copy()

    def step_wait(self):
        observations, *rest = self.venv.step_wait()
        return observations[:, ::-1].copy(), *rest


class Backwards(gymnasium.ActionWrapper):
    def action(self, action):
        return 44 - action


def trained(env, algorithm=MaskablePPO, policy="MlpPolicy", **keywords):
    """A model with large random weights, saved as model.zip."""
    model = algorithm(policy, env, n_steps=8, batch_size=8, seed=0, **keywords).learn(16)
    for parameter in model.policy.parameters():
        torch.nn.init.normal_(parameter, std=0.3)
    model.save("model.zip")
    return model


def warnings_for(agent, **keywords):
    return [text for text in evaluate(agent, 5, **keywords)["warnings"] if "1,000 games" not in text]


@pytest.mark.parametrize(
    "make",
    [
        lambda: make_vec_env(2),
        lambda: make_vec_env(2, observation="vector", distinct_holds=False),
        lambda: VecMonitor(VecNormalize(make_vec_env(2), norm_obs=False)),
        lambda: stock_vec_env("Yahtzee-v0", 2),
        lambda: gymnasium.wrappers.TransformReward(gymnasium.make("Yahtzee-v0"), lambda points: points / 50),
    ],
)
@pytest.mark.filterwarnings("ignore:The environment is already wrapped")
def test_an_ordinary_model_gets_no_warning_live_or_saved(make):
    model = trained(make())
    for agent in (model, "model.zip", MaskablePPO.load("model.zip")):
        assert warnings_for(agent) == []


def test_a_model_that_learned_on_changed_observations_is_refused():
    model = trained(Reordered(make_vec_env(2)))
    for agent in (model, "model.zip", MaskablePPO.load("model.zip")):
        with pytest.raises(ValueError, match=r"not those of official.*docs/your-agent\.md"):
            evaluate(agent, 5)
    for play in (duel, lambda *agents: compare(agents)):
        with pytest.raises(ValueError, match="not those of official"):
            play(model, "random")
    with pytest.raises(ValueError, match="not those of official"):
        gymnasium.make("YahtzeeVersus-v0", opponent=model)
    assert "does not show what it observed" in warnings_for(MaskablePPO.load("model.zip", make_vec_env(1)))[0]


def test_the_documented_way_scores_it_with_its_wrapper():
    model = trained(Reordered(make_vec_env(2)))

    class Wrapped:
        def predict(self, observations, action_masks):
            return model.predict(
                observations[..., ::-1].copy(), action_masks=action_masks, deterministic=True
            )

    assert warnings_for(Wrapped()) == []


def test_a_model_that_learned_through_an_action_wrapper_is_refused():
    model = trained(DummyVecEnv([lambda: Backwards(gymnasium.make("Yahtzee-v0"))]), PPO)
    with pytest.raises(ValueError, match="learned through Backwards"):
        evaluate(model, 5)


def test_a_wrapper_whose_effect_cannot_be_seen_gets_a_warning():
    class Mine(gymnasium.Wrapper):
        pass

    model = trained(DummyVecEnv([lambda: Mine(gymnasium.make("Yahtzee-v0"))]), PPO)
    assert "learned through Mine" in warnings_for(model)[0]


def test_a_model_that_is_parted_from_its_vec_normalize_is_never_scored_in_silence():
    model = trained(VecNormalize(make_vec_env(2)))
    assert warnings_for(model) == []
    assert "VecNormalize" in warnings_for(model.policy)[0]
    assert "VecNormalize" in warnings_for(MaskablePPO.load("model.zip", make_vec_env(1)))[0]
    with pytest.raises(ValueError, match="did not learn with"):
        evaluate(MaskablePPO.load("model.zip", VecNormalize(make_vec_env(1))), 5)


def test_an_agent_plays_the_rules_that_it_learned_unless_others_are_given(yahtzee):
    model = trained(make_vec_env(2, rules=ODD_RULES))
    assert yahtzee("train", *TINY, "--rules", ODD_RULES, "--out", "run")[0] == 0
    assert yahtzee("export", "run", "run.zip")[0] == 0
    for agent in (model, "model.zip", "run", "run.zip", MaskablePPO.load("run.zip", make_vec_env(1))):
        assert evaluate(agent, 2)["rules"] == ODD_RULES
        assert duel("greedy", agent, 2)["rules"] == ODD_RULES
        assert warnings_for(agent) == []
        assert f"learned {ODD_RULES}, and plays official" in warnings_for(agent, rules="official")[0]


@pytest.mark.parametrize("recipe", [["default"], ["baseline"], ["default", "--target", 60]], ids=str)
def test_an_export_plays_legally_and_as_well_when_it_is_given_no_mask(yahtzee, recipe):
    assert (
        yahtzee("train", *recipe, *TINY, "--rules", "mohtzee,boxes=ones+chance+yahtzee", "--out", "run")[0]
        == 0
    )
    assert yahtzee("export", "run", "run.zip")[0] == 0
    model = MaskablePPO.load("run.zip")

    def scores(evaluate_policy):
        target = {"target": 60} if 60 in recipe else {}
        env = make_vec_env(8, 0, rules="mohtzee,boxes=ones+chance+yahtzee", on_illegal="raise", **target)
        return evaluate_policy(model, env, 40, return_episode_rewards=True)

    assert scores(plain_evaluation.evaluate_policy) == scores(masked_evaluation.evaluate_policy)
    assert (
        evaluate("run.zip", 40, mask=False)["illegal_moves"]
        == evaluate("run", 40, mask=False)["illegal_moves"]
    )
    assert evaluate("run.zip", 40, mask=False)["illegal_moves"] > 0


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_with_no_rules_given_an_agent_of_another_card_plays_its_own(yahtzee, observation):
    rules = "yatzy,upper_bonus=35"
    policy = "MlpPolicy" if observation == "vector" else "MultiInputPolicy"
    model = trained(make_vec_env(2, rules=rules, observation=observation), policy=policy)
    assert yahtzee("train", *TINY, "--rules", rules, "--out", "run")[0] == 0
    assert evaluate(model, 2)["rules"] == rules
    for agent in ("model.zip", "run"):
        for command in (["evaluate", agent], ["compare", "greedy", agent], ["duel", "greedy", agent]):
            assert json.loads(yahtzee(*command, "--games", 2, "--json")[1])["rules"] == rules
        assert json.loads(yahtzee("watch", agent, "--json")[1])["rules"] == rules
        assert yahtzee("evaluate", agent, "--rules", "official")[0] == 2


def test_a_model_gets_the_mask_that_it_learned_with():
    model = trained(make_vec_env(2, distinct_holds=False))
    envs = gymnasium.make_vec("Yahtzee-v0", 200, distinct_holds=False)
    observations, _ = envs.reset(seed=0)
    own = model.predict(observations, deterministic=True, action_masks=envs.action_masks())[0]
    assert (
        own.tolist()
        != model.predict(observations, deterministic=True, action_masks=distinct(envs))[0].tolist()
    )
    for agent in (model, "model.zip"):
        assert load(agent).predict(observations)[0].tolist() == own.tolist()


def distinct(envs):
    return np.array([np.isin(np.arange(45), position.legal_actions()) for position in envs.positions])


def test_a_zip_from_before_the_label_says_that_its_rules_are_a_guess():
    assert "does not record its rules" in warnings_for(DATA / "exports-format-1" / "solitaire.zip")[0]


@pytest.mark.parametrize("algorithm", [QRDQN, TRPO])
def test_qr_dqn_and_trpo_load_without_trust_and_can_be_masked(algorithm):
    keywords = {"buffer_size": 99, "policy_kwargs": {"n_quantiles": 5}} if algorithm is QRDQN else {}
    if algorithm is TRPO:
        keywords = {"n_steps": 8, "batch_size": 16}
    model = algorithm("MlpPolicy", make_vec_env(2), seed=0, **keywords).learn(16)
    model.save("model.zip")
    assert evaluate("model.zip", 20) == evaluate(model, 20)
    assert evaluate("model.zip", 20)["illegal_moves"] > 0
    assert evaluate("model.zip", 20, mask=True)["illegal_moves"] == 0


@pytest.mark.parametrize("gated", [False, True])
def test_our_policy_takes_an_activation_and_keeps_it_in_a_zip(gated):
    model = trained(
        make_vec_env(2), policy=YahtzeePolicy, policy_kwargs={"activation_fn": torch.nn.ReLU, "gated": gated}
    )
    kinds = {type(module) for module in model.policy.modules()}
    assert torch.nn.ReLU in kinds
    assert torch.nn.SiLU not in kinds
    assert evaluate("model.zip", 20) == evaluate(model, 20)


def test_a_log_is_refused_for_a_model_that_was_saved_over_the_first():
    trained(make_vec_env(2))
    evaluate("model.zip", 2, log="moves.jsonl")
    assert (
        evaluate("model.zip", 2, log="moves.jsonl", resume=True)["logged_moves"]
        == len(Path("moves.jsonl").read_text().splitlines()) - 1
    )
    trained(make_vec_env(2), policy_kwargs={"net_arch": [8]})
    with pytest.raises(ValueError, match="other weights or code"):
        evaluate("model.zip", 2, log="moves.jsonl", resume=True)
