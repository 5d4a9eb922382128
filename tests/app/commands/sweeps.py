"""A small sweep for the tests, a quick way to run it, and the check that it changes nothing about a run."""

from concurrent.futures import Future
from contextlib import contextmanager

from tests.support import curves, tensors
from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.training.sweeps import pools
from yahtzee_agents.training.sweeps.segments import train_segment
from yahtzee_agents.training.train import begin

SMALL = """
set:
  rules: mini
  steps: {steps}
  actor_layers: [16]
  critic_layers: [16]
  table_width: 0
  n_envs: 64
  n_steps: 4
  batch_size: 128
  validations: 4
  validation_games: 100
  evaluation_games: 100
"""


def write(folder, text, steps=4096):
    (folder / "sweep.yaml").write_text(text + SMALL.format(steps=steps))
    return folder / "sweep.yaml"


def assert_as_if_trained_alone(run, scratch):
    begin(read_config(str(run / "config.yaml")), scratch)
    for name in ("best.safetensors", "last.safetensors"):
        assert tensors(run / name) == tensors(scratch / name)
    assert curves(run)["validation/expected_score"] == curves(scratch)["validation/expected_score"]


def run_segments_in_this_process(monkeypatch):
    """This spares the start of a worker."""

    def submit(segment):
        future = Future()
        try:
            future.set_result(train_segment(segment))
        except Exception as error:
            future.set_exception(error)
        return future

    monkeypatch.setattr(pools, "local_pool", contextmanager(lambda *_: (yield pools.Pool(1, submit))))
