"""What a page is told. It draws this and works nothing out; no view has a token or a die not yet rolled."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from yahtzee_agents.coach.hints import SLIGHT, Hint
from yahtzee_agents.coach.review import Form, reviews
from yahtzee_agents.tabletop.names import MAX_NAME
from yahtzee_agents.tabletop.table import Table
from yahtzee_app import phrases
from yahtzee_app.web.live import Live
from yahtzee_app.web.room import Room
from yahtzee_app.web.roster import Roster
from yahtzee_app.web.store import Summary
from yahtzee_env.boxes import Dice
from yahtzee_env.card import Card
from yahtzee_env.dice import N_HOLDS, REROLLS, kept
from yahtzee_env.drawing.scene import joker_note
from yahtzee_env.game import MAX_PLAYERS
from yahtzee_env.rules import Rules, sheet

View = dict[str, Any]

ENDINGS, MISTAKES = 4, 10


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
    room, at, game = live.room, live.room.table, live.room.table.game
    held, picked = at.gesture(live.thought.action) if live.thought else (at.held, None)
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
        "thinking": live.slow and not live.thought,
        "trouble": live.trouble,
        "analysis": _analysis(live),
        "over": game.over,
        "winners": game.winners,
        "result": phrases.result(at) if game.over else None,
    }


def hint(card: Card, dice: Dice, one: Hint) -> View:
    keeps = one.action < N_HOLDS
    return {
        "move": phrases.move(card, dice, one.action),
        "keep": kept(tuple(sorted(dice)), one.action) if keeps else None,
        "box": None if keeps else card.rules.boxes[one.action - N_HOLDS],
        "expected_score": one.expected_score,
        "loss": one.loss,
        "verdict": phrases.loss(one.loss),
        "mistake": one.loss >= SLIGHT,
        "endings": [
            {
                "text": phrases.ending(card.rules, end),
                "chance": end.chance,
                "odds": phrases.percent(end.chance),
            }
            for end in one.endings[: ENDINGS * keeps]
        ],
        "upper_bonus": None if one.bonus_chance is None else phrases.percent(one.bonus_chance),
    }


def advice(at: Table, ranked: Sequence[Hint]) -> list[View]:
    return [hint(at.game.card, at.dice, one) | {"held": at.gesture(one.action)[0]} for one in ranked]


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
                "roll": REROLLS + 1 - move.position.rolls_left,
                "dice": move.position.dice,
                "played": hint(move.card, move.position.dice, played),
                "best": hint(move.card, move.position.dice, best),
            }
            for move, played, best in judged.explained(MISTAKES)
        ],
        "note": phrases.FOR_POINTS if len(room.owners) > 1 else None,
    }


def form(room: Room, number: int, listed: Sequence[Summary]) -> View:
    """Of the games that this person finished on their own device, under these rules."""
    seat, who = room.table.seats[number], room.owners[number]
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
        "upper_bonus": rules.upper_bonus,
        "upper_threshold": rules.upper_threshold,
        "yahtzee_bonus": rules.yahtzee_bonus,
    }


def _seat(live: Live, number: int, browser: str) -> View:
    seat, card = live.room.table.seats[number], live.room.table.game.cards[number]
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
    """For a watch: every move, with the agent's probability for it."""
    if not live.thought or not live.thought.probabilities:
        return None
    at, chances = live.room.table, live.thought.probabilities
    return [
        {
            "move": phrases.move(at.game.card, at.dice, one.action),
            "probability": chances[one.action],
            "odds": phrases.percent(chances[one.action]),
            "expected_score": one.expected_score,
            "loss": one.loss,
            "mistake": one.loss >= SLIGHT,
            "chosen": one.action == live.thought.action,
        }
        for one in live.hints
    ]
