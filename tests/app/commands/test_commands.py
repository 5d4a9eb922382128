import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from importlib.metadata import version

import pytest
from PIL import Image

from tests.support import DATA, ROOT, python
from yahtzee_agents import evaluate
from yahtzee_agents.configuration.yaml_files import shipped
from yahtzee_agents.players.loading import BUILT_IN, PRETRAINED
from yahtzee_app.cli.options import AGENT_HELP, RULES_HELP
from yahtzee_app.commands.train import CONFIG_HELP
from yahtzee_app.main import app
from yahtzee_app.web.views.catalog import OPPONENTS
from yahtzee_env.rules import PRESETS

RUN = DATA / "run-format-1"


def as_json(yahtzee, *arguments):
    code, out, _ = yahtzee(*arguments, "--json")
    result = json.loads(out)
    assert code == 0
    assert result.keys() >= {"rules", "seed", "games"}
    assert result["version"] == version("yahtzee-env")
    return result


@pytest.mark.parametrize("command", [command.name for command in app.registered_commands])
def test_help_has_an_example_and_its_options_show_no_python_types(yahtzee, command):
    code, out, _ = yahtzee(command, "--help")
    assert code == 0
    assert f"Example: yahtzee {command}" in out
    assert re.findall(r"<\w.*>", out.partition("Options:")[2]) == []
    assert "...]..." not in out


def test_the_main_help_lists_the_commands_and_says_what_regret_is(yahtzee):
    out = yahtzee("--help")[1]
    names = "train evaluate compare duel watch play serve site advise solve sweep export record"
    assert re.findall(r"(?m)^  (\w+)  ", out) == names.split()
    assert "regret: the expected points" in out
    assert "<" not in out


def test_the_help_and_the_page_list_every_preset_agent_and_recipe():
    agents = {*BUILT_IN, *PRETRAINED}
    for names, text in ((PRESETS, RULES_HELP), (agents, AGENT_HELP), (shipped(), CONFIG_HELP)):
        assert set(names) <= set(re.findall(r"[\w-]+", text))
    assert {one.name for one in OPPONENTS} == agents


def test_solve(yahtzee):
    assert "254.5877287" in yahtzee("solve")[1]
    assert round(as_json(yahtzee, "solve", "--rules", "no-joker")["expected_score"], 7) == 253.9702412


def test_advise_lists_each_different_move_once_best_first(yahtzee):
    moves = as_json(yahtzee, "advise", "--dice", "6 1 6 1 6", "--rules", "free-joker")["moves"]
    scores = [move["expected_score"] for move in moves]
    assert moves[0]["keep"] == [6, 6, 6]
    assert round(scores[0], 2) == 265.12
    assert [round(move["expected_score"], 2) for move in moves if move.get("box") == "full_house"] == [253.91]
    assert scores == sorted(scores, reverse=True)
    assert len({str(move.get("keep", move.get("box"))) for move in moves}) == len(moves) == 3 * 4 - 1 + 13


def test_advise_gives_the_final_total(yahtzee):
    arguments = [
        "--rules",
        "mini",
        "--card",
        "Sixes: 18, Full House: 25",
        "--dice",
        "23456",
        "--rolls-left",
        0,
    ]
    assert as_json(yahtzee, "advise", *arguments)["moves"][0]["expected_score"] == 83
    assert re.search(r"score large_straight +83\.00 +0\.00", yahtzee("advise", *arguments)[1])


def test_advise_takes_unquoted_dice_and_a_card_in_parts(yahtzee):
    typed = ["--dice", 6, 1, 6, 1, 6, "--card", "fours=8", "--card", "yahtzee=50"]
    assert yahtzee("advise", *typed) == yahtzee("advise", "--dice", "11666", "--card", "fours=8,yahtzee=50")


def test_evaluate_prints_what_the_library_returns(yahtzee):
    result, arguments = evaluate("greedy", 300, 5), ["evaluate", "greedy", "--games", "0.3k", "--seed", 5]
    assert as_json(yahtzee, *arguments) == {"agent": "greedy", **result}
    out, chance = yahtzee(*arguments)[1], result["boxes"]["chance"]
    for name in ("mean_score", "expected_score"):
        assert f"{result[name]:.2f} +/- {result[name + '_error']:.2f}" in out
    assert "254.59" in out
    assert re.search(rf"Upper bonus +{result['upper_bonus_rate']:.2%}", out)
    assert re.search(rf"Chance +{chance['mean_points']:.2f} +100.0% +{chance['mean_regret']:.3f}", out)


def test_evaluate_works_on_one_game_of_every_preset(yahtzee, quick_preset):
    assert "Expected score" in yahtzee("evaluate", "random", "--games", 1, "--rules", quick_preset)[1]


def test_an_agent_under_rules_that_it_did_not_learn_gets_a_note(yahtzee):
    assert (
        "learned official, and plays mohtzee"
        in yahtzee("evaluate", RUN, "--games", 2, "--rules", "mohtzee")[2]
    )


def test_piped_watch_is_plain_text_whose_moves_add_up(yahtzee):
    game, out = as_json(yahtzee, "watch", "greedy", "--seed", 3), yahtzee("watch", "greedy", "--seed", 3)[1]
    assert out.isascii()
    assert "\x1b" not in out
    assert sum(map(int, re.findall(r"\(\+(\d+)\)", out))) == game["scores"][0]
    lost = re.findall(r"(?m)^ +\d+  [1-6 ]{9}  (?:keep|score) .* (?:keep|score) .* (\d+\.\d\d)$", out)
    assert sum(map(float, lost)) == pytest.approx(game["regrets"][0], abs=0.005 * len(lost))
    assert game["regrets"][0] > 1


def test_watch_seats_several_agents_with_dice_of_their_own(yahtzee):
    alone, both = (as_json(yahtzee, "watch", *names, "--seed", 1) for names in (["optimal"], ["optimal"] * 2))
    assert both["scores"][0] == alone["scores"][0] != both["scores"][1]
    assert both["regrets"] == [0, 0]


def test_a_gif_has_a_frame_for_each_move_and_the_end(yahtzee, tmp_path):
    out = yahtzee("watch", "--rules", "mini", "--seed", 0, "--gif", tmp_path / "game.gif")[1]
    with Image.open(tmp_path / "game.gif") as gif:
        assert gif.n_frames == len(re.findall(r"(?m) 0\.00$", out)) + 1


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_watch_draws_dice_holds_and_the_card_in_a_terminal():
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "yahtzee_app", "watch", "greedy", "--seed", "3", "--delay", "0"]
    shown, env = b"", os.environ | {"TERM": "xterm", "COLUMNS": "80", "LINES": "24", "PYTHONUTF8": "1"}
    with subprocess.Popen(command, stdout=theirs, stderr=subprocess.DEVNULL, env=env) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # Linux reports the end of a terminal as an error
            while chunk := os.read(ours, 65536):
                shown += chunk
    os.close(ours)
    assert process.returncode == 0
    for text in ("●", "held", "Turn 13 of 13", "Full house", "Best move", "The costliest moves", "\x1b["):
        assert text in shown.decode()


@pytest.mark.slow
@pytest.mark.parametrize(
    "arguments",
    [
        ["--help"],
        ["advise", "--dice", "11666"],
        ["evaluate", "骰子", "--games", "2"],
        ["watch", "骰子"],
    ],
    ids=lambda arguments: arguments[0],
)
def test_output_survives_a_cp1252_pipe(arguments, tmp_path):
    shutil.copytree(RUN, tmp_path / "骰子")
    done = python("-m", "yahtzee_app", *arguments, env={"PYTHONIOENCODING": "cp1252"}, cwd=tmp_path)
    assert len(done.stdout.decode("cp1252").splitlines()) > 10
    assert b"\\u2" not in done.stdout  # no drawing character had to be escaped


def test_a_name_stays_text(yahtzee, tmp_path):
    name = tmp_path / "[bold]run[-]"
    shutil.copytree(RUN, name)
    assert str(name) in yahtzee("evaluate", name, "--games", 2)[1]
    assert "\x1b" not in yahtzee("evaluate", "\x1b[2J")[2] + yahtzee("watch", "--gif", "\x1b[2J")[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["advise", "--dice", "11667"], "from 1 to 6, not 7"),
        (["advise", "--dice", "11666", "--rolls-left", "3"], "from 0 to 2"),
        (["advise", "--dice", "11666", "--card", "fuors=8"], "Did you mean 'fours'"),
        (["advise"], "--dice"),
        (["solve", "--rules", "oficial"], "Did you mean 'official'"),
        (["solve", "--rule", "mini"], "--rules"),
        (["evaluate", "gredy"], "Did you mean 'greedy'"),
        (["evaluate", "greedy", "--games", "many"], "--games"),
        (["evaluate", RUN, "--rules", "yatzy"], "--rules official"),
        (["watch", "--delay", "nan"], "--delay"),
        (["watch", "--gif", "nowhere/game.gif"], "a folder that exists"),
        (["watch", "--seed", "-1"], "seed must be"),
        (["watch", *["random"] * 9], "from 1 to 8"),
        (["train", "modelfree"], "Did you mean 'model-free'"),
        (["train", "--set", "step=1M"], "Did you mean 'steps'"),
        (["train", "--set", "steps"], "like steps=2M"),
        (["train", "--set", "device=abacus"], "'device'"),
        (["train", "--steps", "1e12", "--set", "n_envs=1e9", "--set", "batch_size=1000"], "needs about"),
        (["train", "--out", RUN], "never overwritten"),
        (["train", "--out", RUN / "config.yaml" / "run"], "Choose another --out"),
        (["evalute"], "evaluate"),
    ],
)
def test_a_mistake_exits_2_with_one_line_and_writes_nothing(
    yahtzee, arguments, message, tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    code, out, err = yahtzee(*arguments)
    assert code == 2
    assert out == ""
    assert len(err.splitlines()) == 1
    assert message in err
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "arguments", "shown"),
    [
        ("evaluate", ["optimal", "--games", "2"], b"Expected score  254.59"),
        ("watch", ["--rules", "mini"], b"optimal scored"),
        ("train", ["--help"], b"Example: yahtzee train"),
    ],
)
def test_the_scripts_are_the_subcommands(script, arguments, shown):
    assert shown in python(ROOT / "scripts" / f"{script}.py", *arguments).stdout
