"""What a page is told of a game, with all scoring done. No view has a die that is not yet rolled.

`page/offline/views.js` makes the same views in the browser, and a test holds the two together.
"""

from collections.abc import Sequence

from yahtzee_agents.coach.hints import Hint, hints
from yahtzee_agents.coach.review import Review, reviews
from yahtzee_agents.evaluation.judging import Cost, JudgedMove, is_mistake, rank_moves
from yahtzee_agents.tabletop.agent_move import AgentMove
from yahtzee_agents.tabletop.judged_game import exact_goal, has_win_chances, judge_exactly, rivals_in
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_app.web.views.catalog import View, card_of
from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.drawing.scene import joker_note
from yahtzee_env.encoding.actions import box_filled_by, dice_kept_by
from yahtzee_env.goals import POINTS, Goal, Win
from yahtzee_env.wording import fault_for_players, move_for_players

ENDINGS = 4
MISTAKES = 10


def game(
    table: Table, shown: AgentMove | None = None, moves: Sequence[View] = (), sitters: Sequence[View] = ()
) -> View:
    """The dice and the cards.

    `shown` is a move about to be made, `moves` is its `analysis`, and `sitters` adds to each seat.
    """
    saved = table.saved
    card = table.game.card
    held, picked = table.holds_or_box(shown.action) if shown else (table.held, None)
    return {
        "real_dice": saved.real_dice,
        "scores_only": saved.scores_only,
        "target": saved.target,
        "judged_by": None if saved.scores_only else goal_at(table).name,
        "rules": card_of(card.rules),
        "seats": [_seat(table, n) | (sitters[n] if sitters else {}) for n in range(len(table.seats))],
        "to_move": table.game.seat,
        "turn": table.game.turn,
        "throws": len(saved.throws),
        "moves": len(table.game.moves),
        "dice": table.dice,
        "rolled": table.rolled,
        "rolls_left": table.game.rolls_left,
        "held": held,
        "just_held": saved.throws[-2].held if len(saved.throws) > 1 else (),
        "picked": picked,
        "choices": table.choices,
        "joker": joker_note(card, table.dice) if table.rolled else None,
        "last_box": table.last and table.last.box,
        "news": phrases.last_box(table),
        "moments": phrases.moments(table),
        "fault": fault_for_players(card.rules, shown.tried) if shown and shown.forfeit else None,
        "analysis": moves or None,
        "over": table.game.over,
        "winners": table.game.winners,
        "result": phrases.result(table) if table.game.over else None,
    }


def goal_at(table: Table) -> Goal:
    """What the next move is judged by."""
    return exact_goal(table.saved, table.game.card, rivals_in(table.game))


def has_estimates(table: Table) -> bool:
    """Whether the next move has estimates of the chance to win: it is in a match, and has no exact chance."""
    return len(table.seats) > 1 and goal_at(table) == POINTS and has_win_chances(table.saved.rules)


def advice(table: Table) -> list[View]:
    card = table.game.card
    return [
        _hint(card, table.dice, one) | {"held": table.holds_or_box(one.action)[0]} for one in _hints_at(table)
    ]


def analysis(table: Table, shown: AgentMove) -> list[View]:
    """Every move beside the one that is about to be made, with the agent's probability if it is known."""
    game = table.game
    estimates = {}
    if shown.to_win and has_estimates(table):
        ranked = rank_moves(Win(len(game.cards)), [game.card, *rivals_in(game)], game.position, shown.action)
        estimates = {move.action: phrases.percent(move.value, 1) for move in ranked}

    def analysed(one: Hint) -> View:
        probability = shown.probabilities[one.action] if shown.probabilities else None
        return _valued(game.card, table.dice, one, shown.to_win) | {
            "probability": probability,
            "odds": None if probability is None else phrases.percent(probability),
            "estimate": estimates.get(one.action),
            "chosen": one.action == shown.action,
        }

    return [analysed(one) for one in _hints_at(table, shown.action)]


def past_move(before: Table, move: AgentMove) -> View:
    """The game as it was before one of its moves, with that move on show."""
    return game(before, move, analysis(before, move))


def history(table: Table) -> list[View]:
    """Every move so far, with what it gave up."""
    return [
        _when(move)
        | _verdict(move, is_best=True, plays_to_win=move.to_win)
        | {"seat": move.seat, "move": move_for_players(move.card, move.position.dice, move.action)}
        for move in judge_exactly(table)
    ]


def review(table: Table, seat: int) -> View:
    judged = reviews(table, judge_exactly)[seat]
    heading = phrases.mistake_count(judged, MISTAKES)
    note = phrases.FOR_POINTS if len(table.seats) > 1 else None
    if any(move.to_win and move.goal == POINTS for move in judged.mistakes):
        heading = phrases.WORDS["departures"].format(count=len(judged.mistakes))
        note = phrases.WORDS["plays_to_win"]
    return _given_up(judged) | {
        "score": judged.score,
        "optimum": judged.optimum,
        "luck": judged.luck,
        "players": [{"name": name} | _given_up(own) for name, own in judged.by_player().items()],
        "heading": heading,
        "mistakes": [
            _when(move)
            | {
                "played": _hint(move.card, move.position.dice, played, move.to_win),
                "best": _hint(move.card, move.position.dice, best),
            }
            for move, played, best in judged.explained(MISTAKES)
        ],
        "note": note,
    }


def _hints_at(table: Table, *also: int) -> list[Hint]:
    game = table.game
    return hints(game.card, game.position, *also, goal=goal_at(table), rivals=rivals_in(game))


def _seat(table: Table, number: int) -> View:
    card = table.game.cards[number]
    typed = zip(table.throwers, table.saved.throws, strict=True) if table.saved.real_dice else ()
    return table.seats[number].model_dump() | {
        "player": table.seats[number].player,
        "final_dice": {throw.box: throw.dice for seat, throw in typed if seat == number and throw.box},
        "entries": card.filled,
        "upper_total": card.upper_total,
        "upper_bonus": card.upper_bonus,
        "yahtzee_bonus": card.yahtzee_bonuses * card.rules.yahtzee_bonus,
        "total": card.total,
    }


def _when(move: JudgedMove) -> View:
    rules = move.card.rules
    return {
        "turn": len(move.card.filled) + 1,
        "roll": rules.rolls - move.position.rolls_left,
        "dice": move.position.dice,
        "by": move.by,
        "fault": fault_for_players(rules, move.tried) if move.illegal else None,
    }


def _given_up(judged: Review) -> View:
    chances = [move.chance_regret for move in judged.moves if move.chance_regret is not None]
    return {"given_up": judged.given_up, "chance_given_up": sum(chances) if chances else None}


def _verdict(move: Cost, is_best: bool, plays_to_win: bool) -> View:
    """What a move gives up. One that `departs` gives up points, but no exact figure makes it a mistake."""
    mistake = is_mistake(move.loss) and not (plays_to_win and move.goal == POINTS)
    return {
        "judged_by": move.goal.name,
        "loss": move.regret,
        "chance_loss": move.chance_regret,
        "verdict": phrases.regret(move.loss, is_best, "%" if move.goal.figure.is_chance else ""),
        "mistake": mistake,
        "departs": is_mistake(move.regret) and not mistake,
    }


def _valued(card: Card, dice: Dice, one: Hint, plays_to_win: bool) -> View:
    chance = one.value if one.goal.figure.is_chance else None
    return _verdict(one, one.is_best, plays_to_win) | {
        "move": move_for_players(card, dice, one.action),
        "expected_score": one.expected_score,
        "chance": chance,
        "chance_text": None if chance is None else phrases.percent(chance, 1),
    }


def _hint(card: Card, dice: Dice, one: Hint, plays_to_win: bool = False) -> View:
    """One move with the coach's figures. A hold has endings to list, and a box has its trade."""
    endings = [] if one.trade else one.endings[:ENDINGS]
    return _valued(card, dice, one, plays_to_win) | {
        "keep": dice_kept_by(card.rules, one.action, dice),
        "box": box_filled_by(card.rules, one.action),
        "endings": [
            {
                "text": phrases.ending(card.rules, end),
                "chance": end.chance,
                "odds": phrases.percent(end.chance),
            }
            for end in endings
        ],
        "trade": one.trade and one.trade._asdict(),
        "upper_bonus": None if one.upper_bonus_chance is None else phrases.percent(one.upper_bonus_chance),
    }
