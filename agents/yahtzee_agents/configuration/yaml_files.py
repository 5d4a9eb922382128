"""Find and read the YAML files of configs and sweeps, in whatever encoding an editor saved them."""

import json
import os
import re
from collections.abc import Hashable
from itertools import pairwise
from pathlib import Path
from typing import Any

import yaml
from pydantic_core import ErrorDetails

from yahtzee_agents.configuration.settings import Config
from yahtzee_env.errors import InputError, quoted, require_known_format, unknown
from yahtzee_env.support.files import expanded

MAX_BYTES = 100_000
MAX_ALIASES = 10  # aliases of aliases multiply, so a few dozen could stand for gigabytes
# What editors and word processors put in place of spaces and quotation marks.
_PLAIN_MARKS = str.maketrans("\t\xa0\u2018\u2019\u201c\u201d", "  ''\"\"")


class _Loader(yaml.BaseLoader):
    """Leaves every value as text for `Config` to read. It refuses a repeated key, which PyYAML allows.

    Within brackets, YAML ends a value at any comma, which people also type inside numbers and rules.
    """

    aliases = 0

    def fetch_alias(self) -> None:
        self.aliases += 1
        if self.aliases > MAX_ALIASES:
            raise yaml.MarkedYAMLError(problem=f"over {MAX_ALIASES} aliases", note="Write the values out.")
        super().fetch_alias()

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, object]:
        seen = set()
        node.value = _with_commas_in_values(node.value)
        for key, value in node.value:
            _require_plain_commas(str(key.value), value)
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"{quoted(key.value)} is set twice", problem_mark=key.start_mark
                )
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _touch(left: yaml.Node, right: yaml.Node) -> bool:
    """Whether two values have nothing between them but a comma."""
    both_text = isinstance(left, yaml.ScalarNode) and isinstance(right, yaml.ScalarNode)
    return both_text and right.start_mark.index == left.end_mark.index + 1


def _with_commas_in_values(pairs: list[tuple[yaml.Node, yaml.Node]]) -> list[tuple[yaml.Node, yaml.Node]]:
    """Rejoin what YAML has split into a value and keys without one, as in `{steps: 1,000,000}`."""
    joined: list[tuple[yaml.Node, yaml.Node]] = []
    for key, value in pairs:
        if (
            joined
            and value.value == ""
            and value.start_mark.index == key.end_mark.index
            and _touch(joined[-1][1], key)
        ):
            joined[-1][1].value += f",{key.value}"
            joined[-1][1].end_mark = key.end_mark
        else:
            joined.append((key, value))
    return joined


def _require_plain_commas(key: str, choices: yaml.Node) -> None:
    """Refuse a list of a setting's numbers in which a comma may be a decimal mark or group thousands."""
    kind = getattr(Config.model_fields.get(key), "annotation", None)
    if kind not in (int, float) or not isinstance(choices, yaml.SequenceNode):
        return
    neighbours = list(pairwise(choices.value))
    some_are_spaced = not all(_touch(*pair) for pair in neighbours)
    doubtful = r"\d+,\d+" if kind is float else r"\d{1,3},\d{3}"
    for left, right in neighbours:
        text = f"{left.value},{right.value}"
        if _touch(left, right) and re.fullmatch(doubtful if some_are_spaced else r"\d+,0\d+", text):
            raise yaml.MarkedYAMLError(
                problem=f"{text} in {key} may be one number or two",
                problem_mark=left.start_mark,
                note="Write numbers like 1.5 or 1_000, with a comma and a space between them.",
            )


def shipped(folder: str = "configs") -> dict[str, Path]:
    """The shipped YAML files of a folder, by name. In an editable install, they lie in the checkout."""
    package = Path(__file__).parents[1]
    root = package if (package / folder).is_dir() else package.parents[1]
    return {path.stem: path for path in sorted((root / folder).glob("*.yaml"))}


def find(name: str, kind: str, folder: str = "configs") -> Path:
    """The file at that path, or else the shipped one of that name."""
    if os.path.isfile(path := expanded(name)):  # noqa: PTH113 (Path.is_file raises on a very long name)
        return path
    # `configs/yatzy.yaml`, as the docs write it, works outside a checkout too.
    stem = name.replace("\\", "/").removeprefix(f"{folder}/").removesuffix(".yaml")
    if stem not in shipped(folder):
        raise InputError(f"{unknown(kind, name, shipped(folder))} The path of a YAML file works too.")
    return shipped(folder)[stem]


def read_settings(path: Path, newest_format: int) -> dict[str, Any]:
    """The settings in a YAML file, with every value still as text."""
    try:
        with path.open("rb") as file:
            data = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    if len(data) > MAX_BYTES:
        raise InputError(f"{path} is over {MAX_BYTES:,} bytes, so it is no config.")
    # YAML allows the same encodings as JSON. Bytes in any other can only spoil a comment or a path.
    text = data.decode(json.detect_encoding(data), errors="replace")
    indents = "".join(re.findall(r"(?m)^[ \t]++(?=[^#\s])", text))
    if "\t" in indents and " " in indents:  # how deep each line is would depend on an editor's tab width
        raise InputError(f"{path} is indented with both tabs and spaces. Indent it with spaces only.")
    try:
        settings = yaml.load(text.translate(_PLAIN_MARKS), _Loader)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        fix = (
            "Indent with spaces, not tabs."
            if "\t" in indents
            else "Write each setting once, like `steps: 6M`."
        )
        raise InputError(f"{path}{line}: {error.problem}. {error.note or fix}") from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path} is not YAML text.") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} must have a setting on each line, like `steps: 6M`.")
    if str(settings.get("format")).isdecimal():
        require_known_format(path, int(settings["format"]), newest_format)
    return settings


def explained(error: ErrorDetails, key: str) -> str:
    """One of pydantic's errors, as a line that starts with `key`."""
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    return f"{key}: {error['msg'].replace('Input', 'it', 1)}, not {quoted(error['input'])}."
