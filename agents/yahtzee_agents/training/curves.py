"""A run's curves, for `yahtzee train` and the recorder alike. It needs TensorBoard, but not torch."""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer import event_file_writer
from tensorboard.summary.writer.record_writer import RecordWriter

from yahtzee_env.support.files import naming

EVENTS = "events.out.tfevents."  # and then the time in seconds, as ten digits


class CurveWriter:
    """Writes a new event file, for the steps from `first_step` on. TensorBoard drops older events for those.

    The HParams tab shows `settings`. Each write is on disk when it returns, so a kill loses nothing.
    """

    def __init__(self, folder: Path, settings: Mapping[str, object], first_step: int = 0) -> None:
        self._older = set(folder.glob(f"{EVENTS}*"))
        # TensorBoard's own writer begins the file, since Weights & Biases patches that class to learn of it.
        # We add the events, since that writer's thread dies at its first failed write.
        with naming(folder):
            event_file_writer.EventFileWriter(str(folder)).close()
        self._file = max(set(folder.glob(f"{EVENTS}*")) - self._older)
        self._size = self._file.stat().st_size
        self._add(first_step, session_log=SessionLog(status=SessionLog.START))
        plain = {key: v if isinstance(v, int | float) else str(v) for key, v in settings.items()}
        self._add(first_step, summary=hparams_pb(plain))

    def write(self, points: Mapping[str, float], steps: int) -> None:
        """Add a point to each of these curves. If it raises, as on a full disk, a later call may succeed."""
        values = [Summary.Value(tag=name, simple_value=value) for name, value in points.items()]
        self._add(steps, summary=Summary(value=values))

    def close(self) -> None:
        """Rename the file if it does not come last, since TensorBoard reads files in the order of names."""
        last = max(self._older, default=self._file)
        if self._file < last:  # as when the clocks of a sweep's workers differ
            seconds = int(last.name.removeprefix(EVENTS)[:10])
            self._file = self._file.rename(last.with_name(f"{EVENTS}{seconds + 1:010}"))

    def _add(self, steps: int, **fields: object) -> None:
        with naming(self._file.parent), self._file.open("ab") as file:
            file.truncate(self._size)  # a failed write may have left half an event, which would hide the rest
            RecordWriter(file).write(Event(wall_time=time.time(), step=steps, **fields).SerializeToString())
        self._size = self._file.stat().st_size
