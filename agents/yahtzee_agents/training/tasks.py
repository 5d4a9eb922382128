"""A task is a run's goal and the policy that learns it: its games, its validation and its final evaluation.

The solver may score validations, which choose the best weights, but nothing of it flows back into learning.
"""

from pathlib import Path
from typing import ClassVar

from yahtzee_agents.configuration.settings import AUTO_BATCH_SIZES, NETWORK_HOOKS, NETWORK_KEYS, Config
from yahtzee_agents.evaluation.duels import play_duel
from yahtzee_agents.evaluation.evaluate import DEFAULT_GAMES, evaluate
from yahtzee_agents.network.weights import Header, Weights
from yahtzee_agents.players.loading import agent_of, weights_named
from yahtzee_agents.players.sb3_model import StockAgent
from yahtzee_agents.plugins.hooks import NO_HOOKS, Hooks
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.ppo.buffer import YahtzeeBuffer
from yahtzee_agents.ppo.games import DeviceGames, Games, HostGames
from yahtzee_agents.ppo.policies import policy_arguments
from yahtzee_agents.ppo.vec_env import YahtzeeVecEnv, make_vec_env
from yahtzee_agents.ppo.versus_buffer import VersusBuffer
from yahtzee_agents.storage import Arrays
from yahtzee_agents.training.hook_calls import checked_reward, checked_starts
from yahtzee_agents.training.learner_state import policy_tensors
from yahtzee_agents.training.opponents import load_opponent
from yahtzee_agents.training.provenance import commit
from yahtzee_agents.training.validation import validate, validation_curves
from yahtzee_env import ArrayGame, __version__
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Purpose
from yahtzee_env.goals import Goal, Win
from yahtzee_env.migrations import Fields
from yahtzee_env.rules import Rules
from yahtzee_env.solver.judges import judge_for


class Task:
    """Playing alone, for any goal. Making it loads what the config names, so a mistake is refused early."""

    buffer_class: ClassVar[type[YahtzeeBuffer]] = YahtzeeBuffer

    def __init__(self, config: Config, hooks: Hooks, trust: bool) -> None:
        self.config = config
        self.hooks = hooks
        self.rules = Rules(config.rules)
        self._learner: YahtzeePPO | None = None
        self._policy_arguments = policy_arguments(config, hooks)
        self._load(trust)

    @classmethod
    def sample_env(cls, config: Config) -> YahtzeeVecEnv:
        """One game with the task's spaces, for which nothing has to be loaded."""
        return make_vec_env(1, rules=config.rules, goal=config.goal)

    def first_phase(self) -> "Task | None":
        """The task of training the frozen policy, if the goal is learned on top of one."""
        config = self.config
        if config.policy_kind == config.policy:
            return None
        shared = {"rules", "seed", *NETWORK_KEYS, "average_rolls", "threads", "precision", "device"}
        steps = min(max(config.total_steps, min(AUTO_BATCH_SIZES)), Config().steps)
        for_points = Config(**config.model_dump(include=shared), steps=steps, validations=1)
        return task_for(for_points.sized(), self._network_hooks)

    def make_learner(self) -> YahtzeePPO:
        self._learner = YahtzeePPO(
            self.config, self._make_games(), rollout_buffer_class=self.buffer_class, **self._policy_arguments
        )
        return self._learner

    def validate(self, model: YahtzeePPO) -> dict[str, float]:
        """Play the torch policy's most likely moves on validation dice. Returns a point for each curve."""
        agent = StockAgent(model, self.rules)
        return validation_curves(validate(agent, self.config.validation_games, self.config.seed), agent.goal)

    def evaluate(self, folder: Path, per_game: bool = False) -> Fields:
        """The final results of a run's best weights, on held-out dice."""
        games, seed = self.config.evaluation_games, self.config.seed
        return dict(evaluate(self._best_agent(folder), games, seed, per_game=per_game))

    def follow(self, model: YahtzeePPO) -> None:
        """Keep up with the learner. This is called as a run begins, and after each update."""

    def state(self) -> Arrays:
        """What a checkpoint must hold of the task."""
        return {}

    def restore(self, model: YahtzeePPO, state: Arrays) -> None:
        """Take up a checkpoint's `state`, in place of the first call of `follow`."""

    def weights_of(self, model: YahtzeePPO, hook_digests: dict[str, str] | None = None) -> Weights:
        header = Header(
            environment=self.config.goal.environment,
            policy="own" if self._network_hooks else self.config.policy_kind,  # type: ignore[arg-type]
            rules=self.config.rules,
            steps=model.num_timesteps,
            version=__version__,
            commit=commit(),
            config=self.config.model_dump(),
            hooks=hook_digests or {},
        )
        return Weights(header, policy_tensors(model.policy))

    def agent_of(self, weights: Weights) -> BaseAgent:
        """The agent that `load` would make of this run's weights."""
        return agent_of(weights, self._network_hooks, self.rules)

    @property
    def _network_hooks(self) -> Hooks:
        return {key: hook for key, hook in self.hooks.items() if key in NETWORK_HOOKS}

    def _load(self, trust: bool) -> None:
        judge_for(self.rules, self.config.goal)

    def _best_agent(self, folder: Path) -> BaseAgent:
        agent = self.agent_of(weights_named(folder, self.rules))
        agent.name = str(folder)
        return agent

    def _make_env(self) -> YahtzeeVecEnv:
        def progress() -> float:
            return self._learner.num_timesteps / self.config.total_steps if self._learner else 0.0

        starts = checked_starts(self.hooks["starts"], self.rules, progress) if self.config.starts else None
        return make_vec_env(self.config.games_at_once, rules=self.rules, starts=starts, goal=self.config.goal)

    def _make_games(self) -> Games:
        """New games, which are on the learner's device unless the run needs the host."""
        config = self.config
        env = self._make_env()
        env.seed(config.seed)
        env.reset()
        if config.on_host:
            return HostGames(
                env, config.device, checked_reward(self.hooks["reward"]) if config.reward else None
            )
        game = ArrayGame(self.rules, config.goal.target, "torch", config.device, autoreset=True)
        return DeviceGames(env, game, config.rollout_steps)


class MatchTask(Task):
    """Beating an opponent in a two-player game."""

    buffer_class = VersusBuffer

    @classmethod
    def sample_env(cls, config: Config) -> YahtzeeVecEnv:
        return make_vec_env(1, rules=config.rules, opponent=None)

    def validate(self, model: YahtzeePPO) -> dict[str, float]:
        agent = StockAgent(model, self.rules)
        rival = self._opponent.reference(self.weights_of(model))
        result = play_duel(agent, rival, self.config.validation_games, self.config.seed, Purpose.VALIDATION)
        return {Win().figure.curve: result["win_share"], "validation/mean_score": result["mean_scores"][0]}

    def evaluate(self, folder: Path, per_game: bool = False) -> Fields:
        """A duel, after the agent's results alone."""
        games, seed = self.config.evaluation_games, self.config.seed
        agent = self._best_agent(folder)
        alone = evaluate(agent, min(games, DEFAULT_GAMES), seed)
        self._load(self._trust)  # afresh, in case training has changed a user's agent
        duel = play_duel(agent, self._opponent.reference(weights_named(folder, self.rules)), games, seed)
        return {
            **alone,
            "duel": duel,
            "win_share": duel["win_share"],
            "win_share_error": duel["win_share_error"],
        }

    def follow(self, model: YahtzeePPO) -> None:
        self._opponent.follow(model.num_timesteps, lambda: self.weights_of(model))

    def state(self) -> Arrays:
        return self._opponent.state()

    def restore(self, model: YahtzeePPO, state: Arrays) -> None:
        self._opponent.restore(state, model.num_timesteps, self.weights_of(model))

    def _load(self, trust: bool) -> None:
        self._trust = trust
        self._opponent = load_opponent(self.config, self.agent_of, trust)

    def _make_env(self) -> YahtzeeVecEnv:
        return make_vec_env(self.config.games_at_once, rules=self.rules, opponent=self._opponent.agent)


TASKS: dict[type[Goal], type[Task]] = {Win: MatchTask}  # any other goal is played alone


def task_class(config: Config) -> type[Task]:
    return TASKS.get(type(config.goal), Task)


def task_for(config: Config, hooks: Hooks = NO_HOOKS, trust: bool = False) -> Task:
    return task_class(config)(config, hooks, trust)
