"""How each stored sample is played on. The release that wrote the samples ran this too, for the results."""

import hashlib

import numpy as np
from gymnasium.vector import VectorEnv

STEPS = 90  # more than two whole games


def last_legal_action(position):
    """A user's own agent, which one of the pickled environments has as its opponent."""
    return position.legal_actions()[-1]


def some_legal_action(mask, step):
    allowed = np.flatnonzero(mask)
    return allowed[step * 7 % len(allowed)]


class Trace:
    """All that a player saw: the final scores as they are, and the rest as a digest."""

    def __init__(self):
        self.scores, self._digest = [], hashlib.sha256()

    def add(self, *values):
        for value in values:
            if isinstance(value, dict):
                self.add(*(value[key] for key in sorted(value)))
            else:
                self._digest.update(np.rint(np.asarray(value, float) * 1e4).astype("<i8").tobytes())

    def summary(self):
        return {"scores": self.scores, "digest": self._digest.hexdigest()[:16]}


def play_single(env):
    trace = Trace()
    for step in range(STEPS):
        action = some_legal_action(env.unwrapped.action_masks(), step)
        observation, reward, over, _, info = env.step(action)
        trace.add(observation, reward, over, info)
        if over:
            trace.scores.append(info["score"])
            trace.add(*env.reset())
    return trace.summary()


def play_batch(env):
    trace = Trace()
    for step in range(STEPS):
        actions = [some_legal_action(mask, step) for mask in env.unwrapped.action_masks()]
        observations, rewards, over, _, info = env.step(np.array(actions))
        trace.add(observations, rewards, over, info)
        trace.scores += info["score"][over].tolist()
    return trace.summary()


def play_stable_baselines_batch(env):
    trace = Trace()
    for step in range(STEPS):
        actions = [some_legal_action(mask, step) for mask in env.env_method("action_masks")]
        observations, rewards, over, infos = env.step(np.array(actions))
        trace.add(observations, rewards, over)
        trace.scores += [info["episode"]["r"] for info in infos if "episode" in info]
    return trace.summary()


def play_pettingzoo(env):
    trace = Trace()
    for step, _ in enumerate(env.agent_iter()):
        observation, reward, over, _, info = env.last()
        trace.add(observation, reward, over, info)
        env.step(None if over else some_legal_action(observation["action_mask"], step))
    trace.scores = [card.total for card in env.cards]
    return trace.summary()


def play_environment(env):
    if hasattr(env, "agent_iter"):
        return play_pettingzoo(env)
    if hasattr(env, "step_wait"):
        return play_stable_baselines_batch(env)
    return play_batch(env) if isinstance(env, VectorEnv) else play_single(env)


def play_game(game):
    """Finish a `Game` whose dice are rolled, with dice that count upwards."""
    for step in range(1000):
        actions = game.position.legal_actions()
        game.play(actions[step * 7 % len(actions)])
        if game.over:
            break
        game.roll([1 + (step + die * die) % 6 for die in range(game.to_roll)])
    return [card.filled for card in game.cards]


def moves_in_whole_games(model, env):
    """A Stable-Baselines3 model's most likely moves, in a batch from `make_vec_env`."""
    trace, observations = Trace(), env.reset()
    for _ in range(STEPS // 3):
        actions, _ = model.predict(observations, deterministic=True, action_masks=env.action_masks())
        observations, _, _, infos = env.step(actions)
        trace.add(actions)
        trace.scores += [info["score"] for info in infos if "episode" in info]
    return trace.summary()
