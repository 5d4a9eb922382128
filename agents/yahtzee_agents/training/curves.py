"""A run's curves, for `yahtzee train` and the recorder alike. It needs TensorBoard, but not torch.

They go through TensorBoard's own writer, which trackers such as Weights & Biases follow.
"""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.plugins.hparams.summary_v2 import hparams_pb
from tensorboard.summary.writer import event_file_writer

from yahtzee_agents.configuration.run_files import CHANCE_CURVE, SCORE_CURVE
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_env.support.files import naming

EVENTS = "events.out.tfevents."  # and then the time in seconds, as ten digits


def validation_curves(result: Evaluation) -> dict[str, float]:
    """The point that a validation adds to each curve."""
    by_decision = result["regret_by_decision"].items()
    for_target = {CHANCE_CURVE: result["chance"]} if "chance" in result else {}
    return for_target | {
        SCORE_CURVE: result["expected_score"],
        "validation/gap_to_optimum": result["optimal_score"] - result["expected_score"],
        "validation/mean_score": result["mean_score"],
        "validation/upper_bonus_rate": result["upper_bonus_rate"],
        "validation/yahtzee_rate": result["yahtzee_rate"],
        "validation/yahtzee_bonus_rate": result["yahtzee_bonus_rate"],
        **{f"validation/regret_{decision}": regret for decision, regret in by_decision},
    }


class CurveWriter:
    """Writes a new event file, for the steps from `first_step` on. TensorBoard drops older events for those.

    The HParams tab shows `settings`. Each write is on disk when it returns, so a kill loses nothing.
    """

    def __init__(self, folder: Path, settings: Mapping[str, Any], first_step: int = 0) -> None:
        self._older = set(folder.glob(f"{EVENTS}*"))
        self._folder = folder
        self._usual_excepthook = threading.excepthook
        threading.excepthook = self._excepthook
        try:
            with naming(folder):  # the class is looked up now, since a tracker may have replaced it
                self._writer = event_file_writer.EventFileWriter(str(folder))
            self._add(first_step, session_log=SessionLog(status=SessionLog.START))
            plain = {key: v if isinstance(v, int | float) else str(v) for key, v in settings.items()}
            self._add(first_step, summary=hparams_pb(plain))
        except BaseException:
            self.close()
            raise

    def write(self, points: Mapping[str, float], steps: int) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in points.items()]
        self._add(steps, summary=Summary(value=values))

    def close(self) -> None:
        """Close the file. TensorBoard reads files by name, so it is renamed if it does not come last."""
        with suppress(AttributeError, OSError):  # any failure to write has been raised already
            self._writer.close()
        threading.excepthook = self._usual_excepthook
        if self._older and (ours := set(self._folder.glob(f"{EVENTS}*")) - self._older):
            file, last = max(ours), max(self._older)
            if file < last:  # as when the clocks of a sweep's workers differ
                seconds = int(last.name.removeprefix(EVENTS)[:10])
                file.rename(file.with_name(f"{EVENTS}{seconds + 1:010}"))

    def _add(self, steps: int, **fields: Any) -> None:
        with naming(self._folder):
            self._writer.add_event(Event(wall_time=time.time(), step=steps, **fields))
            self._writer.flush()

    def _excepthook(self, arguments: Any) -> None:
        """On a full disk, the writer's thread would print a traceback, although `flush` raises its error."""
        if type(arguments.thread).__module__ != event_file_writer.__name__:
            self._usual_excepthook(arguments)
