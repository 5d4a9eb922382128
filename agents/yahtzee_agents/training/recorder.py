"""A run folder for any learner: validations, curves and a final score, which `compare` reads."""

import copy
import json
import os
from collections.abc import Mapping
from contextlib import ExitStack
from importlib.util import find_spec
from numbers import Real
from typing import Self

from yahtzee_agents.configuration.run_files import LOGS, RECORDING
from yahtzee_agents.evaluation.evaluate import DEFAULT_GAMES, evaluate
from yahtzee_agents.evaluation.results import Evaluation
from yahtzee_agents.evaluation.rollouts import MAX_GAMES
from yahtzee_agents.evaluation.stored import Recording
from yahtzee_agents.players.loading import load
from yahtzee_agents.storage import scoring_of
from yahtzee_agents.training import run_folder
from yahtzee_agents.training.validation import validate, validation_curves
from yahtzee_env import __version__
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.goals import TargetLike, goal_of
from yahtzee_env.rules import RulesLike, as_rules
from yahtzee_env.support.extras import require_extra
from yahtzee_env.support.files import expanded

VALIDATION_GAMES = 1000


class Recorder:
    """Records a run of any learner in a folder, which `compare` ranks and plots. It needs no torch.

    Use it in a `with` block, or call `close` at the end. An agent is anything that `evaluate` takes.

    Args:
        folder: A new or empty folder for the run.
        rules: The rules that the learner plays.
        seed: The seed of the run. It also chooses the validation and evaluation dice, which are held out.
            With None, for a run that has no seed, those are the dice of seed 0.
        config: Any settings, to be stored with the run and shown in TensorBoard's HParams tab.
        target: The score that the learner plays for, if any. Results and curves then add the chance of it.
    """

    def __init__(
        self,
        folder: str | os.PathLike[str],
        rules: RulesLike = "official",
        seed: int | None = 0,
        config: Mapping[str, object] | None = None,
        target: TargetLike = None,
    ) -> None:
        self.folder = expanded(folder)
        self.rules = as_rules(rules)
        self.seed = 0 if seed is None else whole_number("seed", seed, 0)
        self.target = goal_of(target).target
        if not isinstance(config, Mapping | None):
            raise InputError(f"config must be a dict of settings, not {quoted(config)}.")
        settings = json.loads(
            json.dumps({str(key): value for key, value in (config or {}).items()}, default=_plain)
        )
        self._recording = Recording(
            version=__version__,
            rules=str(self.rules),
            scoring=scoring_of(self.rules),
            seed=seed and self.seed,
            config=settings,
        )
        if not run_folder.is_free(self.folder):
            other = run_folder.unused(self.folder)
            raise InputError(f"{self.folder} is in use, and is never overwritten. Try the folder {other}.")
        if find_spec("tensorboard") is None:
            require_extra("plots")
        from yahtzee_agents.training.curves import CurveWriter

        with ExitStack() as opened:
            opened.enter_context(run_folder.claimed(self.folder))
            self._store()
            self._curves = CurveWriter(
                self.folder / LOGS, settings | {"rules": str(self.rules), "seed": self.seed}
            )
            opened.callback(self._curves.close)
            self._opened: ExitStack | None = opened.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def validate(
        self,
        agent: object,
        steps: int,
        games: int = VALIDATION_GAMES,
        *,
        sample: bool = False,
        mask: bool | None = None,
    ) -> Evaluation:
        """Evaluate the agent on validation dice, and add the result to the curves.

        Args:
            agent: The learner as it is now.
            steps: How many moves it has learned from, which is the curves' horizontal axis.
            games: How many games to play. Every validation of a run plays the same ones.
            sample: As in `evaluate`.
            mask: As in `evaluate`.

        Returns:
            What `evaluate` returns.
        """
        self._require_open()
        steps = whole_number("steps", steps, 0)
        player = load(agent, self.rules, target=self.target).in_mode(sample, mask)
        result = validate(player, whole_number("games", games, 1, MAX_GAMES), self.seed)
        self.log(validation_curves(result, player.goal), steps)
        self._store(steps=steps)
        return result

    def log(self, values: Mapping[str, float], steps: int) -> None:
        """Add a point to each of your own curves, such as `{"train/loss": 0.3}`."""
        self._require_open()
        try:
            points = {str(name): float(value) for name, value in values.items()}
        except (AttributeError, TypeError, ValueError):
            raise InputError(
                f"Give a dict from each curve's name to a number, not {quoted(values)}."
            ) from None
        self._curves.write(points, whole_number("steps", steps, 0))

    def finish(
        self,
        agent: object,
        games: int = DEFAULT_GAMES,
        seed: int | None = None,
        *,
        sample: bool = False,
        mask: bool | None = None,
    ) -> Evaluation:
        """Evaluate the agent on evaluation dice, and store the result game by game. Call it once.

        Args:
            agent: The learner at the end, or at its best validation.
            games: How many games to play.
            seed: Which dice to play. The default is the run's seed. Runs that finish on one seed are paired.
            sample: As in `evaluate`.
            mask: As in `evaluate`.

        Returns:
            What `evaluate` returns with `per_game=True`.
        """
        self._require_open()
        if self._recording.result:
            raise InputError(
                f"{self.folder} has its result already. To score another agent, use another folder."
            )
        games = whole_number("games", games, 2, MAX_GAMES)
        seed = self.seed if seed is None else seed
        result = evaluate(
            agent, games, seed, self.rules, sample=sample, mask=mask, per_game=True, target=self.target
        )
        self._store(result=copy.deepcopy(result))
        return result

    def close(self) -> None:
        """Close the curves' file, and let other processes into the folder."""
        if self._opened:
            self._opened.close()
            self._opened = None

    def _store(self, **changes: object) -> None:
        """Write `run.json` with these changes, which count only once they are on the disk."""
        changed = self._recording.model_copy(update=changes)
        changed.write(self.folder / RECORDING)
        self._recording = changed

    def _require_open(self) -> None:
        if not self._opened:
            raise InputError(f"The recorder of {self.folder} is closed. Use it inside its `with` block.")


def _plain(value: object) -> float | str:
    """A setting that JSON has no form for."""
    return float(value) if isinstance(value, Real) else str(value)
