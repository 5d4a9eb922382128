"""Each page's programs and commands, run in order as a reader would, but for fewer steps and games."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from tests.app.commands.sweeps import run_segments_in_this_process
from tests.support import ROOT, TINY
from yahtzee_agents import evaluate
from yahtzee_agents.ppo import make_vec_env
from yahtzee_app.main import main
from yahtzee_app.terminal import keyboard
from yahtzee_app.web.http import server

pytestmark = pytest.mark.slow

PAGES = {page.stem: page for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]}
del PAGES["study"]  # test_study.py runs it, with its Ctrl-C

REPLACED = {
    "4_096_000": "409_600",
    "learn(500_000": "learn(2_000",
    "every=50_000": "every=1_000",
    "trials: 12": "trials: 2",
    "--target 300": "--target 60",
    "train target": "train target --target 60",
    "train gpu": "train gpu --set device=cpu --set precision=float32",
    "--host 0.0.0.0": "--host 127.0.0.1",
}
ADDED = {
    "train": TINY,
    "sweep": ["--set=steps=256", *(flag for flag in TINY if flag.startswith("--set"))],
    "evaluate": ["--games", 20],
    "compare": ["--games", 20],
    "duel": ["--games", 20],
    "record": ["--games", 2],
    "play": ["--data", "data"],
    "serve": ["--data", "data", "--port", 0],
}
KEPT_AS_WRITTEN = {"--resume", "--exact", "--log"}

# Lines that these tests leave out, by how they begin.
NOT_OURS = ("pip ", "uv ", "source ", "tensorboard ", "python -m venv", "python -m http.server")
RUN_ELSEWHERE = (
    *("make run", "make test"),  # test_installing.py, and this very run
    "python examples/",  # examples/test_examples.py
    *("export RAY_", "test -e ~/ray_", "ray ", "yahtzee sweep search --ray"),  # test_sweep_on_ray.py
)


def blocks(page, *languages):
    found = re.findall(r"(?s)```(\w+)\n(.*?)```", PAGES[page].read_text(encoding="utf-8"))
    return [(language, text) for language, text in found if language in languages]


def shortened(text):
    for long, short in REPLACED.items():
        text = text.replace(long, short)
    return text


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "first"
    with pytest.raises(SystemExit, match="0"):
        main(["train", "--out", str(folder), *TINY])
    return folder


@pytest.fixture
def follow(yahtzee, first_run, capsys, tmp_path, monkeypatch):
    """Runs a page in a folder of its own, and returns what each program or block of commands printed."""
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    run_segments_in_this_process(monkeypatch)
    # These two wait for a person, so each stops once it is ready. Their own tests play on from there.
    monkeypatch.setattr(keyboard, "require_terminal", lambda: None)
    monkeypatch.setattr(keyboard, "sit_down", lambda *_: None)
    monkeypatch.setattr(server, "run", lambda *_: None)

    def run_command(line):
        program, command, *arguments = shlex.split(line, comments=True)
        assert program == "yahtzee", f"No test runs this: {line}"
        added = [] if KEPT_AS_WRITTEN & set(arguments) else ADDED.get(command, [])
        code, out, err = yahtzee(command, *arguments, *added)
        assert code == 0, f"{line}\n{err}"
        return out

    def run_page(page):
        if "--out runs/first" not in PAGES[page].read_text(encoding="utf-8"):
            shutil.copytree(first_run, "runs/first")
        printed = []
        for language, text in blocks(page, "python", "yaml", "sh"):
            text = shortened(text)
            if named := re.match(r"# (\S+\.(?:py|yaml))\n", text):
                Path(named[1]).write_text(text, encoding="utf-8")
            elif language == "sh":
                lines = [line for line in text.splitlines() if not line.startswith(NOT_OURS + RUN_ELSEWHERE)]
                printed.append("".join(map(run_command, lines)))
            else:
                exec(text, {})
                printed.append(capsys.readouterr().out)
        return printed

    return run_page


CHECKED_BELOW = {"README", "getting-started", "your-agent"}


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python", "sh") and p not in CHECKED_BELOW])
def test_a_page_s_commands_succeed_and_its_assertions_hold(page, follow):
    follow(page)


def test_the_readme_plays_a_game_and_then_watches_its_own_agent(follow):
    *_, game, commands = follow("README")
    assert "Game over" in game
    assert "runs/first scored" in commands


def test_getting_started_shows_what_is_printed(follow):
    def without_figures(text):
        return [re.sub(r"\d[\d,.]*", "N", " ".join(line.split())) for line in text.splitlines()]

    game, regrets, _, evaluation, watch = follow("getting-started")
    shown = [text for _, text in blocks("getting-started", "text")]
    assert [game, regrets] == shown[:2]
    assert without_figures(evaluation)[:4] == without_figures(shown[2])[:4]
    heading, *_, ending = without_figures(shown[3])
    assert heading in without_figures(watch)
    assert ending in without_figures(watch)


def test_the_stock_agent_learns_in_a_tenth_of_its_steps(follow):
    _, stock, _ = follow("your-agent")
    assert float(stock) > 170  # random has under 50


def test_the_way_to_bring_vecnormalize_plays_as_the_model_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = VecNormalize(make_vec_env(4))
    model = PPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(64)
    model.save("model.zip")
    env.save("vecnormalize.pkl")
    ((_, program),) = blocks("your-agent", "py")
    Path("normalised.py").write_text(program)
    assert evaluate("normalised.py:model", 20) == evaluate(model, 20)


def test_only_the_programs_with_tests_of_their_own_are_marked_py():
    counts = {page: len(blocks(page, "py")) for page in PAGES if blocks(page, "py")}
    assert counts == {"your-agent": 1, "recorder": 2}  # the test above, and examples/test_wandb.py


def test_the_saved_game_replays(tmp_path, yahtzee):
    ((_, game),) = blocks("formats", "json")
    (tmp_path / "game.json").write_text(game)
    assert "Ana (seat 1) scored 18" in yahtzee("watch", "--replay", tmp_path / "game.json")[1]
