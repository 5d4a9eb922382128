"""The tutorial's own commands, for fewer steps and games."""

import re
import runpy
import shlex
import shutil
import signal
import sys
from functools import partialmethod

import pytest

from tests.support import ROOT
from yahtzee_agents import Recorder
from yahtzee_agents.training.trainer import Trainer

pytestmark = pytest.mark.slow

_SHORTER = "n_envs=256 validations=2 validation_games=100 evaluation_games=100 threads=1"
SHORTER = [f"--set={setting}" for setting in _SHORTER.split()]
GAMES = 500  # that the runs are compared on


def test_the_study_ends_in_a_table_and_a_figure_although_a_run_is_interrupted(yahtzee, tmp_path, monkeypatch):
    page = (ROOT / "docs" / "study.md").read_text(encoding="utf-8")
    loop, resume, compare = (block.splitlines() for block in re.findall(r"```sh\n(.*?)```", page, re.S))
    assert len(loop + resume + compare) < 20
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    update = Trainer.update

    def interrupted_update(trainer):
        if trainer.folder.name == "sets-2" and trainer.progress.steps == 2048:
            signal.raise_signal(signal.SIGINT)
        return update(trainer)

    monkeypatch.setattr(Trainer, "update", interrupted_update)
    monkeypatch.setattr(Recorder, "validate", partialmethod(Recorder.validate, games=100))
    monkeypatch.setattr(Recorder, "finish", partialmethod(Recorder.finish, games=GAMES))
    codes = []
    for seed in re.fullmatch(r"for seed in (.*); do", loop[0])[1].split():
        for line in loop[1:-1]:
            program, *arguments = shlex.split(line.replace("$seed", seed).replace("1000000", "32768"))
            if program == "yahtzee":
                codes.append(yahtzee(*arguments, *SHORTER)[0])
            else:
                monkeypatch.setattr(sys, "argv", arguments)
                runpy.run_path(arguments[0], run_name="__main__")
    assert codes == [0, 0, 0, 0, 0, 130]
    assert yahtzee(*shlex.split(resume[0])[1:])[0] == 0
    code, table, err = yahtzee(*shlex.split(compare[0])[1:], "--games", GAMES)
    assert code == 0, err
    rows = re.findall(r"(?m)^\| (\w+) \(3 runs\) \| ([\d.]+) .* seeds too \|", table)
    assert {name for name, _ in rows} == {"default", "DeepSets", "DQN"}
    assert min(float(score) for _, score in rows) > 60  # random has under 50
    assert "paired" not in err.lower()
    assert (tmp_path / "study.png").read_bytes().startswith(b"\x89PNG")
