"""What is asked for on each system. The expected values come from the wheels that the packages publish."""

import tomllib

import pytest
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from tests.support import ROOT
from tools.platforms import System, obstacle, this_system

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = PROJECT["optional-dependencies"]
PINS = [line for line in (ROOT / "constraints.txt").read_text().splitlines() if not line.startswith("#")]
LINUX = {
    "sys_platform": "linux",
    "platform_machine": "x86_64",
    "python_version": "3.11",
    "python_full_version": "3.11.7",
}
INTEL_MAC = LINUX | {"sys_platform": "darwin"}
ARM_MAC = INTEL_MAC | {"platform_machine": "arm64"}
PYTHON_3_15 = LINUX | {"python_version": "3.15", "python_full_version": "3.15.0"}


def allowed(name, lines, system=LINUX):
    """The versions of a package that these requirements allow on a system."""
    versions = SpecifierSet()
    for needed in map(Requirement, lines):
        if needed.name == name and (not needed.marker or needed.marker.evaluate(system)):
            versions &= needed.specifier
    return versions


def installed_by(extra):
    """The names of the packages that an extra asks for, itself or through other extras."""
    names = set()
    for needed in map(Requirement, EXTRAS[extra]):
        if needed.name == PROJECT["name"]:
            names.update(*map(installed_by, needed.extras))
        else:
            names.add(needed.name)
    return names


@pytest.mark.parametrize(
    ("extra", "package"),
    [
        ("ray", "ray"),
        ("ray", "optuna"),
        ("sweep", "torch"),
        ("train", "cloudpickle"),
        ("train", "tensorboard"),
        ("plots", "tensorboard"),
    ],
)
def test_an_extra_installs(extra, package):
    assert package in installed_by(extra)


def test_local_sweeps_install_no_ray():
    assert "ray" not in installed_by("sweep")


def test_the_dev_extra_has_every_other():
    assert installed_by("dev") >= set().union(*map(installed_by, EXTRAS))


def test_ray_is_one_whose_clusters_ask_for_a_token():
    assert list(allowed("ray", EXTRAS["ray"]).filter(["2.60.9", "2.61.0"])) == ["2.61.0"]


def test_numba_is_allowed_up_to_the_tested_series():
    (pin,) = allowed("numba", PINS)
    major, minor, _ = pin.version.split(".")
    versions = [pin.version, f"{major}.{int(minor) + 1}.0"]
    assert list(allowed("numba", PROJECT["dependencies"]).filter(versions)) == [pin.version]


def test_an_intel_mac_is_not_sent_to_build_numba():
    assert "0.63.0" not in allowed("numba", PROJECT["dependencies"], INTEL_MAC)


@pytest.mark.parametrize(
    ("system", "package", "version"),
    [
        (INTEL_MAC, "numba", "0.62.1"),
        (INTEL_MAC, "llvmlite", "0.45.1"),
        (INTEL_MAC, "numpy", "2.3.5"),
        (ARM_MAC, "torch", "2.11.0"),
        (PYTHON_3_15, "numpy", "2.5.5"),
        (PYTHON_3_15, "scipy", "1.18.1"),
        (PYTHON_3_15, "torch", "2.16.0"),
    ],
)
def test_the_tested_set_gives_way_where_it_has_no_wheel(system, package, version):
    lines = [*PROJECT["dependencies"], *EXTRAS["train"], *PINS]
    assert version in allowed(package, lines, system)
    assert version not in allowed(package, lines, LINUX)


@pytest.mark.parametrize(
    ("install", "system"),
    [
        ("dev", this_system()),
        ("dev", System((3, 14), "linux-aarch64", (2, 28))),
        ("dev", System((3, 11), "macos-arm64", (13, 6))),
        ("dev", System((3, 13), "win-amd64", ())),
        ("train", System((3, 15), "linux-x86_64", (2, 41))),
        ("train", System((3, 15), "macos-arm64", (14, 0))),
    ],
)
def test_make_goes_ahead_where_there_are_wheels(install, system):
    assert obstacle(install, system) is None


@pytest.mark.parametrize(
    ("install", "system", "message"),
    [
        ("train", System((3, 10), "linux-x86_64", (2, 36)), "not support Python 3.10"),
        ("train", System((3, 16), "linux-x86_64", (2, 36)), "not support Python 3.16"),
        ("dev", System((3, 15), "linux-x86_64", (2, 36)), "Ray"),
        ("train", System((3, 15), "macos-arm64", (13, 6)), "macOS 14"),
        ("train", System((3, 12), "macos-x86_64", (15, 0)), "no wheel for macos-x86_64"),
        ("train", System((3, 12), "win-arm64", ()), "no wheel for win-arm64"),
        ("train", System((3, 12), "linux-x86_64", (2, 17)), "glibc 2.28"),
        ("train", System((3, 12), "linux-x86_64", ()), "Alpine"),
    ],
)
def test_make_names_the_obstacle_elsewhere(install, system, message):
    assert message in obstacle(install, system)
