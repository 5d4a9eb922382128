import re

import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

from tests.support import ROOT
from yahtzee_agents import evaluate
from yahtzee_agents.ppo import make_vec_env
from yahtzee_env import __version__

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    f"{page.stem}-{number}": code
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S), 1
    )
}


@pytest.mark.parametrize("name", sorted(EXAMPLES.keys() - {"README-1", "README-2"}))
def test_the_docs_examples_run_and_their_assertions_hold(name):
    exec(EXAMPLES[name], {})


def test_the_docs_way_to_bring_vecnormalize_plays_as_the_model_did(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    env = VecNormalize(make_vec_env(4))
    model = PPO("MlpPolicy", env, n_steps=16, n_epochs=1, seed=0).learn(64)
    model.save("model.zip")
    env.save("vecnormalize.pkl")
    manual = (ROOT / "docs" / "your-agent.md").read_text(encoding="utf-8")
    (tmp_path / "normalised.py").write_text(re.findall(r"```py\n(.*?)```", manual, re.S)[-1])
    assert evaluate("normalised.py:model", 20) == evaluate(model, 20)


def test_the_readme_s_game_is_played_to_its_end(capsys):
    exec(EXAMPLES["README-1"], {})
    assert "Game over" in capsys.readouterr().out


@pytest.mark.slow
def test_the_readme_s_stock_agent_learns_in_a_tenth_of_its_steps(capsys):
    assert "4_096_000" in EXAMPLES["README-2"]
    exec(EXAMPLES["README-2"].replace("4_096_000", "409_600"), {})
    assert float(capsys.readouterr().out) > 170  # random has under 50


def test_the_docs_saved_game_replays(tmp_path, yahtzee):
    manual = (ROOT / "docs" / "playing.md").read_text(encoding="utf-8")
    (tmp_path / "game.json").write_text(re.search(r"```json\n(.*?)```", manual, re.S)[1])
    assert "Ana (seat 1) scored 18" in yahtzee("watch", "--replay", tmp_path / "game.json")[1]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_within_the_project_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", path.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_changelog_begins_with_this_version():
    headings = re.findall(r"(?m)^## (.*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"))
    assert headings[0] == __version__
