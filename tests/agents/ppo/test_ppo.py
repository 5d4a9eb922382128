"""The parts of the learner, one at a time."""

from functools import partial
from itertools import product

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.buffers import MaskableRolloutBuffer
from sb3_contrib.common.maskable.distributions import MaskableCategorical
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from scipy import stats
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.vec_env import VecNormalize
from torch.nn.utils import parameters_to_vector

from yahtzee_agents import evaluate
from yahtzee_agents.configuration.settings import Config
from yahtzee_agents.network.logit_layout import embedding_rows
from yahtzee_agents.players.learned_agent import LearnedAgent
from yahtzee_agents.plugins.hooks import object_hook
from yahtzee_agents.ppo import YahtzeePolicy, make_vec_env
from yahtzee_agents.ppo.buffer import shuffled
from yahtzee_agents.ppo.distribution import LeanDistribution
from yahtzee_agents.ppo.optimizer import Muon
from yahtzee_agents.ppo.schedules import falling, learning_rate, scheduled
from yahtzee_agents.training.tasks import task_for
from yahtzee_env import Rules
from yahtzee_env.dice import dice_tables, kept
from yahtzee_env.encoding.observation import encoder

SMALL = {"n_envs": 8, "n_steps": 16, "batch_size": 128, "actor_layers": [32, 32], "critic_layers": [32]}
MLP = {"policy": "mlp", "average_rolls": False}


def scrambled(**settings):
    """A learner whose weights are all far from their start, so that every term matters."""
    hooks = {"policy": object_hook("policy", "<object>:Own", MaskableActorCriticPolicy)}
    model = task_for(Config(**SMALL | settings, device="cpu"), hooks).make_learner()
    with torch.no_grad():
        for parameter in model.policy.parameters():
            parameter.add_(torch.randn_like(parameter) * 0.03)
    return model


def collected(**settings):
    model = scrambled(rules="mini", gamma=0.9, **settings)
    model.set_logger(Logger(None, []))
    model.train = lambda: setattr(model, "_curves", {"nothing": torch.zeros(())})
    model.update()
    del model.train
    return model, model.rollout_buffer


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings", [{}, {"gated": False, "table_width": 0}, MLP], ids=["yahtzee", "plain", "mlp"]
)
def test_the_numpy_copy_picks_the_moves_of_the_torch_policy(quick_preset, settings):
    model = scrambled(rules=quick_preset, **settings)
    copy, env = (
        LearnedAgent(task_for(model.config).weights_of(model), Rules(quick_preset)),
        make_vec_env(64, 0, rules=quick_preset),
    )
    env.set_options({"dice": "4" * Rules(quick_preset).dice})
    observations = env.reset()
    for _ in range(40):
        masks = env.action_masks()
        expected, _ = model.predict(observations, deterministic=True, action_masks=masks)
        assert copy.predict(observations)[0].tolist() == expected.tolist()
        observations = env.step(model.predict(observations, action_masks=masks)[0])[0]


@pytest.mark.parametrize("settings", [{"average_rolls": False}, MLP], ids=["yahtzee", "mlp"])
def test_without_the_odds_the_advantages_are_the_stock_ones(settings):
    model, ours = collected(**settings)
    stock = MaskableRolloutBuffer(
        16, model.observation_space, model.action_space, "cpu", ours.gae_lambda, 0.9, 8
    )
    dones = ours.tensors["dones"].numpy()
    stock.rewards = ours.rewards
    stock.episode_starts[1:] = dones[:-1]
    with torch.no_grad():
        seen = [*torch.tensor(ours.observations), model.games.observe()[0]]
        values = list(map(model.policy.predict_values, seen))
    stock.values = torch.stack(values[:-1]).squeeze(2).numpy()
    stock.compute_returns_and_advantage(values[-1], dones[-1])
    assert dones.any()
    np.testing.assert_allclose(ours.advantages, stock.advantages, atol=1e-5)
    np.testing.assert_allclose(ours.returns, stock.returns, atol=1e-5)


@pytest.mark.parametrize(
    ("settings", "set_by_a_callback"),
    [
        ({}, {}),
        ({"target": 30}, {}),
        (MLP | {"optimizer": "adam", "ent_coef": 0.05, "n_epochs": 2}, {}),
        (MLP | {"policy": "<object>:Own", "ent_coef": 0.05}, {}),
        ({}, {"normalize_advantage": False, "clip_range_vf": lambda remaining: 0.01}),
        ({}, {"target_kl": 1e-4}),
    ],
    ids=["yahtzee", "target", "mlp", "a user's", "clipped values", "target_kl"],
)
def test_one_update_is_that_of_the_stock_class(settings, set_by_a_callback, monkeypatch):
    """Both learn from one rollout, in the same order, with the same optimizer."""
    settings = settings | {"batch_size": 32, "warmup": 0, "clip_range": 0.05, "max_grad_norm": 0.5}
    (ours, rollout), (stock, _) = collected(**settings), collected(**settings)
    before = parameters_to_vector(ours.policy.parameters()).detach()
    stock.rollout_buffer = buffer = MaskableRolloutBuffer(
        16, stock.observation_space, stock.action_space, "cpu", n_envs=8
    )
    for name in ("observations", "action_masks", "actions", "log_probs", "values", "advantages", "returns"):
        getattr(buffer, name).flat = getattr(rollout, name).ravel()
    buffer.full = True
    stock.lr_schedule = lambda remaining: scheduled(stock.config, 0).learning_rate
    by_game = np.arange(128).reshape(8, 16).T.ravel()  # the stock buffer's place for each of our rows
    monkeypatch.setattr(np.random, "permutation", lambda count: by_game[shuffled(count, "cpu")])
    for model, train in ((ours, ours.train), (stock, partial(MaskablePPO.train, stock))):
        vars(model).update(set_by_a_callback)
        torch.manual_seed(1)
        train()
    after, expected = (parameters_to_vector(model.policy.parameters()).detach() for model in (ours, stock))
    assert (after - expected).norm() < 1e-3 * (expected - before).norm()
    for name in ("policy_gradient_loss", "value_loss", "clip_fraction", "explained_variance"):
        assert ours._curves[name] == pytest.approx(stock.logger.name_to_value[f"train/{name}"], abs=1e-4)
    assert ours._curves["clip_fraction"] > 0


def test_with_the_odds_the_next_value_is_its_mean_over_every_throw():
    model, buffer = collected(gae_lambda=0)
    coder, game = encoder(Rules("mini")), 0
    states = coder.decode(buffer.observations[:, game])
    for step in range(15):
        action = buffer.actions[step, game]
        keep = kept(dice_tables(5).rolls[states.roll[step]], action) if action < 32 else ()
        rolls = [
            dice_tables(5).roll_index[tuple(sorted(keep + new))]
            for new in product(range(1, 7), repeat=5 - len(keep))
        ]
        following = states.take(np.full(len(rolls), step + 1))._replace(roll=np.array(rolls))
        mean = model.policy.predict_values(torch.tensor(coder.encode(following))).mean().item()
        target = buffer.rewards[step, game] + 0.9 * mean * (not buffer.tensors["dones"][step, game])
        assert buffer.returns[step, game] == pytest.approx(target, abs=1e-5)


def test_the_temperature_adds_each_move_s_surprise_to_its_points():
    (_, plain), (model, warm) = (collected(temperature=t, final_temperature=t) for t in (0, 3))
    observations, masks = torch.tensor(warm.observations[0]), warm.action_masks[0]
    for game, odds in enumerate(model.policy.get_distribution(observations, masks).probs.detach().numpy()):
        surprise = -np.log(odds[int(warm.actions[0, game])]) - stats.entropy(odds)
        assert warm.rewards[0, game] - plain.rewards[0, game] == pytest.approx(3 * 0.02 * surprise, abs=1e-6)


def test_the_embedding_has_a_row_for_each_state_of_the_upper_race_and_one_for_when_it_is_over():
    def row(**card):
        vector, _ = gymnasium.make("Yahtzee-v0").reset(options={"card": card})
        return embedding_rows(encoder(Rules("official")).layout, vector[None])[0]

    assert row(ones=3, twos=4) == row(ones=1, twos=6, chance=20)
    assert len({row(), row(ones=0), row(ones=1), row(ones=2), row(twos=2), 0}) == 6
    assert row(fours=20, fives=25, sixes=18) == row(fours=0, fives=0, sixes=0) == 0


def test_the_lean_distribution_is_the_stock_one():
    torch.manual_seed(0)
    logits, masks = torch.randn(20, 45), (torch.rand(20, 45) < 0.3).numpy()
    ours, stock = (
        LeanDistribution(45).proba_distribution(logits),
        MaskableCategorical(logits=logits, masks=masks),
    )
    ours.apply_masking(masks)
    actions = ours.sample()
    torch.testing.assert_close(ours.log_prob(actions), stock.log_prob(actions))
    torch.testing.assert_close(ours.entropy(), stock.entropy())

    many = LeanDistribution(45).proba_distribution(logits[:1].expand(50_000, -1))
    many.apply_masking(np.tile(masks[0], (50_000, 1)))
    counts, odds = np.bincount(many.sample(), minlength=45), stock.probs[0].double().numpy()[masks[0]]
    assert not counts[~masks[0]].any()
    assert stats.chisquare(counts[masks[0]], 50_000 * odds / odds.sum()).pvalue > 1e-3


def test_muon_steps_as_torch_s_own_does_but_for_precision(monkeypatch):
    monkeypatch.setattr("yahtzee_agents.ppo.optimizer.ITERATIONS", 5)
    torch.manual_seed(0)
    ours, theirs = ([torch.ones(shape, requires_grad=True) for shape in [(24, 8), (8,)]] for _ in range(2))
    settings = {"lr": 0.1, "weight_decay": 0.1}
    optimizers = [
        Muon(ours[:1], ours[1:], **settings),
        torch.optim.Muon(theirs[:1], adjust_lr_fn="match_rms_adamw", **settings),
        torch.optim.AdamW(theirs[1:], **settings),
    ]
    for _ in range(3):
        for mine, other in zip(ours, theirs, strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    torch.testing.assert_close(ours, theirs, atol=3e-3, rtol=0)  # the steps themselves are some 0.05


def test_the_schedules():
    config = Config(learning_rate=1.0, warmup=0.2)
    assert [learning_rate(config, done) for done in (0.1, 0.2, 0.6, 1, 1.1)] == pytest.approx(
        [0.5, 1, 0.5, 0, 0]
    )
    assert [falling(0.4, 0.1, done) for done in (0, 0.5, 1, 1.1)] == pytest.approx([0.4, 0.2, 0.1, 0.1])
    assert [falling(first, 0, 0.5) for first in (0.4, 0)] == [0.2, 0]
    assert learning_rate(Config(learning_rate=1.0, warmup=0), 0) == 1


@pytest.mark.slow
def test_the_policy_learns_saves_and_loads_in_the_stock_class(tmp_path):
    env = make_vec_env(64, rules="mini")
    model = MaskablePPO(YahtzeePolicy, env, 3e-3, n_steps=8, batch_size=256, n_epochs=1, gamma=1, seed=0)
    model.learn(40_000).save(tmp_path / "model.zip")
    assert np.mean([episode["r"] for episode in model.ep_info_buffer]) > 25  # random has 5; the best, 42.6
    observations = env.reset()
    before, after = (
        m.predict(observations, deterministic=True)[0]
        for m in (model, MaskablePPO.load(tmp_path / "model.zip"))
    )
    assert before.tolist() == after.tolist()


def test_the_policy_refuses_dict_and_normalised_observations():
    with pytest.raises(ValueError, match="norm_obs=False"):
        MaskablePPO(YahtzeePolicy, VecNormalize(make_vec_env(2)), n_steps=32).learn(64)
    with pytest.raises(ValueError, match="vector observation"):
        MaskablePPO(YahtzeePolicy, gymnasium.make("Yahtzee-v0", observation="dict"))


@pytest.mark.parametrize(("policy", "observation"), [("MlpPolicy", "vector"), ("MultiInputPolicy", "dict")])
def test_stock_models_are_evaluated_with_the_mask_only_if_they_take_one(policy, observation):
    env = make_vec_env(1, rules="mini", observation=observation)
    masked, unmasked = (kind(policy, env, seed=0) for kind in (MaskablePPO, PPO))
    assert evaluate(masked, 50, rules="mini")["illegal_moves"] == 0
    assert evaluate(unmasked, 50, rules="mini")["illegal_moves"] > 0
    assert evaluate(masked, 50)["rules"] == "mini"
    with pytest.raises(ValueError, match="Use rules='mini'"):
        evaluate(masked, 50, rules="official")


def test_a_model_is_evaluated_through_its_vec_normalize():
    env = VecNormalize(make_vec_env(8, rules="mini"))
    model = MaskablePPO("MlpPolicy", env, n_steps=32, seed=0).learn(256)

    class ByHand:
        def __init__(self, prepare):
            self.prepare = prepare

        def predict(self, observations, **keywords):
            return model.predict(self.prepare(observations), **keywords)

    attached, normalised, raw = (
        evaluate(agent, 50, rules="mini") for agent in (model, ByHand(env.normalize_obs), ByHand(np.copy))
    )
    assert attached == normalised != raw
