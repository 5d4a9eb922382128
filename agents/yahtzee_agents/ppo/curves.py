"""A run's TensorBoard log.

Stable-Baselines3's writer queues events for a thread. On a full disk that thread dies with a traceback, and
a kill loses the queue. This one writes each event at once.
"""

import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter
from torch.utils.tensorboard.summary import hparams

from yahtzee_agents.config import Config
from yahtzee_agents.duels import Duel
from yahtzee_agents.results import Evaluation
from yahtzee_agents.runs import HEADLINE

WIN_SHARE = "validation/win_share"


def validation_curves(result: Evaluation) -> dict[str, float]:
    curves = {
        "expected_score": result["expected_score"],
        "gap_to_optimum": result["optimal_score"] - result["expected_score"],
        "mean_score": result["mean_score"],
        "upper_bonus_rate": result["upper_bonus_rate"],
        "yahtzee_rate": result["yahtzee_rate"],
        "yahtzee_bonus_rate": result["yahtzee_bonus_rate"],
        **{f"regret_{decision}": lost for decision, lost in result["regret_by_decision"].items()},
    }
    return {f"validation/{name}": value for name, value in curves.items()}


def duel_curves(result: Duel) -> dict[str, float]:
    return {WIN_SHARE: result["win_share"], "validation/mean_score": result["mean_scores"][0]}


class Curves(KVWriter):
    """A new event file, for the steps after `steps`. TensorBoard drops what older files hold past there."""

    def __init__(self, folder: Path, config: Config, steps: int) -> None:
        folder.mkdir(exist_ok=True)
        # TensorBoard reads the files in the order of their names, and a sweep's workers share no clock.
        numbers = [int(path.suffix[1:]) for path in folder.glob("events.out.tfevents." + "[0-9]" * 10)]
        self._path = folder / f"events.out.tfevents.{max(numbers, default=0) + 1:010}"
        self._append(file_version="brain.Event:2")
        self._append(step=steps + 1, session_log=SessionLog(status=SessionLog.START))
        settings = {key: str(v) if isinstance(v, list) else v for key, v in config.model_dump().items()}
        experiment, session, _ = hparams(settings, {WIN_SHARE if config.opponent else HEADLINE: 0})  # type: ignore[no-untyped-call]
        self._append(step=steps + 1, summary=experiment)
        self._append(step=steps + 1, summary=session)

    def write(
        self, key_values: dict[str, Any], key_excluded: dict[str, tuple[str, ...]], step: int = 0
    ) -> None:
        shown = [key for key in key_values if "tensorboard" not in key_excluded[key]]
        values = [Summary.Value(tag=key, simple_value=key_values[key]) for key in shown]
        self._append(step=step, summary=Summary(value=values))

    def _append(self, **fields: Any) -> None:
        with self._path.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
