"""Playing for a target score: agents, evaluation and the commands."""

import json

import gymnasium
import pytest

from tests.support import DATA, card_with_open
from yahtzee_agents import Recorder, compare, evaluate, load
from yahtzee_env import solve

MINI = ["--rules", "mini"]
SAMPLE = DATA / "target-format-1.safetensors"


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


def test_weights_of_format_1_reach_their_target_as_they_did():
    assert evaluate(SAMPLE, 200)["chance"] == pytest.approx(0.2886, abs=2e-4)
