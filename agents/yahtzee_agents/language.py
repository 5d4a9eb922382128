"""Problems and rewards for training language models. Both come from the solver, so say that it taught."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TypedDict, cast

import numpy as np

from yahtzee_agents.evaluation.rollouts import CHUNK, NO_MOVE, play_slots
from yahtzee_agents.players.loading import load
from yahtzee_agents.players.prompt import prompt
from yahtzee_env.encoding.seeding import Purpose, branches, seed_key
from yahtzee_env.errors import InputError, quoted, whole_number
from yahtzee_env.goals import POINTS
from yahtzee_env.position import Position
from yahtzee_env.rules import RulesLike
from yahtzee_env.solver.judges import judge_for, solution_for
from yahtzee_env.solver.regret import Values, regrets

__all__ = ["problems", "reward", "trl_reward"]

MAX_PROBLEMS = 1_000_000  # a few gigabytes of prompts
NO_MOVE_PENALTY = 1.0  # points below the worst legal move

Message = Mapping[str, object]  # of a chat, with its `role` and its `content`


class Problem(TypedDict):
    """One position to ask a language model about. It is a plain dict of texts."""

    prompt: str
    position: str  # as `Position.to_json` gives it
    answer: str  # the best move, in words


def problems(
    count: int, rules: RulesLike = "official", agent: object = "optimal", seed: int = 0
) -> list[Problem]:
    """Positions from an agent's games, each with its prompt and its best move.

    They come game by game, in the order of play, on dice that evaluation and validation never use.
    A longer list begins with the shorter one of the same seed.

    Args:
        count: How many to give.
        rules: The rules to play.
        agent: Anything that `load` takes. It only leads to the positions: the answers are the solver's.
        seed: Which dice to play.

    Returns:
        A list of dicts, each with `prompt`, `position` (JSON text) and `answer` (the best move, in words).
    """
    count = whole_number("count", count, 0, MAX_PROBLEMS)
    key = seed_key(whole_number("seed", seed, 0), Purpose.PROBLEMS)
    player = load(agent, rules)
    judge = judge_for(player.rules, POINTS)
    longest_game = len(player.rules.boxes) * player.rules.rolls
    found: list[Problem] = []
    games = 0
    while (missing := count - len(found)) > 0:
        more = min(math.ceil(missing / longest_game), CHUNK)  # so a costly agent plays no game too many
        played = play_slots(player, judge, branches(key, games, games + more))
        games += more
        game, turn, roll = np.nonzero(played.chosen[:, :, ::-1] != NO_MOVE)
        positions = played.positions(game, turn, player.rules.rerolls - roll)[:missing]
        found += [
            Problem(prompt=prompt(position), position=position.to_json(), answer=position.format_move(best))
            for position, best in zip(positions, judge.solution.best_action(positions), strict=True)
        ]
    return found


def reward(position: Position | str, reply: str) -> float:
    """Minus the regret of a reply's move, in points. So a best move gets 0.

    A reply with no legal move gets one point less than the position's worst legal move.

    Args:
        position: A `Position`, or its JSON.
        reply: The model's whole reply, which is read as `text_agent` reads it.
    """
    if not isinstance(reply, str):
        raise InputError(f"A reply must be text, not {quoted(reply)}. For chat messages, use trl_reward.")
    position = position if isinstance(position, Position) else Position.from_json(position)
    regret_of = _regrets(position)
    try:
        return 0.0 - float(regret_of[position.parse_move(reply)])
    except InputError:
        return -float(regret_of[np.isfinite(regret_of)].max()) - NO_MOVE_PENALTY


def trl_reward(
    completions: Sequence[str | Sequence[Message]], position: Sequence[Position | str], **others: object
) -> list[float]:
    """`reward`, as TRL's trainers call it. Give it as `reward_funcs`, with a dataset of `problems`.

    Args:
        completions: Each is a text, or a list of chat messages, of which the assistant's last is read.
        position: The dataset's column of that name, with an item for each completion.
        **others: Whatever else the trainer passes, which is ignored.
    """
    if (
        isinstance(completions, str)
        or isinstance(position, str | Position)
        or len(completions) != len(position)
    ):
        raise InputError("Give a list of completions, and a list with the position of each.")
    return [reward(one, _reply_in(completion)) for one, completion in zip(position, completions, strict=True)]


def _reply_in(completion: str | Sequence[Message]) -> str:
    """The text of a completion. A message's content is a text, a list of parts, or absent in a tool call."""
    if isinstance(completion, str):
        return completion
    if not isinstance(completion, Sequence) or not all(isinstance(one, Mapping) for one in completion):
        raise InputError(f"A completion must be text or a list of chat messages, not {quoted(completion)}.")
    messages = cast(Sequence[Message], completion)
    said = [message.get("content") for message in messages if message.get("role", "assistant") == "assistant"]
    content = said[-1] if said else None
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content)
    return str(content or "")


@lru_cache(maxsize=1024)  # a trainer asks about each position many times in a row
def _regrets(position: Position) -> Values:
    """Each action's regret, which is infinite where the rules forbid it."""
    if not position.open_boxes:
        raise InputError("The game is over in this position, so no move can be rewarded.")
    values = solution_for(position.rules).action_values(position)
    return regrets(np.tile(values, (len(values), 1)), np.arange(len(values)))
