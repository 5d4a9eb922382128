"""Playing for a target score: the solver, the environment, evaluation, the commands and training."""

import json
import signal
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from tests.env.solver import brute_force
from tests.support import DATA, TINY, card_with_open, curves, plain, tensors
from yahtzee_agents import Recorder, compare, evaluate, load
from yahtzee_env import Card, Position, solve

MINI = ["--rules", "mini"]
SAMPLE = DATA / "target-format-1.safetensors"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rules", "target"),
    [
        ("mini", 60),
        ("upper,dice=2,upper_threshold=20", 57),
        ("official,rolls=2,boxes=fours+full_house+yahtzee,upper_threshold=12", 160),
        ("maxi-yatzy,rolls=2,boxes=sixes+tower", 35),
    ],
)
def test_the_solver_agrees_with_brute_force(rules, target):
    solution = solve(rules, target=target)
    card = Card.of(rules=rules)
    assert solution.chance == pytest.approx(brute_force.chance(card, target), rel=1e-6)
    dice = (4, 4, 4, 4, 4, 6)[: card.rules.dice]
    for total in (0, target - 13, target):
        expected = brute_force.move_chances(card, target - total, dice, 1)
        found = solution.action_chances(Position.of(card, dice, 1), total)
        assert dict(enumerate(found)) == pytest.approx(expected, rel=1e-6)


@pytest.mark.slow
def test_the_published_chances_on_a_whole_card():
    """The published figures for higher targets take longer, and `make bench` checks them."""
    assert solve("free-joker", target=150, cache=False).chance == pytest.approx(0.9979382, abs=1e-5)


@pytest.mark.parametrize(("target", "chance"), [(0, 1), (96, 0), (10**6, 0)])
def test_for_a_certain_or_impossible_target_it_plays_for_points(target, chance):
    result = evaluate("to-target", 200, rules="mini", target=target)
    assert result["chance"] == result["optimal_chance"] == pytest.approx(chance)
    assert result["expected_score"] == result["optimal_score"]


def test_evaluation_from_regret_matches_the_exact_chance_and_the_rate_of_reaching_it():
    best = evaluate("to-target", 20_000, rules="mini", target=60)
    assert best["chance"] == pytest.approx(solve("mini", target=60).chance)
    assert best["chance_error"] == 0
    assert best["reached_rate"] == pytest.approx(best["chance"], abs=0.013)  # four errors
    for_points = evaluate("optimal", 20_000, rules="mini", target=60)
    exact = evaluate("optimal", rules="mini", target=60, exact=True)
    assert exact["chance"] == pytest.approx(sum(exact["distribution"][60:]))
    assert for_points["chance"] == pytest.approx(exact["chance"], abs=4 * for_points["chance_error"])
    assert for_points["chance"] < best["chance"] - 8 * for_points["chance_error"]


def test_a_start_counts_the_points_on_its_card():
    card = card_with_open("sixes", rules="mini", full_house=25)
    result = evaluate("to-target", 10, rules="mini", target=26, start={"card": card, "rolls_left": 0})
    assert result["chance"] == pytest.approx(1 - (5 / 6) ** 5)


@pytest.mark.parametrize("observation", ["vector", "dict"])
def test_the_environment_is_solitaire_with_the_points_needed_and_one_reward(observation):
    check_env(gymnasium.make("YahtzeeTarget-v0", observation=observation).unwrapped, skip_render_check=True)
    arguments = {"rules": "mini", "observation": observation}
    solitaire = gymnasium.make("Yahtzee-v0", **arguments)
    single = gymnasium.make("YahtzeeTarget-v0", target=30, **arguments)
    batch = gymnasium.make_vec("YahtzeeTarget-v0", 1, target=30, **arguments)
    agent = load("greedy", "mini")
    outcomes = set()
    for seed in range(12):
        for env in (solitaire, single, batch):
            env.reset(seed=seed)
        over = False
        while not over:
            action = agent.predict(solitaire.position.observation())[0]
            usual, _, over, _, info = solitaire.step(action)
            seen, reward, *_ = single.step(action)
            rows, rewards, *_ = batch.step([action])
            needed = max(30 - info["score"], 0)
            if observation == "vector":
                assert seen.tolist() == rows[0].tolist() == pytest.approx([*usual, needed / 95])
            else:
                assert plain(seen) == plain(usual) | {"points_needed": [needed]}
                assert rows["points_needed"].tolist() == [[needed]]
            assert reward == rewards[0] == (over and not needed)
        outcomes.add(reward)
    assert outcomes == {0, 1}


def test_functions_and_models_see_the_points_needed():
    def counting(position, needed, card):
        assert needed == max(50 - card.total, 0)
        return position.legal_actions()[-1]

    class Model:
        observation_space = gymnasium.make("YahtzeeTarget-v0", rules="mini").observation_space

        def predict(self, observations):
            return load("to-target", "mini", target=50).predict(observations)

    assert evaluate(counting, 20, rules="mini", target=50)["target"] == 50
    assert evaluate(Model(), 200, rules="mini", target=50)["chance_error"] == 0
    with pytest.raises(ValueError, match="points that it still needs"):
        evaluate(counting, 5, rules="mini")
    for agent in (lambda position, needed: 0, Model(), "to-target"):
        with pytest.raises(ValueError, match=r"by its score so far.*Leave out exact=True"):
            evaluate(agent, 5, rules="mini", target=50, exact=True)


def test_an_agent_reads_its_need_from_the_observation_whatever_its_own_target():
    observations, _ = gymnasium.make_vec("YahtzeeTarget-v0", 200, rules="mini", target=70).reset(seed=0)
    moves = [load("to-target", "mini", target=own).predict(observations)[0].tolist() for own in (70, 20, 300)]
    assert moves[1] == moves[0]
    assert moves[2] == moves[0]
    assert moves[0] != load("optimal", "mini").predict(observations)[0].tolist()


def test_a_log_is_judged_only_at_the_target_that_it_was_played_for(tmp_path):
    played = evaluate("to-target", 20, rules="mini", target=80, log=tmp_path / "log")
    assert compare([tmp_path / "log"], target=80)["agents"][0]["chance"] == pytest.approx(played["chance"])
    with pytest.raises(ValueError, match="played for a target of 80, not 30"):
        compare([tmp_path / "log"], target=30)


def test_the_commands_take_a_target(yahtzee):
    def result(*arguments):
        code, out, err = yahtzee(*arguments, *MINI, "--target", 60, "--json")
        assert code == 0, err
        assert yahtzee(*arguments, *MINI, "--target", 60)[0] == 0
        return json.loads(out)

    best = result("solve")["chance"]
    moves = result("advise", "--dice", "12346", "--card", "full_house=25", "--rolls-left", 0)["moves"]
    assert [move["chance"] for move in moves] == sorted((move["chance"] for move in moves), reverse=True)
    assert moves[0]["box"] == "sixes"  # only a large straight can make 60
    assert moves[1]["chance"] == 0
    assert result("evaluate", "greedy", "--games", 50)["optimal_chance"] == pytest.approx(best)
    (difference,) = result("compare", "greedy", "to-target", "--games", 500)["differences"]
    assert 0 < difference["interval"][0] < difference["difference"] < best
    assert result("watch", "--seed", 0)["chance_regrets"] == [0]
    assert result("watch", "random", "--seed", 0)["chance_regrets"][0] > 0


@pytest.mark.slow
def test_stored_results_compare_by_chance_only_if_they_have_it(tmp_path):
    for name, target in [("with", 60), ("without", None)]:
        with Recorder(tmp_path / name, "mini", target=target) as run:
            run.validate("greedy", 10, games=20)
            run.finish("greedy", 50)
    evaluate("greedy", 50, rules="mini", log=tmp_path / "log")
    result = compare(
        [tmp_path / "with", tmp_path / "log", "greedy"], 50, target=60, plot=tmp_path / "plot.svg"
    )
    assert [difference["difference"] for difference in result["differences"]] == pytest.approx([0, 0, 0])
    assert "Chance of 60 or more" in (tmp_path / "plot.svg").read_text()
    with pytest.raises(ValueError, match="not scored for a target of 60"):
        compare([tmp_path / "without"], target=60)


@pytest.mark.slow
def test_a_run_learns_to_beat_its_own_play_for_points(tmp_path):
    from yahtzee_agents.ppo import train

    small = {"n_envs": 256, "batch_size": 512, "threads": 1, "validations": 1, "evaluation_games": 4000}
    result = train(out=tmp_path, rules="mini", target=60, steps=120_000, **small)
    for_points = evaluate("optimal", rules="mini", target=60, exact=True)["chance"]
    assert result["chance"] - 4 * result["chance_error"] > for_points
    assert curves(tmp_path)["validation/chance"][0][1] == pytest.approx(result["chance"], abs=0.01)


@pytest.mark.slow
def test_a_run_resumes_exports_and_carries_its_target(yahtzee, tmp_path, monkeypatch):
    from yahtzee_agents.training.trainer import Trainer

    monkeypatch.chdir(tmp_path)
    flags = ["train", *TINY, *MINI, "--target", 60, "--set=checkpoint_seconds=0"]
    assert yahtzee(*flags, "--out", "whole")[0] == 0
    update = Trainer.update
    with monkeypatch.context() as patch:
        patch.setattr(
            Trainer, "update", lambda t: 1 / 0 if t.config.target and t.progress.steps else update(t)
        )
        with pytest.raises(ZeroDivisionError):
            yahtzee(*flags, "--out", "halves")
    assert yahtzee("train", "--resume", "halves")[0] == 0
    assert tensors(Path("halves/last.safetensors")) == tensors(Path("whole/last.safetensors"))
    assert yahtzee("export", "whole", "whole.zip")[0] == 0
    assert evaluate("whole.zip", 50) == evaluate("whole", 50)
    assert evaluate("whole", 5)["target"] == 60
    assert "learned a target of 60, and plays for 40" in evaluate("whole.zip", 5, target=40)["warnings"][0]
    observations, _ = gymnasium.make_vec("YahtzeeTarget-v0", 4, rules="mini", target=60).reset()
    assert np.array_equal(load("whole").predict(observations)[0], load("whole.zip").predict(observations)[0])


@pytest.mark.slow
def test_a_run_that_is_stopped_in_its_first_phase_goes_on_from_there(yahtzee, tmp_path, monkeypatch):
    from yahtzee_agents.training.trainer import Trainer

    monkeypatch.chdir(tmp_path)
    flags = ["train", *TINY, *MINI, "--target", 60, "--steps", 4096]
    assert yahtzee(*flags, "--out", "whole")[0] == 0
    update = Trainer.update
    begun_at = []
    with monkeypatch.context() as patch:
        patch.setattr(Trainer, "update", lambda t: signal.raise_signal(signal.SIGINT) or update(t))
        assert "Stopped and saved" in yahtzee(*flags, "--out", "halves")[2]
    monkeypatch.setattr(Trainer, "update", lambda t: begun_at.append(t.progress.steps) or update(t))
    assert yahtzee("train", "--resume", "halves")[0] == 0
    assert begun_at[0] == 2048
    assert tensors(Path("halves/last.safetensors")) == tensors(Path("whole/last.safetensors"))
    assert {path.parent for path in Path("halves").rglob("events.*")} == {Path("halves/tensorboard")}


@pytest.mark.slow
def test_a_run_shorter_than_the_smallest_automatic_batch_still_gets_its_first_phase(yahtzee, tmp_path):
    code, out, err = yahtzee("train", *TINY, *MINI, "--target", 60, "--steps", 128, "--out", tmp_path)
    assert code == 0, err
    assert "Trained for 128 steps" in out


def test_weights_of_format_1_reach_their_target_as_they_did():
    assert evaluate(SAMPLE, 200)["chance"] == pytest.approx(0.2886, abs=2e-4)


@pytest.mark.slow
def test_learned_factors_that_have_grown_huge_overflow_nothing():
    import torch

    from yahtzee_agents.network.weights import Weights
    from yahtzee_agents.training.export import as_sb3_model

    weights = Weights.load(SAMPLE)
    weights.tensors["race_action_net.bias"][-1] = 200  # the log of the logits' sharpness
    weights.tensors["race_curve_net.bias"][3:6] = 200  # the logs of the curves' slopes
    policy = as_sb3_model(weights).policy
    observations, _ = gymnasium.make_vec("YahtzeeTarget-v0", 4, rules="mini", target=60).reset(seed=0)
    values, log_probabilities, _ = policy.evaluate_actions(torch.tensor(observations), torch.zeros(4).long())
    (values + log_probabilities).sum().backward()
    assert all(
        parameter.grad.isfinite().all() for parameter in policy.parameters() if parameter.requires_grad
    )
