"""Noticing an agent that remembers. Games are played side by side, so such an agent mixes them up."""

from collections.abc import Iterator

from yahtzee_agents.evaluation.rollouts import Played, play
from yahtzee_agents.players.fingerprint import reachable_digest
from yahtzee_agents.players.text import TextAgent
from yahtzee_env.agent.base import BaseAgent
from yahtzee_env.errors import InputError
from yahtzee_env.simulation.arguments import Start
from yahtzee_env.solver import Solution, solve

GAMES = 8  # the most that are played again; never over a tenth of an evaluation's, as an agent may be costly
SMALL = 20  # items; a plan fits in this, and a table that grows does not
_WHY = "Games are played side by side, which mixes up such an agent. With a log, evaluate plays them in turn."
REMEMBERS = f"{{}} plays differently in games that come one at a time, so it remembers earlier moves. {_WHY}"
MAY_REMEMBER = f"{{}} plays by chance and changes its variables, so it may remember earlier moves. {_WHY}"


def memory_warnings(
    agent: BaseAgent, solution: Solution, key: int, together: Played, start: Start | None = None
) -> list[str]:
    """Play the first few games again, one at a time. `together` has them as they were played side by side.

    An agent with randomness of its own never repeats itself, so it is suspected only if its variables change.
    """
    if agent.users_object() is None or isinstance(agent, TextAgent) or len(together.scores) < 2:
        return []
    games = min(GAMES, max(len(together.scores) // 10, 1))

    def moves_alone() -> Iterator[bytes]:
        return (game.chosen.tobytes() for game in play(agent, solution, games, key, at_once=1, start=start))

    alone = list(moves_alone())
    if alone == [moves.tobytes() for moves in together.chosen[:games]]:
        return []
    variables = {reachable_digest(agent.users_object(), SMALL)}
    again = []
    for moves in moves_alone():
        again.append(moves)
        variables.add(reachable_digest(agent.users_object(), SMALL))
    if again == alone:
        return [REMEMBERS.format(agent.name)]
    return [MAY_REMEMBER.format(agent.name)] if len(variables) > 1 else []


def memory_warnings_in_matches(agent: BaseAgent, key: int, games: int) -> list[str]:
    """The same for an agent that has played this many matches. It is tried on a few solitaire games."""
    if agent.users_object() is None or isinstance(agent, TextAgent):
        return []
    solution = solve(agent.rules)
    try:
        together = next(play(agent, solution, min(max(games // 10, 2), 10 * GAMES), key))
        return memory_warnings(agent, solution, key, together)
    except InputError:  # it needs a rival
        return []
