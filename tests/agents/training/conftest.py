from pathlib import Path

import pytest

from tests.agents.training.hook_files import LAYERS, PARTS


@pytest.fixture
def in_a_folder_with_hooks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("layers.py").write_text(LAYERS)
    Path("parts.py").write_text(PARTS)
