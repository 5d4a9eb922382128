"""What a run learns to play for. Each task says which environment, policy, buffer and validation it uses.

The rest of training is the same for every task. The solver may score validations, which choose the best
weights, but nothing of it flows back into learning.
"""

from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar

from yahtzee_agents.configuration.run_files import CHANCE_CURVE, SCORE_CURVE, WIN_SHARE_CURVE
from yahtzee_agents.configuration.settings import AUTO_BATCH_SIZES, NETWORK_HOOKS, NETWORK_KEYS, Config
from yahtzee_agents.evaluation.duels import play_duel
from yahtzee_agents.evaluation.evaluate import DEFAULT_GAMES, evaluate
from yahtzee_agents.evaluation.rollouts import play
from yahtzee_agents.evaluation.summary import Tally
from yahtzee_agents.network.tensor_files import Arrays
from yahtzee_agents.network.versus_features import WIN_POINTS
from yahtzee_agents.network.weights import Header, Weights
from yahtzee_agents.players.hooks import NO_HOOKS, Hooks
from yahtzee_agents.players.loading import load, weights_named
from yahtzee_agents.players.sb3_model import StockAgent
from yahtzee_agents.ppo.algorithm import YahtzeePPO
from yahtzee_agents.ppo.buffer import YahtzeeBuffer
from yahtzee_agents.ppo.games import DeviceGames, Games, HostGames
from yahtzee_agents.ppo.policies import policy_arguments
from yahtzee_agents.ppo.vec_env import YahtzeeVecEnv, make_vec_env
from yahtzee_agents.ppo.versus import TargetPolicy, VersusBuffer, VersusPolicy
from yahtzee_agents.training.curves import validation_curves
from yahtzee_agents.training.hook_calls import checked_reward, checked_starts
from yahtzee_agents.training.learner_state import policy_tensors, require_saved_copy_agrees
from yahtzee_agents.training.opponents import load_opponent
from yahtzee_agents.training.provenance import commit
from yahtzee_env import ArrayGame, __version__
from yahtzee_env.encoding.seeding import Purpose, seed_key
from yahtzee_env.encoding.tables import highest_score
from yahtzee_env.rules import Rules
from yahtzee_env.solver import solve


class Task(ABC):
    """One run's task. Making it loads whatever the config names, so a wrong name is refused early."""

    environment: ClassVar[Any]  # its id in Gymnasium
    buffer_class: ClassVar[type[YahtzeeBuffer]] = YahtzeeBuffer
    points_per_reward: ClassVar[float]  # what a reward of 1 from the environment counts as
    headline: ClassVar[str]  # the validation curve that chooses the best weights

    def __init__(self, config: Config, hooks: Hooks) -> None:
        self.config = config
        self.hooks = hooks
        self.rules = Rules(config.rules)

    @classmethod
    @abstractmethod
    def policy_arguments(cls, config: Config, hooks: Hooks) -> dict[str, Any]:
        """`MaskablePPO`'s `policy` and `policy_kwargs`."""

    @classmethod
    @abstractmethod
    def sample_env(cls, config: Config) -> YahtzeeVecEnv:
        """One game with the task's spaces, for which nothing has to be loaded."""

    @property
    @abstractmethod
    def policy_name(self) -> Any:
        """The kind of policy, as a weights file names it."""

    @abstractmethod
    def make_env(self) -> YahtzeeVecEnv:
        """The games that the learner trains on."""

    @abstractmethod
    def validate(self, model: YahtzeePPO) -> dict[str, float]:
        """Play the torch policy's most likely moves on validation dice. Returns a point for each curve."""

    @abstractmethod
    def evaluate(self, folder: Path) -> dict[str, Any]:
        """The final results of a run's best weights, on held-out dice."""

    def earlier_config(self) -> Config | None:
        """The config of a run whose weights this one must begin with, if it has to train them first."""
        return None

    def follow(self, model: YahtzeePPO) -> None:  # noqa: B027 (most tasks need nothing here)
        """Keep up with the learner. This is called as a run begins, and after each update."""

    def state(self) -> Arrays:
        """What a checkpoint must hold of the task."""
        return {}

    def restore(self, model: YahtzeePPO, state: Arrays) -> None:  # noqa: B027
        """Take up a checkpoint's `state`, in place of the first call of `follow`."""

    def make_learner(self) -> YahtzeePPO:
        """A new learner for this task."""
        return YahtzeePPO(
            self.config,
            self._make_games(),
            self.points_per_reward,
            rollout_buffer_class=self.buffer_class,
            **self.policy_arguments(self.config, self.hooks),
        )

    def _make_games(self) -> Games:
        """New games, which are on the learner's device unless the run needs the host."""
        config = self.config
        env = self.make_env()
        env.seed(config.seed)
        env.reset()
        if config.on_host:
            return HostGames(
                env, config.device, checked_reward(self.hooks["reward"]) if config.reward else None
            )
        game = ArrayGame(self.rules, config.target or None, "torch", config.device, autoreset=True)
        return DeviceGames(env, game, config.rollout_steps)

    def weights_of(self, model: YahtzeePPO, check: bool = True) -> Weights:
        """The learner's weights. With `check`, they are first seen to play, when loaded, as they do now."""
        header = Header(
            environment=self.environment,
            policy=self.policy_name,
            rules=self.config.rules,
            steps=model.num_timesteps,
            version=__version__,
            commit=commit(),
            config=self.config.model_dump(),
        )
        weights = Weights(header, policy_tensors(model.policy))
        if check:
            require_saved_copy_agrees(model, weights, self.hooks)
        return weights


class PointsTask(Task):
    """Score as many points as possible, alone."""

    environment = "Yahtzee-v0"
    points_per_reward = 1.0
    headline = SCORE_CURVE

    def __init__(self, config: Config, hooks: Hooks) -> None:
        super().__init__(config, hooks)
        self._solution = solve(self.rules, target=config.target or None)
        self._learner: YahtzeePPO | None = None

    @classmethod
    def policy_arguments(cls, config: Config, hooks: Hooks) -> dict[str, Any]:
        return policy_arguments(config, hooks)

    @classmethod
    def sample_env(cls, config: Config) -> YahtzeeVecEnv:
        return make_vec_env(1, rules=config.rules)

    @property
    def policy_name(self) -> str:
        return "own" if self.config.hooks(NETWORK_HOOKS) else self.config.policy

    def make_env(self) -> YahtzeeVecEnv:
        def progress() -> float:
            return self._learner.num_timesteps / self.config.total_steps if self._learner else 0.0

        starts = checked_starts(self.hooks["starts"], self.rules, progress) if self.config.starts else None
        return make_vec_env(self.config.games_at_once, rules=self.rules, starts=starts)

    def make_learner(self) -> YahtzeePPO:
        self._learner = super().make_learner()
        return self._learner

    def validate(self, model: YahtzeePPO) -> dict[str, float]:
        agent = StockAgent(model, self.rules)
        key = seed_key(self.config.seed, Purpose.VALIDATION)
        played = play(agent, self._solution, self.config.validation_games, key)
        return validation_curves(Tally(agent, self._solution).add_all(played).result(self.config.seed))

    def evaluate(self, folder: Path) -> dict[str, Any]:
        return dict(evaluate(folder, self.config.evaluation_games, self.config.seed, self.rules, trust=True))


class TargetTask(PointsTask):
    """Reach a target score, alone."""

    environment = "YahtzeeTarget-v0"
    points_per_reward = 2 * WIN_POINTS  # as far as a win is from a loss
    headline = CHANCE_CURVE
    policy_name = "target"

    @classmethod
    def policy_arguments(cls, config: Config, hooks: Hooks) -> dict[str, Any]:
        return _on_a_frozen_policy(TargetPolicy, config)

    @classmethod
    def sample_env(cls, config: Config) -> YahtzeeVecEnv:
        return make_vec_env(1, rules=config.rules, target=config.target)

    def make_env(self) -> YahtzeeVecEnv:
        return make_vec_env(self.config.games_at_once, rules=self.rules, target=self.config.target)

    def earlier_config(self) -> Config | None:
        """Its policy is built on one that plays for points, which the default recipe trains."""
        if self.config.start_from:
            return None
        shared = {"rules", "seed", *NETWORK_KEYS, "average_rolls", "threads", "precision", "device"}
        steps = min(max(self.config.total_steps, min(AUTO_BATCH_SIZES)), Config().steps)
        return Config(
            **self.config.model_dump(include=shared), steps=steps, validations=1, evaluation_games=2
        )


class WinningTask(Task):
    """Beat an opponent in a two-player game."""

    environment = "YahtzeeVersus-v0"
    buffer_class = VersusBuffer
    points_per_reward = WIN_POINTS
    headline = WIN_SHARE_CURVE
    policy_name = "versus"

    def __init__(self, config: Config, hooks: Hooks) -> None:
        super().__init__(config, hooks)
        self._opponent = load_opponent(config)

    @classmethod
    def policy_arguments(cls, config: Config, hooks: Hooks) -> dict[str, Any]:
        return _on_a_frozen_policy(VersusPolicy, config)

    @classmethod
    def sample_env(cls, config: Config) -> YahtzeeVecEnv:
        return make_vec_env(1, rules=config.rules, opponent=None)

    def make_env(self) -> YahtzeeVecEnv:
        return make_vec_env(self.config.games_at_once, rules=self.rules, opponent=self._opponent.agent)

    def validate(self, model: YahtzeePPO) -> dict[str, float]:
        agent = StockAgent(model, self.rules)
        rival = self._opponent.reference(lambda: self.weights_of(model))
        result = play_duel(agent, rival, self.config.validation_games, self.config.seed, Purpose.VALIDATION)
        return {WIN_SHARE_CURVE: result["win_share"], "validation/mean_score": result["mean_scores"][0]}

    def evaluate(self, folder: Path) -> dict[str, Any]:
        """A duel, after the agent's results alone."""
        games, seed = self.config.evaluation_games, self.config.seed
        agent = load(folder, self.rules)
        alone = evaluate(agent, min(games, DEFAULT_GAMES), seed)
        opponent = load_opponent(self.config)  # afresh, in case training has changed a user's agent
        result = play_duel(agent, opponent.reference(lambda: weights_named(folder, self.rules)), games, seed)
        return {
            **alone,
            "duel": result,
            "win_share": result["win_share"],
            "win_share_error": result["win_share_error"],
        }

    def follow(self, model: YahtzeePPO) -> None:
        self._opponent.follow(model.num_timesteps, lambda: self.weights_of(model))

    def state(self) -> Arrays:
        return self._opponent.state()

    def restore(self, model: YahtzeePPO, state: Arrays) -> None:
        self._opponent.restore(state, model.num_timesteps, lambda: self.weights_of(model))


TASKS: dict[str, type[Task]] = {"points": PointsTask, "winning": WinningTask, "target": TargetTask}


def task_for(config: Config, hooks: Hooks = NO_HOOKS) -> Task:
    return TASKS[config.task](config, hooks)


def _on_a_frozen_policy(policy: type[VersusPolicy], config: Config) -> dict[str, Any]:
    keywords = policy_arguments(config, {})["policy_kwargs"]
    return {
        "policy": policy,
        "policy_kwargs": keywords | {"highest_score": highest_score(Rules(config.rules))},
    }
