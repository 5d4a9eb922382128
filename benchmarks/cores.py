"""What the default recipe gains from more cores, beside the same run on one thread.

The games, the actor's moves and its gradients must follow each other, so the critic's thread is idle a third
of the time. The operations are so short that passing Python's lock costs what any finer sharing would save.
"""

import json
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks.measuring import Row, interleaved
from benchmarks.training import train


def rows(tiny: bool) -> Iterator[Row]:
    # A fifth of the default run, with its sizes and a fifth of its validations.
    sizes = ["--set", "batch_size=2048", "--set", "validations=1", "--set", "evaluation_games=2"]
    short = ["--steps", "16384" if tiny else "440k", *sizes]

    def speed(threads: str = "auto") -> float:
        return float(json.loads(train(*short, "--set", f"threads={threads}").output)["steps_per_second"])

    def beside_a_busy_process() -> float:
        with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as busy:
            try:
                return speed()
            finally:
                busy.kill()

    def two_runs() -> float:
        with ThreadPoolExecutor(2) as pool:
            return sum(pool.map(speed, ["1", "1"]))

    measures = {
        "Default training": speed,
        "The same while another process uses one core": beside_a_busy_process,
        "Two separate runs of one thread, together": two_runs,
    }
    one_thread, *speeds = interleaved([lambda: speed("1"), *measures.values()], 1 if tiny else 3)
    for work, ours in zip(measures, speeds, strict=True):
        ratio = f"{ours / one_thread:.2f}x"
        yield Row(f"{work}, steps/s (one thread)", f"{ours:,.0f}", f"{one_thread:,.0f}", ratio)
