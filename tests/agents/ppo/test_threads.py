"""Sharing a batch among threads changes nothing but the order of some sums."""

import pickle
import threading
import time

import pytest
import torch
from stable_baselines3.common.logger import Logger

from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.ppo.threads import FEWEST_ROWS, MOST_ROWS, Threads
from yahtzee_agents.training.tasks import task_for

SETTINGS = {"rules": "mini", "steps": 20_000, "n_envs": 800, "n_steps": 2, "batch_size": 800}


def learner(threads, **settings):
    config = read_config("default", (SETTINGS | {"threads": threads} | settings).items())
    model = task_for(config).make_learner()
    model.set_logger(Logger(None, []))
    return model


def weights_after_two_updates(model):
    model.update()
    model.update()
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach()


@pytest.mark.parametrize("count", [1, 2, 3, 16])
@pytest.mark.parametrize("rows", [1, 255, 513, 2048, 18_433])
def test_the_pieces_cover_the_rows_and_are_neither_tiny_nor_huge(count, rows):
    pieces = [range(rows)[piece] for piece in Threads(count).pieces(rows)]
    assert [row for piece in pieces for row in piece] == list(range(rows))
    assert all(min(rows, FEWEST_ROWS) <= len(piece) <= MOST_ROWS for piece in pieces)


def test_jobs_run_at_the_same_time_and_their_results_come_in_order():
    everyone = threading.Barrier(3, timeout=30)

    def job(number):
        everyone.wait()
        return number, torch.is_grad_enabled()

    with torch.no_grad():
        results = Threads(3).run([lambda number=number: job(number) for number in range(3)])
    assert results == [(0, False), (1, False), (2, False)]


def test_the_caller_takes_over_from_a_helper_that_gets_no_time_and_meets_a_helper_s_error():
    threads = pickle.loads(pickle.dumps(Threads(2)))
    released = threading.Event()
    threads._helpers.submit(released.wait)
    assert threads.run([threading.get_ident] * 3) == [threading.get_ident()] * 3
    released.set()
    with pytest.raises(ZeroDivisionError):
        threads.run([lambda: time.sleep(0.05), lambda: 1 / 0])


@pytest.mark.slow
@pytest.mark.parametrize("task", [{}, {"average_rolls": False}, {"target": 50}], ids=str)
def test_shared_work_gives_the_same_values_and_gradients_as_one_thread(task):
    def gradients(threads):
        model = learner(threads, **task)
        with torch.no_grad():
            for parameter in model.policy.parameters():  # the heads begin at zero, and pass no gradient
                parameter += 0.02 * torch.randn_like(parameter)
        model.policy.optimizer.step = lambda: None
        model.update()
        learning = [parameter for parameter in model.policy.parameters() if parameter.requires_grad]
        return torch.tensor(model.rollout_buffer.advantages), [parameter.grad for parameter in learning]

    torch.testing.assert_close(gradients(3), gradients(1), rtol=1e-3, atol=1e-5)


@pytest.mark.slow
def test_the_weights_do_not_depend_on_which_thread_takes_a_piece():
    with_help = weights_after_two_updates(learner(3))
    alone = learner(3)
    released = threading.Event()
    for _ in range(2):
        alone._threads._helpers.submit(released.wait)
    without_help = weights_after_two_updates(alone)
    released.set()
    assert torch.equal(with_help, without_help)
    assert "evaluate_actions" not in vars(alone.policy)


@pytest.mark.slow
def test_any_other_network_is_left_to_torch_s_threads():
    model = learner(2, policy="mlp", average_rolls=False)
    assert (model._threads.count, torch.get_num_threads()) == (1, 2)
    assert (learner(2)._threads.count, torch.get_num_threads()) == (2, 1)
