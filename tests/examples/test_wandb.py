"""The docs' Weights & Biases recipes, strictly offline. It imports nothing from `tests`."""

import json
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.other_libraries, pytest.mark.slow]

PAGE = Path(__file__).parents[2] / "docs" / "recorder.md"
CURVE = "validation/expected_score"

# A .wandb file is a LevelDB log: blocks of chunks, each with a checksum, a length and a kind.
FILE_HEADER = 7
BLOCK = 32_768
CHUNK_HEADER = struct.Struct("<IHB")
WHOLE_RECORD = 1
LAST_PART = 4


def records(path):
    from wandb.proto.wandb_internal_pb2 import Record

    data = path.read_bytes()
    offset = FILE_HEADER
    parts = b""
    while offset < len(data):
        left_in_block = BLOCK - offset % BLOCK
        if left_in_block < CHUNK_HEADER.size:
            offset += left_in_block
            continue
        _, length, kind = CHUNK_HEADER.unpack_from(data, offset)
        offset += CHUNK_HEADER.size
        parts += data[offset : offset + length]
        offset += length
        if kind in (WHOLE_RECORD, LAST_PART):
            yield Record.FromString(parts)
            parts = b""


def curve_in_wandb(folder):
    (path,) = folder.glob("wandb/offline-run-*/*.wandb")
    rows = [
        {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in record.history.item}
        for record in records(path)
    ]
    return {row["global_step"]: row[CURVE] for row in rows if CURVE in row}


def curve_in_tensorboard(folder):
    from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

    (events,) = {path.parent for path in folder.glob("runs/**/events.out.tfevents.*")}
    return {point.step: point.value for point in EventAccumulator(str(events)).Reload().Scalars(CURVE)}


@pytest.mark.parametrize(("call", "points"), [("Recorder(", 2), ("train(", 3)], ids=["recorder", "train"])
def test_an_offline_run_has_every_point_of_the_validation_curve(call, points, tmp_path):
    blocks = re.findall(r"```py\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.S)
    (recipe,) = [block for block in blocks if call in block]
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("WANDB_")}
    offline = {"HOME": str(tmp_path), "WANDB_MODE": "offline", "WANDB_ERROR_REPORTING": "false"}
    command = [sys.executable, "-c", recipe]
    done = subprocess.run(
        command, capture_output=True, text=True, cwd=tmp_path, env=inherited | offline, timeout=400
    )
    assert done.returncode == 0, done.stderr
    curve = curve_in_wandb(tmp_path)
    assert len(curve) == points
    assert curve == pytest.approx(curve_in_tensorboard(tmp_path))
