"""What a page is told, with all scoring done. No view has a token, or a die that is not yet rolled."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from yahtzee_agents.coach.hints import Hint
from yahtzee_agents.coach.review import Form, reviews
from yahtzee_agents.evaluation.judging import is_mistake
from yahtzee_agents.tabletop.names import MAX_NAME
from yahtzee_agents.tabletop.table import Table
from yahtzee_app.cli import phrases
from yahtzee_app.web.live import Live
from yahtzee_app.web.room import Room
from yahtzee_app.web.roster import Roster
from yahtzee_app.web.store import Summary
from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.drawing.scene import joker_note
from yahtzee_env.encoding.actions import box_filled_by, dice_kept_by
from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.rules import Rules, sheet
from yahtzee_env.wording import move_for_players

View = dict[str, Any]

ENDINGS = 4
MISTAKES = 10


def home(roster: Roster, listed: Sequence[Summary], browser: str) -> View:
    return {
        "rules": [
            {
                "name": str(rules),
                "agents": [{"name": n, "about": a} for n, a in roster.offered(rules).items()],
            }
            for rules in roster.all_rules
        ],
        "max_name": MAX_NAME,
        "max_seats": MAX_PLAYERS,
        "tables": [
            one.model_dump(exclude={"seats"})
            | {"seats": [s.model_dump(exclude={"owner"}) | {"mine": s.owner == browser} for s in one.seats]}
            for one in listed
            if not (one.over and one.kind == "watch")
        ],
    }


def table(live: Live, browser: str) -> View:
    room = live.room
    at = live.room.table
    game = live.room.table.game
    held, picked = at.holds_or_box(live.agent_move.action) if live.agent_move else (at.held, None)
    return {
        "id": room.id,
        "kind": room.kind,
        "step": room.step,
        "serial": live.serial,
        "host": browser == room.host,
        "waiting": room.waiting,
        "coach": room.coach,
        "real_dice": at.saved.real_dice,
        "can_undo": browser == room.host and at.can_undo,
        "onlookers": sum(viewer.browser not in room.members for viewer in live.viewers),
        "rules": _rules(game.rules),
        "seats": [_seat(live, number, browser) for number in range(len(at.seats))],
        "to_move": game.seat,
        "turn": game.turn,
        "throws": len(at.saved.throws),
        "dice": at.dice,
        "rolled": at.rolled,
        "rolls_left": game.rolls_left,
        "held": held,
        "just_held": _just_held(at),
        "picked": picked,
        "choices": at.choices,
        "joker": joker_note(game.card, at.dice) if at.rolled else None,
        "last_box": at.last and at.last.box,
        "news": phrases.last_box(at),
        "thinking": live.slow and not live.agent_move,
        "trouble": live.trouble,
        "analysis": _analysis(live),
        "over": game.over,
        "winners": game.winners,
        "result": phrases.result(at) if game.over else None,
    }


def hint(card: Card, dice: Dice, one: Hint) -> View:
    """One move with the coach's figures. Only a hold has endings to list."""
    box = box_filled_by(card.rules, one.action)
    endings = [] if box else one.endings[:ENDINGS]
    return {
        "move": move_for_players(card, dice, one.action),
        "keep": dice_kept_by(card.rules, one.action, dice),
        "box": box,
        "expected_score": one.expected_score,
        "loss": one.regret,
        "verdict": phrases.regret(one.regret),
        "mistake": is_mistake(one.regret),
        "endings": [
            {
                "text": phrases.ending(card.rules, end),
                "chance": end.chance,
                "odds": phrases.percent(end.chance),
            }
            for end in endings
        ],
        "upper_bonus": None if one.upper_bonus_chance is None else phrases.percent(one.upper_bonus_chance),
    }


def advice(at: Table, ranked: Sequence[Hint]) -> list[View]:
    return [hint(at.game.card, at.dice, one) | {"held": at.holds_or_box(one.action)[0]} for one in ranked]


def review(room: Room, number: int) -> View:
    judged = reviews(room.table)[number]
    return {
        "score": judged.score,
        "optimum": judged.optimum,
        "luck": judged.luck,
        "given_up": judged.given_up,
        "heading": phrases.mistake_count(judged, MISTAKES),
        "mistakes": [
            {
                "turn": len(move.card.filled) + 1,
                "roll": move.card.rules.rolls - move.position.rolls_left,
                "dice": move.position.dice,
                "played": hint(move.card, move.position.dice, played),
                "best": hint(move.card, move.position.dice, best),
            }
            for move, played, best in judged.explained(MISTAKES)
        ],
        "note": phrases.FOR_POINTS if len(room.owners) > 1 else None,
    }


def form(room: Room, number: int, listed: Sequence[Summary]) -> View:
    """A person's form, over the games that they finished on their own device under these rules."""
    seat = room.table.seats[number]
    who = room.owners[number]
    past = Form.of(
        [
            one.given_up
            for game in reversed(listed)
            for one in game.seats
            if game.rules == room.table.saved.rules and one.given_up is not None and one.unaided
            if (one.owner, one.name.casefold()) == (who, seat.name.casefold())
        ]
    )
    return {"games": past.games, "text": phrases.form(past), "counted": seat.unaided}


@cache
def _rules(rules: Rules) -> View:
    return {
        "name": str(rules),
        "boxes": [{"name": box.name, "label": box.label, "face": box.face} for box in sheet(rules).values()],
        "dice": rules.dice,
        "rolls": rules.rolls,
        "upper_bonus": rules.upper_bonus,
        "upper_threshold": rules.upper_threshold,
        "yahtzee_bonus": rules.yahtzee_bonus,
    }


def _seat(live: Live, number: int, browser: str) -> View:
    seat = live.room.table.seats[number]
    card = live.room.table.game.cards[number]
    return {
        "name": seat.name,
        "person": seat.person,
        "agent": seat.agent,
        "hinted": seat.hinted,
        "covered": seat.covered,
        "mine": live.room.owners[number] == browser,
        "present": live.present(live.room.owners[number]),
        "replaceable": live.may_hand_over(browser, number),
        "entries": card.filled,
        "upper_total": card.upper_total,
        "upper_bonus": card.upper_bonus,
        "yahtzee_bonus": card.yahtzee_bonuses * card.rules.yahtzee_bonus,
        "total": card.total,
    }


def _just_held(at: Table) -> Sequence[int]:
    """The places that the last roll left alone."""
    return at.saved.throws[-2].held if len(at.saved.throws) > 1 else ()


def _analysis(live: Live) -> list[View] | None:
    """Every move with the agent's probability for it, while a watched agent's move is on show."""
    if not live.agent_move or not live.agent_move.probabilities:
        return None
    at = live.room.table
    chances = live.agent_move.probabilities
    return [
        {
            "move": move_for_players(at.game.card, at.dice, one.action),
            "probability": chances[one.action],
            "odds": phrases.percent(chances[one.action]),
            "expected_score": one.expected_score,
            "loss": one.regret,
            "mistake": is_mistake(one.regret),
            "chosen": one.action == live.agent_move.action,
        }
        for one in live.hints
    ]
