"""A judged game, shown as a live table, as plain lines, as a GIF or as JSON."""

import io
import time
from dataclasses import dataclass
from pathlib import Path

from rich.live import Live
from rich.text import Text

from yahtzee_agents.evaluation.judging import JudgedMove, is_mistake
from yahtzee_agents.tabletop.files import GameFile
from yahtzee_agents.tabletop.judged_game import judge_table
from yahtzee_app.cli.console import console, printable, say
from yahtzee_env.card import Card
from yahtzee_env.dice import spaced
from yahtzee_env.drawing.picture import picture
from yahtzee_env.drawing.scene import Scene, announce_winners
from yahtzee_env.drawing.text import plain_text, rich_text
from yahtzee_env.encoding.actions import box_filled_by
from yahtzee_env.errors import InputError
from yahtzee_env.goals import Goal
from yahtzee_env.support.files import write_atomically
from yahtzee_env.winners import winning_seats
from yahtzee_env.wording import move_in_brief

RECENT_MOVES = 9
FINAL_PAUSE = 4.0  # seconds on a GIF's last frame


@dataclass(frozen=True)
class Replay:
    """A game whose every move has been judged, and the ways to show it."""

    names: list[str]  # one for each seat
    modes: list[str] | None  # a saved game does not know them
    seed: int | None
    moves: list[JudgedMove]
    over: bool = True

    @classmethod
    def of(cls, path: Path, goal: Goal) -> "Replay":
        """A saved game, as far as it has gone. Its agents are not loaded."""
        table = GameFile.open(path).table
        if table.saved.scores_only:
            raise InputError(f"{path} has only each turn's final dice, so it has no moves to show.")
        if not (moves := judge_table(table, goal)):
            raise InputError(f"{path} has no moves yet. Continue it with: yahtzee play --resume FILE")
        return cls([seat.name for seat in table.seats], None, table.saved.seed, moves, table.game.over)

    @property
    def goal(self) -> Goal:
        """What the moves were judged by."""
        return self.moves[0].goal

    def animate(self, delay: float) -> None:
        """Draw the game in a terminal, a move at a time, and end on each seat's costliest moves."""
        screen = console()
        ascii_only = screen.options.ascii_only
        with Live(console=screen, auto_refresh=False, transient=True) as live:
            for count, move in enumerate(self.moves, 1):
                recent = [m for m in self.moves[:count] if m.seat == move.seat][-RECENT_MOVES:]
                table = rich_text(_scene(move), ascii_only, _move_table(recent))
                if len(self.names) > 1:
                    totals = enumerate(self._totals(self.moves[: count - 1]))
                    table.append(
                        "\n" + "   ".join(f"Seat {seat + 1}: {total}" for seat, total in totals), "bold"
                    )
                live.update(Text.assemble(self._title(move.seat), "\n", table, no_wrap=True), refresh=True)
                time.sleep(delay)
        for seat in range(len(self.names)):
            mistakes = sorted((m for m in self._moves_of(seat) if is_mistake(m.loss)), key=lambda m: -m.loss)
            notes = (
                [Text("The costliest moves:", "bold"), *_move_table(mistakes[: RECENT_MOVES - 1])]
                if mistakes
                else []
            )
            say(self._title(seat))
            screen.print(rich_text(self._final_scene(seat), ascii_only, notes), no_wrap=True, overflow="crop")
        self._print_totals()

    def print_moves(self, delay: float) -> None:
        """Print a plain line for each move, and then the cards."""
        print(self._title(*range(len(self.names))))
        several = len(self.names) > 1
        dice = self.moves[0].card.rules.dice
        seat_heading = "Seat  " if several else ""
        print(f"\n{seat_heading}Turn  {'Dice':<{2 * dice + 1}}{'Move':<30}{'Best move':<23}Lost")
        for move in self.moves:
            who = f"{move.seat + 1:>4}  " if several else ""
            when = f"{who}{len(move.card.filled) + 1:>4}"
            best = move.position.format_move(move.best_action)
            line = f"{when}  {spaced(move.position.dice)}  {_played(move):<30}{best:<22}{move.loss:5.2f}"
            print(line, flush=True)
            time.sleep(delay)
        for seat in range(len(self.names)):
            print(f"\n{self._title(seat)}\n{plain_text(self._final_scene(seat))}", end="")
        self._print_totals()

    def save_gif(self, path: Path, delay: float) -> None:
        frames = []
        lost = [0.0] * len(self.names)
        for move in self.moves:
            lost[move.seat] += move.loss
            notes = [
                ("Move", _played(move)),
                ("Best move", move.position.format_move(move.best_action)),
                ("Chance lost, %" if self.goal.figure.is_chance else "Points lost", f"{move.loss:.2f}"),
                ("Lost this game", f"{lost[move.seat]:.2f}"),
            ]
            frames.append(picture(_scene(move), self._title(move.seat), notes))
        for seat, total in enumerate(lost):
            frames.append(
                picture(self._final_scene(seat), self._title(seat), [("Lost this game", f"{total:.2f}")])
            )
        pauses = [max(delay, 0.02)] * len(self.moves) + [FINAL_PAUSE] * len(self.names)
        data = io.BytesIO()
        durations = [round(1000 * pause) for pause in pauses]
        frames[0].save(data, "GIF", save_all=True, append_images=frames[1:], duration=durations, loop=0)
        write_atomically(path, data.getvalue())

    def as_json(self) -> dict[str, object]:
        seats = range(len(self.names))
        totals = self._totals(self.moves)
        return {
            "rules": str(self.moves[0].card.rules),
            "seed": self.seed,
            "games": int(self.over),
            "agents": self.names,
            "modes": self.modes,
            "illegal_moves": [self._illegal(seat) for seat in seats],
            "scores": totals,
            "winners": winning_seats(totals) if self.over else [],
            **self.goal.recorded,
            self.goal.figure.regrets_key: [
                sum(m.goal_regret for m in self._moves_of(seat)) for seat in seats
            ],
            "regrets": [sum(m.regret for m in self._moves_of(seat)) for seat in seats],
        }

    def _totals(self, moves: list[JudgedMove]) -> list[int]:
        latest = {move.seat: move.card_after.total for move in moves}
        return [latest.get(seat, 0) for seat in range(len(self.names))]

    def _moves_of(self, seat: int) -> list[JudgedMove]:
        return [move for move in self.moves if move.seat == seat]

    def _lost(self, seat: int) -> float:
        return sum(move.loss for move in self._moves_of(seat))

    def _illegal(self, seat: int) -> int:
        return sum(move.illegal for move in self._moves_of(seat))

    def _final_scene(self, seat: int) -> Scene:
        if not self.over:
            cards = [Card.of(rules=self.moves[0].card.rules), *(m.card_after for m in self._moves_of(seat))]
            return Scene(cards[-1], (), cards[-1].rules.rerolls)
        last = self._moves_of(seat)[-1]
        return Scene(last.card_after, last.position.dice, 0)

    def _title(self, *seats: int) -> str:
        players = ", ".join(map(self._name, seats))
        title = f"{players} under {self.moves[0].card.rules}"
        title += "".join(f", for {target}" for target in self.goal.recorded.values())
        return title if self.seed is None else f"{title}, seed {self.seed}"

    def _name(self, seat: int) -> str:
        return printable(self.names[seat]) + (f" (seat {seat + 1})" if len(self.names) > 1 else "")

    def _print_totals(self) -> None:
        for seat in range(len(self.names)):
            total = self._final_scene(seat).card.total
            by_chance = self.goal.figure.is_chance
            unit = f"percentage points of chance for {self.goal.target}" if by_chance else "expected points"
            say(f"{self._name(seat)} scored {total}, and gave up {self._lost(seat):.2f} {unit}.", "bold")
            if self.modes:
                say(f"Moves: {self.modes[seat]}. Illegal, and so forfeited: {self._illegal(seat)}.", "dim")
        if not self.over:
            say("The game is not finished.", "bold")
        elif len(self.names) > 1:
            say(
                announce_winners([*map(self._name, range(len(self.names)))], self._totals(self.moves)) + ".",
                "bold",
            )


def _scene(move: JudgedMove) -> Scene:
    return Scene(move.card, move.position.dice, move.position.rolls_left, move.action)


def _played(move: JudgedMove) -> str:
    gained = (
        f" (+{move.card_after.total - move.card.total})"
        if box_filled_by(move.card.rules, move.action)
        else ""
    )
    if move.illegal:
        return f"forfeit {_brief(move, move.action)}{gained}"
    return move.position.format_move(move.action) + gained


def _brief(move: JudgedMove, action: int) -> str:
    return move_in_brief(move.card.rules, move.position.dice, action)


def _move_table(moves: list[JudgedMove]) -> list[Text]:
    """A line for each move, narrow enough to fit beside the card in 80 columns."""
    lines = [Text(f"{'Dice':<7}{'Move':<18}{'Best move':<17}{'Lost':>6}", "underline")]
    for move in moves:
        played = _brief(move, move.action)
        best = _brief(move, move.best_action)
        if move.illegal:
            played = f"!{played}"
        style = "red" if is_mistake(move.loss) else "yellow" if move.loss else "green"
        dice = "".join(map(str, move.position.dice))
        lines.append(Text.assemble(f"{dice:<7}{played:<18}", (f"{best:<17}{move.loss:6.2f}", style)))
    return lines
