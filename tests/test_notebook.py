"""The notebook, in a real kernel and with a real TensorBoard, for fewer steps and games."""

import json
import os
import re
import sysconfig
from urllib.request import ProxyHandler, build_opener

import nbformat
import psutil
import pytest
from nbclient import NotebookClient

from tests.support import ROOT, wait_until

pytestmark = pytest.mark.slow


def tensorboard_runs(port):
    with build_opener(ProxyHandler({})).open(f"http://localhost:{port}/data/runs") as response:
        return json.load(response)


def test_the_first_evening(tmp_path, monkeypatch):
    text = (ROOT / "examples" / "first-evening.ipynb").read_text(encoding="utf-8")
    assert text.count("1_000_000") == 1
    text = text.replace(
        "steps=STEPS", "steps=STEPS, validations=2, validation_games=200, evaluation_games=200"
    )
    notebook = nbformat.reads(text.replace("1_000_000", "100_000"), 4)
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    for name in ("TMPDIR", "IPYTHONDIR", "JUPYTER_RUNTIME_DIR"):
        monkeypatch.setenv(name, str(tmp_path))
    client = NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}})
    with client.setup_kernel():
        try:
            for index, cell in enumerate(notebook.cells):
                client.execute_cell(cell, index)
            (board,) = (json.loads(path.read_bytes()) for path in tmp_path.glob(".tensorboard-info/*.info"))
            wait_until(lambda: len(tensorboard_runs(board["port"])) == 3)
        finally:
            for child in psutil.Process(client.km.provisioner.pid).children(recursive=True):
                child.kill()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    printed = "".join(output.get("text", "") for output in outputs)
    scores = dict(re.findall(r"(?m)^(\w[\w ]*?) +([\d.]+) ±", printed))
    assert len(scores) == 5
    assert min(map(float, scores.values())) > 100  # random has under 50
    assert len({scores[name] for name in ("your run", "shallow", "gambler")}) == 3
    assert float(re.search(r"critic is ([\d.]+) points off", printed)[1]) < 60
    assert sum("image/png" in output.get("data", {}) for output in outputs) == 2
    assert printed.count("-> score") == 13
    assert "image/png" in outputs[-1]["data"]
