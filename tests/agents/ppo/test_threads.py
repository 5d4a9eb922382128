"""A second thread changes nothing but the time that a run takes."""

import pickle
import threading

import pytest
import torch
from stable_baselines3.common.logger import Logger

from yahtzee_agents.configuration.recipes import read_config
from yahtzee_agents.plugins.hooks import object_hook
from yahtzee_agents.ppo.threads import Helper
from yahtzee_agents.training.tasks import task_for

SETTINGS = {"rules": "mini", "steps": 20_000, "n_envs": 200, "n_steps": 4, "batch_size": 400}


def learner(threads, hooks=None, **settings):
    config = read_config("default", (SETTINGS | {"threads": threads, "device": "cpu"} | settings).items())
    model = task_for(config, hooks or {}).make_learner()
    model.set_logger(Logger(None, []))
    return model


def weights_after_three_updates(model):
    for _ in range(3):
        model.update()
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach()


def test_a_job_runs_beside_the_caller_and_its_error_reaches_it():
    both = threading.Barrier(2, timeout=30)
    result = Helper(True).start(lambda: both.wait() / 0)
    both.wait()
    with pytest.raises(ZeroDivisionError):
        result()


@pytest.mark.parametrize("has_thread", [False, True])
def test_items_that_are_made_ahead_come_in_order(has_thread):
    assert list(Helper(has_thread).ahead(iter(range(100)))) == list(range(100))


def test_the_caller_takes_over_from_a_helper_that_gets_no_time():
    helper = pickle.loads(pickle.dumps(Helper(True)))
    released = threading.Event()
    helper.start(released.wait)
    assert helper.start(threading.get_ident)() == threading.get_ident()
    released.set()


@pytest.mark.slow
@pytest.mark.parametrize(
    "task",
    [{}, {"precision": "bfloat16"}, {"policy": "mlp", "average_rolls": False}, {"target": 50}],
    ids=str,
)
def test_the_weights_do_not_depend_on_the_threads(task):
    alone = weights_after_three_updates(learner(1, **task))
    assert torch.equal(weights_after_three_updates(learner(3, **task)), alone)


@pytest.mark.slow
def test_the_critic_takes_the_second_thread_and_a_user_s_network_gets_torch_s_instead():
    def threads_of_the_critic(model):
        seen = set()
        model.policy.mlp_extractor.value_net.register_forward_hook(lambda *_: seen.add(threading.get_ident()))
        weights_after_three_updates(model)
        return seen

    hooks = {"actor": object_hook("actor", "<object>:actor", lambda inputs: torch.nn.Linear(inputs, 8))}
    assert threads_of_the_critic(learner(2, hooks, actor="<object>:actor")) == {threading.get_ident()}
    assert torch.get_num_threads() == 2
    assert threads_of_the_critic(learner(2)) - {threading.get_ident()}
    assert torch.get_num_threads() == 1
