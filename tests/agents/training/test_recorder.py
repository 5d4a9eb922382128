"""Runs of any learner, and comparing what they stored."""

import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from scipy import stats

from tests.support import DATA, curves, python
from yahtzee_agents import Recorder, compare, duel, evaluate, load
from yahtzee_agents.training.curves import CurveWriter


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def last(position):
    return position.legal_actions()[-1]


def recorded(folder, agent, seed=0, games=200, rules="mini"):
    with Recorder(folder, rules, seed) as run:
        run.validate("random", steps=0, games=20)
        run.validate(agent, steps=1000 + seed, games=20)
        return run.finish(agent, games)


def test_a_run_has_our_curves_on_validation_dice_and_a_result_on_evaluation_dice():
    with Recorder("run", rules="mini", seed=3, config={"rate": np.float32(0.5), "net": last}) as run:
        validation = run.validate("greedy", steps=np.int64(500), games=50)
        run.log({"train/loss": 0.25}, steps=600)
        assert curves(Path("run"))["train/loss"] == [(600, 0.25)]  # before it is closed
        result = run.finish("greedy", games=50)
    assert result == evaluate("greedy", 50, 3, "mini", per_game=True)
    assert validation["expected_score"] != result["expected_score"]
    assert curves(Path("run"))["validation/expected_score"] == [
        (500, pytest.approx(validation["expected_score"]))
    ]
    stored = json.loads(Path("run/run.json").read_text())
    assert stored["result"] == result
    assert stored["config"]["rate"] == 0.5


def test_misuse_is_refused_and_loses_nothing():
    with Recorder("run", "mini") as run:
        with pytest.raises(ValueError, match="has not called finish"):
            compare(["run"])
        with pytest.raises(ValueError, match="steps must be"):
            run.validate("greedy", steps=-1)
        with pytest.raises(ValueError, match="loaded for official"):
            run.validate(load("greedy"), steps=1)
        result = run.finish("greedy", 20)
        with pytest.raises(ValueError, match="has its result already"):
            run.finish("random", 20)
    with pytest.raises(ValueError, match="closed"):
        run.validate("greedy", steps=1)
    with pytest.raises(ValueError, match="Try the folder run-2"):
        Recorder("run")
    with pytest.raises(ValueError, match="compare reads it"):
        evaluate("run")
    assert compare(["run"])["agents"][0]["expected_score"] == result["expected_score"]


@pytest.mark.slow
def test_the_recorder_needs_no_torch():
    code = (
        "import sys; sys.modules['torch'] = None\n"
        "from yahtzee_agents import Recorder, compare\n"
        "with Recorder('run', 'mini') as run: run.validate('greedy', 5, 9); run.finish('greedy', 9)\n"
        "compare(['run'], plot='curves.svg')"
    )
    python("-c", code)
    assert "Points given up" in Path("curves.svg").read_text()


def test_a_stored_result_compares_just_as_its_agent_would_live():
    recorded("run", last)
    evaluate(last, 200, rules="mini", log="moves.jsonl")
    live = compare({"mine": last, "greedy": "greedy"}, 200, rules="mini")
    for source in ("run", Path("moves.jsonl")):
        stored = compare({"mine": source, "greedy": "greedy"}, 200)
        assert stored["rules"] == "mini"
        assert stored["differences"] == live["differences"]
        assert stored["differences"][0]["paired"]
        assert stored["agents"][0]["members"][0]["stored"]
        assert stored["warnings"] == live["warnings"]


def test_results_on_other_dice_get_an_unpaired_error_and_say_so():
    first, second = (recorded(f"run-{seed}", last, seed) for seed in (0, 1))
    result = compare(["run-0", "run-1"])
    (difference,) = result["differences"]
    expected = stats.ttest_ind(first["regrets"], second["regrets"], equal_var=False).confidence_interval()
    test = stats.ttest_ind(first["regrets"], second["regrets"], equal_var=False)
    assert difference["difference"] / difference["error"] == pytest.approx(test.statistic)
    assert difference["interval"][0] <= expected.low
    assert difference["interval"][1] >= expected.high
    assert np.diff(difference["interval"]) < 1.2 * np.diff(expected)
    assert not difference["paired"]
    assert (
        "Not paired, as their dice are not those of seed 0: run-1 (200 games, seed 1)." in result["warnings"]
    )


def test_a_shorter_result_is_paired_on_the_games_that_it_shares():
    """One agent's means over 100 and 400 games differ with a variance of (1/100 - 1/400) of a game's."""
    recorded("short", last, games=100)
    regrets = recorded("long", last, games=400)["regrets"]
    result = compare(["long", "short"])
    assert result["differences"][0]["error"] == pytest.approx(np.std(regrets) * 0.0075**0.5, rel=0.15)
    assert "Paired only on the games" in result["warnings"][-1]


def test_the_command_ranks_and_plots_recorded_groups_beside_live_agents(yahtzee):
    for seed in range(3):
        recorded(f"mine-{seed}", last, seed)
    code, out, err = yahtzee(
        "compare", "mine=mine-*", "greedy", "--games", 200, "--plot", "curves.svg", "--json"
    )
    assert code == 0, err
    assert json.loads(out) == compare(["mine=mine-*", "greedy"], 200)
    assert json.loads(out)["agents"][0]["interval_covers"] == "seeds"
    assert "mine (3 runs, 95% interval)" in Path("curves.svg").read_text()
    assert "Read as stored, and not played again: mine." in yahtzee("compare", "mine=mine-*")[1]
    assert "on the same dice" not in yahtzee("compare", "mine=mine-*")[1]


def test_duel_returns_what_its_command_prints(yahtzee):
    out = yahtzee("duel", "greedy", "random", "--games", 20, "--seed", 4, "--rules", "mini", "--json")[1]
    assert json.loads(out) == duel("greedy", "random", games=20, seed=4, rules="mini")
    assert duel(last, load("greedy", "mini"), 20)["agents"] == ["last", "greedy"]


def test_objects_of_one_name_stay_apart():
    agents = [lambda position, index=index: position.legal_actions()[index] for index in (-1, 0)]
    result = compare(agents, 20, rules="mini")
    assert [entry["name"] for entry in result["agents"]] == ["<lambda>", "<lambda> 2"]


def test_a_log_that_stops_in_a_game_gives_its_finished_ones_and_is_left_alone():
    evaluate(last, 5, rules="mini", log="moves.jsonl")
    Path("moves.jsonl").write_bytes(cut := Path("moves.jsonl").read_bytes()[:-30])
    (entry,) = compare(["moves.jsonl"])["agents"]
    assert entry["expected_score"] == pytest.approx(evaluate(last, 4, rules="mini")["expected_score"])
    assert Path("moves.jsonl").read_bytes() == cut


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data.update(format=3), "newer version"),
        (lambda data: data["result"]["regrets"].pop(), "damaged"),
        (lambda data: data["result"].update(expected_score=99), "damaged"),
        (lambda data: data.pop("rules"), "damaged"),
        (lambda data: data["result"].update(rules="official"), "damaged"),
        (lambda data: data.update(seed=1), "damaged"),
        (lambda data: data.pop("checksum"), "damaged"),
    ],
)
def test_a_stored_result_that_cannot_be_trusted_is_refused(change, message):
    recorded("run", "greedy", games=20)
    change(data := json.loads(Path("run/run.json").read_text()))
    Path("run/run.json").write_text(json.dumps(data))
    with pytest.raises(ValueError, match=message):
        compare(["run"], rules="mini")


@pytest.mark.parametrize(
    "change",
    [
        lambda text: "[" * 100_000,
        lambda text: re.sub(
            r'"games":\s*20', '"games": 0', re.sub(r'"regrets":\s*\[.*?]', '"regrets": []', text)
        ),
        lambda text: text.replace('"mode"', '"mood"'),
        lambda text: text.replace('"regrets"', '"regretz"'),
        lambda text: "[1]",
    ],
)
def test_a_damaged_recording_of_format_1_gets_one_line(change):
    Path("run").mkdir()
    Path("run/run.json").write_text(change((DATA / "recording-format-1" / "run.json").read_text()))
    with pytest.raises(ValueError, match="is damaged"):
        compare(["run"])


def test_a_stored_result_is_refused_under_other_rules():
    recorded("run", "greedy", games=20)
    with pytest.raises(ValueError, match="cannot be compared under official"):
        compare(["run"], rules="official")


def test_the_steps_of_each_validation_are_stored_at_once():
    with Recorder("run", "mini") as run:
        run.validate("greedy", steps=700, games=2)
        assert json.loads(Path("run/run.json").read_text())["steps"] == 700


@pytest.mark.slow
def test_the_callback_refuses_a_model_that_it_cannot_score_before_any_training():
    from stable_baselines3 import PPO

    from yahtzee_agents.ppo import RecorderCallback

    env = gymnasium.wrappers.FrameStackObservation(gymnasium.make("Yahtzee-v0"), 2)
    model = PPO("MlpPolicy", env, n_steps=8, batch_size=8)
    with pytest.raises(ValueError, match="observation"):
        model.learn(64, RecorderCallback("run", every=32))
    assert model.num_timesteps == 0
    assert not Path("run").exists()


def test_samples_of_format_1_open():
    result = compare([DATA / "recording-format-1", DATA / "log-format-1.jsonl"])
    scores = [entry["members"][0]["mean_score"] for entry in result["agents"]]
    assert scores == [evaluate("greedy", 20, rules="mini")["mean_score"], 38.5]


def test_a_resumed_run_s_curve_replaces_the_old_one_even_if_the_clock_has_gone_back():
    for first_step, value in [(1, 1.0), (2, 2.0)]:
        writer = CurveWriter(Path("run/tensorboard"), {}, first_step)
        for step in range(first_step, 4):
            writer.write({"curve": value}, step)
        writer.close()
        if first_step == 1:
            (file,) = Path("run/tensorboard").iterdir()
            file.rename(file.with_name("events.out.tfevents.9000000000.future"))
    assert curves(Path("run"))["curve"] == [(1, 1.0), (2, 2.0), (3, 2.0)]


@pytest.mark.slow
@pytest.mark.parametrize("algorithm", ["MaskablePPO", "DQN"])
def test_the_callback_records_any_stable_baselines3_model_without_changing_what_it_learns(algorithm):
    from sb3_contrib import MaskablePPO
    from stable_baselines3 import DQN

    from yahtzee_agents.ppo import RecorderCallback, make_vec_env

    def learned(callback):
        env = make_vec_env(4, rules="mini")
        if algorithm == "DQN":
            return DQN("MlpPolicy", env, buffer_size=500, learning_starts=16, seed=7).learn(256, callback)
        return MaskablePPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=7).learn(256, callback)

    callback = RecorderCallback("run", every=128, validation_games=20, evaluation_games=30)
    learned(callback)
    assert [step for step, _ in curves(Path("run"))["validation/expected_score"]] == [128, 256]
    assert callback.result == evaluate(learned(None), 30, seed=7, rules="mini", per_game=True)
    assert compare(["run"])["agents"][0]["expected_score"] == callback.result["expected_score"]
