"""Two agents against each other, in pairs of games that keep each seat's dice and swap the agents."""

from collections.abc import Callable, Sequence
from typing import TypedDict

import numpy as np
from numpy.typing import NDArray

from yahtzee_agents.evaluation.evaluate import DEFAULT_GAMES
from yahtzee_agents.evaluation.in_order import acting_in_order, playable_at_once
from yahtzee_agents.evaluation.rollouts import CHUNK, MAX_GAMES
from yahtzee_agents.evaluation.statistics import RunningMeans
from yahtzee_agents.players.loading import load_together
from yahtzee_env import __version__
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.encoding.seeding import Purpose, branches, seed_key
from yahtzee_env.encoding.states import Ints
from yahtzee_env.errors import whole_number
from yahtzee_env.rules import RulesLike
from yahtzee_env.simulation.batch import Batch
from yahtzee_env.simulation.match import play_turn, start_two_player_games, totals
from yahtzee_env.winners import is_winner, win_shares


class Duel(TypedDict):
    """A duel's results. Shares are the first agent's, and a list has an item for each agent.

    Errors are standard errors over the pairs of games, and None with a single pair.
    """

    rules: str
    seed: int
    games: int
    modes: list[str]
    win_share: float  # ties count half
    win_share_error: float | None
    tie_rate: float
    tie_rate_error: float | None
    mean_scores: list[float]
    mean_score_errors: list[float | None]
    illegal_moves: list[int]


class NamedDuel(Duel):
    """What `duel` returns."""

    agents: list[str]
    version: str
    warnings: list[str]


def duel(
    first: object,
    second: object,
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    rules: RulesLike | None = None,
    *,
    sample: bool = False,
    mask: bool | None = None,
    trust: bool = False,
    progress: Callable[[float], None] | None = None,
) -> NamedDuel:
    """Play two agents against each other, in pairs of games that keep the dice and swap the seats.

    The agents may be anything that `evaluate` takes, and the other arguments are as there.
    `sample` and `mask` go to each agent that supports them. An odd number of games is rounded up.

    Returns:
        What `yahtzee duel` prints as JSON. `win_share` is the first agent's, and a tie counts as half.
    """
    games = whole_number("games", games, 1, MAX_GAMES)
    seed = whole_number("seed", seed, 0)
    ours, theirs = agents = load_together([first, second], rules, trust, sample, mask)
    result = play_duel(ours, theirs, games, seed, progress=progress or (lambda share: None))
    warnings = [text for agent in agents for text in agent.warnings()]
    return {"version": __version__, "agents": [ours.name, theirs.name], **result, "warnings": warnings}


def play_duel(
    first: BaseAgent,
    second: BaseAgent,
    games: int,
    seed: int,
    purpose: Purpose = Purpose.EVALUATION,
    progress: Callable[[float], None] = lambda share: None,
) -> Duel:
    """Play two loaded agents against each other, on the dice that a seed has for this purpose."""
    pairs = (whole_number("games", games, 1, MAX_GAMES) + 1) // 2
    key = seed_key(seed, purpose)
    by_pair = RunningMeans()
    illegal_moves = np.zeros(2, np.int64)
    for start in range(0, pairs, CHUNK):
        scores, illegal = _play_pairs((first, second), branches(key, start, min(start + CHUNK, pairs)))
        by_game = win_shares(scores)[..., 0], is_winner(scores).all(axis=-1), scores[..., 0], scores[..., 1]
        by_pair.add(*(measure.mean(axis=0) for measure in by_game))
        illegal_moves += illegal
        progress(by_pair.count / pairs)
    win_share, tie_rate, *mean_scores = by_pair.means
    win_share_error, tie_rate_error, *mean_score_errors = by_pair.errors
    return {
        "rules": str(first.rules),
        "seed": seed,
        "games": 2 * pairs,
        "modes": [first.mode_name, second.mode_name],
        "win_share": win_share,
        "win_share_error": win_share_error,
        "tie_rate": tie_rate,
        "tie_rate_error": tie_rate_error,
        "mean_scores": mean_scores,
        "mean_score_errors": mean_score_errors,
        "illegal_moves": illegal_moves.tolist(),
    }


def _play_pairs(agents: tuple[BaseAgent, BaseAgent], keys: NDArray[np.uint64]) -> tuple[Ints, list[int]]:
    """Play each key's dice twice, with the agents in either order.

    Returns the final scores, as [game of the pair, pair, agent], and each agent's count of illegal moves.
    """
    both = np.tile(keys, 2)
    seats = np.repeat([0, 1], len(keys))
    size = len(both) if playable_at_once(agents) else 1
    parts = [
        _play_games(agents, both[at : at + size], seats[at : at + size]) for at in range(0, len(both), size)
    ]
    scores, illegal_moves = zip(*parts, strict=True)
    return np.concatenate(scores).reshape(2, len(keys), 2), np.sum(illegal_moves, axis=0).tolist()


def _play_games(agents: Sequence[BaseAgent], keys: NDArray[np.uint64], seats: Ints) -> tuple[Ints, list[int]]:
    """Play a game on each key's dice, with the first agent in `seats`. Returns scores and illegal moves."""
    rules = agents[0].rules
    players = [Batch(rules, len(keys)) for _ in agents]
    for batch in players:
        batch.seed(keys)
    start_two_player_games(players, np.arange(len(keys)), seats)
    acts = acting_in_order(agents, players) if playable_at_once(agents) else [agent.act for agent in agents]
    illegal_moves = [0, 0]
    for seat in (0, 1) * len(rules.boxes):
        for player, act in enumerate(acts):
            seated = np.flatnonzero(players[player].games.seat == seat)
            illegal_moves[player] += play_turn(players, player, act, seated)
    return totals(players), illegal_moves
