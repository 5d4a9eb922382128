"""Tables in mid-game or finished, for the tests and the screenshots."""

from collections.abc import Sequence

from yahtzee_agents.tabletop.agent_move import ask_for_move
from yahtzee_agents.tabletop.table import Table
from yahtzee_env.agent.base import BaseAgent


def played_by(agents: Sequence[BaseAgent], table: Table, turns: int | None = None) -> Table:
    """The table once these agents, one for each seat, have played to the end or to the roll after `turns`."""
    while not table.game.over:
        table = table if table.rolled else table.roll()
        if table.game.turn == turns:
            break
        move = ask_for_move(agents[table.game.seat], table.game, table.draws())
        table = table.play(*move)
    return table
