"""A stored file is whole and is what it says, or it is refused."""

import json
import shutil
from pathlib import Path

import pytest

from tests.support import DATA
from yahtzee_agents import Recorder, compare, evaluate
from yahtzee_agents.evaluation.stored import Recording
from yahtzee_agents.network.checkpoints import Checkpoint
from yahtzee_agents.network.weights import Weights
from yahtzee_agents.training.sweeps.record import Record
from yahtzee_env import Box, register_rules


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def contents(loaded):
    header = getattr(loaded, "header", loaded).model_dump()
    arrays = getattr(loaded, "tensors", None) or getattr(loaded, "arrays", {})
    return header, {name: (array.dtype, array.shape, array.tobytes()) for name, array in arrays.items()}


@pytest.mark.parametrize(
    ("sample", "load"),
    [
        ("weights-format-2.safetensors", Weights.load),
        ("checkpoint-format-2/checkpoint.safetensors", Checkpoint.load),
        ("recording-format-2/run.json", Recording.read),
        ("sweep-format-2/sweep.json", Record.read),
    ],
)
def test_no_flipped_bit_in_a_header_changes_what_is_read(sample, load):
    data = (DATA / sample).read_bytes()
    whole = contents(load(DATA / sample))
    header_end = len(data) if sample.endswith(".json") else 8 + int.from_bytes(data[:8], "little")
    refused = 0
    for place in (places := range(0, header_end, 5)):
        Path("file").write_bytes(data[:place] + bytes([data[place] ^ 1 << place % 7]) + data[place + 1 :])
        try:
            read = contents(load(Path("file")))
        except ValueError:
            refused += 1
        else:
            assert read == whole
    assert refused > 0.9 * len(places)


def card(points):
    return register_rules("changing", [Box("any", lambda dice: points * sum(dice))], like="mini")


def test_a_result_is_refused_once_its_card_has_been_registered_with_other_scores():
    with Recorder("run", card(2)) as run:
        run.finish("greedy", 20)
    evaluate("greedy", 3, rules="changing", log="moves.jsonl")
    shutil.copytree("run", "old")
    fields = json.loads(Path("old/run.json").read_text())
    del fields["checksum"], fields["scoring"]
    Path("old/run.json").write_text(json.dumps(fields | {"format": 1}))
    card(1)
    for stored in ("run", "old", "moves.jsonl"):
        with pytest.raises(ValueError, match="registered with other scores since"):
            compare([stored, "optimal"], 20)
    with pytest.raises(ValueError, match="registered with other scores since"):
        evaluate("greedy", 3, rules="changing", log="moves.jsonl", resume=True)
    card(2)
    assert len(compare(["run", "old", "moves.jsonl", "optimal"], 20)["agents"]) == 4


@pytest.mark.parametrize(
    "change",
    [
        lambda lines: ["my notes", *lines[1:]],
        lambda lines: [lines[0][:40], *lines[1:]],
        lambda lines: ["[" * 100_000, *lines[1:]],
        lambda lines: [lines[0], "[" * 100_000, *lines[2:]],
        lambda lines: [lines[0].replace('"rules"', '"rulez"'), *lines[1:]],
        lambda lines: [lines[0].replace('"format": 1', '"format": "one"'), *lines[1:]],
        lambda lines: [lines[0], lines[1].replace('"action"', '"act"'), *lines[2:]],
        lambda lines: [lines[0], "7", *lines[2:]],
        lambda lines: [],
    ],
)
def test_a_damaged_log_is_refused_by_its_line(change):
    Path("moves.jsonl").write_text("\n".join(change((DATA / "log-format-1.jsonl").read_text().splitlines())))
    with pytest.raises(ValueError, match=r"Cannot read moves\.jsonl\. Line [12] "):
        compare(["moves.jsonl"])
