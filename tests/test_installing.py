"""The package as users get it: a wheel or a git URL, used outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support import ROOT, TINY, python
from yahtzee_agents.network.weights import Weights
from yahtzee_app.web.offline.bundle import PAGE


@pytest.fixture
def source(tmp_path):
    """A git repository of the working tree, with changes that are not yet committed."""
    folder = tmp_path / "source"
    made = shutil.ignore_patterns(".*", "__pycache__", "node_modules", "runs", "build", "dist")
    shutil.copytree(ROOT, folder, ignore=made)
    for command in ("init", "add .", "-c user.name=test -c user.email=test@example.org commit -m test"):
        subprocess.run(["git", *command.split()], cwd=folder, check=True, capture_output=True)
    return folder


def required(name, extras=(), found=None):
    """The installed distributions that one needs, directly or not."""
    found = {} if found is None else found
    for needed in map(Requirement, distribution(name).requires or []):
        applies = not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in ("", *extras))
        if applies and needed.name not in found:
            found[needed.name] = distribution(needed.name)
            required(needed.name, needed.extras, found)
    return found


class Environment:
    """A new virtual environment. It links to declared dependencies here, to spare their download."""

    def __init__(self, folder, package):
        venv.create(folder)
        paths = sysconfig.get_paths("venv", {"base": folder, "platbase": folder})
        self.folder, self.site = folder, Path(paths["purelib"])
        self.command = Path(paths["scripts"], "yahtzee")
        interpreter = shutil.which("python", path=paths["scripts"])
        python("-m", "pip", "--python", interpreter, "install", "--no-deps", package)

    def provide(self, *extras):
        for needed in required("yahtzee-env", extras).values():
            for top in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
                if not (self.site / top).exists():
                    (self.site / top).symlink_to(needed.locate_file(top))

    def run(self, *arguments, check=True):
        return python(*arguments, executable=self.command, cwd=self.folder, check=check)

    def check_the_main_job(self):
        trained = json.loads(self.run("train", "yatzy", "--out", "run", *TINY, "--json").stdout)
        assert trained["rules"] == "yatzy"
        assert trained["steps"] == 256
        assert b"Two pairs" in self.run("evaluate", "run", "--rules", "yatzy", "--games", 20).stdout
        assert b"run scored" in self.run("watch", "run", "--rules", "yatzy").stdout


pytestmark = [pytest.mark.slow, pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")]


def test_a_wheel_plays_without_torch_and_trains_with_it(source, tmp_path):
    python("-m", "build", "--outdir", tmp_path, source)  # by way of the source archive
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        names = {name.split("/")[0] for name in archive.namelist() if ".dist-info" not in name}
        assert {
            "yahtzee_agents/pretrained/yatzy.safetensors",
            "yahtzee_agents/evaluation/reports/page.html",
            "yahtzee_app/web/offline/service-worker.js",
            *(f"yahtzee_app/web/page/{file.relative_to(PAGE).as_posix()}" for file in PAGE.rglob("*.*")),
            "yahtzee_agents/configs/sweeps/seeds.yaml",
        } <= set(archive.namelist())
    assert names == {"yahtzee_env", "yahtzee_agents", "yahtzee_app"}

    environment = Environment(tmp_path / "venv", wheel)
    environment.provide()
    assert not (environment.site / "torch").exists()
    assert b"ppo scored" in environment.run("watch").stdout
    refused = environment.run("train", check=False)
    assert refused.returncode == 2
    assert refused.stderr.count(b"\n") == 1
    assert b'".[train]"' in refused.stderr
    assert b"Wrote a site" in environment.run("site", "site", "--rules", "mini").stdout
    assert b'".[web]"' in environment.run("serve", check=False).stderr

    environment.provide("train")
    environment.check_the_main_job()


def test_a_git_url_trains_evaluates_and_watches(source, tmp_path):
    form = "yahtzee-env[train] @ git+file://localhost"
    assert f'pip install "{form}/' in (ROOT / "docs" / "installing.md").read_text(encoding="utf-8")
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=source, text=True).strip()
    environment = Environment(tmp_path / "venv", f"{form}{source.as_uri().removeprefix('file://')}@{head}")
    environment.provide("train")
    environment.check_the_main_job()
    assert Weights.load(environment.folder / "run" / "best.safetensors").header.commit == head


def test_kernels_compile_where_no_cache_can_be_written(source, tmp_path):
    # A file stands where each folder would go, which stops even a superuser.
    for blocked in (source / "yahtzee_env" / "kernels" / "__pycache__", tmp_path / "home"):
        blocked.touch()
    places = dict.fromkeys(
        ["HOME", "XDG_CACHE_HOME", "YAHTZEE_CACHE_DIR", "NUMBA_CACHE_DIR"], str(tmp_path / "home")
    )
    code = "import yahtzee_env as y; print(y.__file__, y.solve('mini').expected_score > 0)"
    out = python("-c", code, cwd=source, env=places).stdout.decode()
    assert out.split() == [str(source / "yahtzee_env" / "__init__.py"), "True"]


@pytest.mark.skipif(not shutil.which("make"), reason="needs make")
@pytest.mark.parametrize(
    ("goal", "version", "message"),
    [("run", (3, 16), "does not support Python 3.16"), ("test", (3, 15), "The tests need Ray")],
)
def test_make_stops_in_one_line_before_it_installs_on_another_python(
    source, tmp_path, goal, version, message
):
    (tmp_path / "sitecustomize.py").write_text(f"import sys; sys.version_info = {version}")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    done = subprocess.run(
        ["make", "--dry-run", goal, f"PYTHON={sys.executable}"],
        cwd=source,
        env=environment | {"PYTHONPATH": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert done.stdout == ""
    assert done.stderr.count("\n") == 1
    assert message in done.stderr
