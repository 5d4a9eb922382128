import os
import time

import psutil
import pytest

from tests.support import wait_until
from yahtzee_env.support.processes import ProcessPool, WorkerDiedError


@pytest.fixture
def pool():
    with ProcessPool(prepare=int) as pool:
        yield pool


def test_an_idle_process_is_used_again_even_after_an_error(pool):
    first = pool.submit(os.getpid).result()
    with pytest.raises(ValueError, match="invalid literal"):
        pool.submit(int, "six").result()
    assert pool.submit(os.getpid).result() == first


@pytest.mark.slow
def test_a_process_that_dies_fails_its_own_call_alone(pool):
    slow = pool.submit(time.sleep, 1)
    with pytest.raises(WorkerDiedError):
        pool.submit(os._exit, 1).result()
    assert pool.submit(abs, -3).result() == 3
    assert slow.result() is None


def test_killing_a_call_ends_its_process_unless_it_has_finished(pool):
    finished = pool.submit(os.getpid)
    worker = finished.result()
    endless = pool.submit(sum, range(10**15))  # it never lets go of the interpreter
    pool.kill(finished)
    assert psutil.pid_exists(worker)
    pool.kill(endless)
    wait_until(lambda: not psutil.pid_exists(worker))
    assert isinstance(endless.exception(), WorkerDiedError)


def test_no_process_outlives_the_pool():
    with ProcessPool(prepare=int) as pool:
        worker = pool.submit(os.getpid).result()
        pool.submit(time.sleep, 1000)
    assert not psutil.pid_exists(worker)
