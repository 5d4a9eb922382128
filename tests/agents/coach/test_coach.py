from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings

from tests.support import box_action, card_with_open, played_out, starts, table_of
from yahtzee_agents.coach.hints import Ending, hints
from yahtzee_agents.coach.review import Form, form, reviews
from yahtzee_app.cli import phrases
from yahtzee_env import Card, Game, Position, Rules
from yahtzee_env.dice import dice_tables
from yahtzee_env.goals import Win
from yahtzee_env.solver.judges import solution_for


def hint_for(card, dice, rolls_left, move):
    position = Position.of(card, dice, rolls_left)
    return next(hint for hint in hints(card, position) if hint.action == position.parse_move(move))


def test_four_alike_with_two_rolls_makes_a_yahtzee_11_times_in_36():
    hint = hint_for(card_with_open("yahtzee"), "66661", 2, "keep 6666")
    assert hint.endings == [
        ("yahtzee", pytest.approx(25 / 36), 0),
        ("yahtzee", pytest.approx(11 / 36), pytest.approx(50)),
    ]
    assert hint.upper_bonus_chance == 0


def test_the_bonus_chance_of_a_last_turn_is_the_chance_of_the_missing_die():
    card = card_with_open("sixes", ones=3, twos=6, threes=9, fours=12, fives=15)
    assert hint_for(card, "66123", 1, "keep 66").upper_bonus_chance == pytest.approx(
        1 - (5 / 6) ** 3, abs=1e-6
    )
    assert hint_for(card, "66123", 2, "keep 66").upper_bonus_chance == pytest.approx(
        1 - (5 / 6) ** 6, abs=1e-6
    )
    assert hint_for(card, "66123", 2, "sixes").upper_bonus_chance == 0
    assert hint_for(card, "66623", 2, "sixes").upper_bonus_chance == 1


@pytest.mark.slow
def test_perfect_play_earns_the_bonus_as_often_as_published():
    card = Card.of()
    best = [hints(card, Position.of(card, roll))[0] for roll in dice_tables(5).rolls]
    assert dice_tables(5).odds[0] @ [hint.upper_bonus_chance for hint in best] == pytest.approx(
        0.6812, abs=5e-5
    )  # Verhoeff
    assert dice_tables(5).odds[0] @ [hint.expected_score for hint in best] == pytest.approx(
        254.5877, abs=5e-5
    )


@settings(max_examples=15)
@given(starts("official"))
def test_endings_are_those_of_walking_every_roll(start):
    card, solution = Card.of(start["card"]), solution_for(Rules())
    position = Position.of(card, start["dice"], start["rolls_left"])
    hint = hints(card, position)[-1 if start["dice"][0] % 2 else 0]
    chances, points, moves = Counter(), Counter(), [(1.0, position, hint.action)]
    while moves:
        reached = Counter()
        for chance, here, action in moves:
            if action < 32:
                reached.update({there: chance * odds for odds, _, there in here.outcomes(action)})
            else:
                entry = card.choices(here.dice)[box := card.rules.boxes[action - 32]]
                chances[box, entry > 0] += chance
                points[box, entry > 0] += chance * entry
        moves = []
        for there, chance in reached.items():
            values = solution.action_values(there)
            moves.append(
                (chance, there, next(a for a in there.legal_actions() if values[a] > values.max() - 1e-9))
            )
    assert {(e.box, e.points > 0): e.chance for e in hint.endings} == pytest.approx(chances)
    assert {(e.box, e.points > 0): e.chance * e.points for e in hint.endings} == pytest.approx(points)


def test_a_bonus_out_of_reach_has_a_chance_of_plain_zero():
    card = Card.of("ones=0,twos=0,threes=0,fours=0,fives=0")
    assert {
        str(h.upper_bonus_chance)
        for roll in dice_tables(5).rolls[::20]
        for h in hints(card, Position.of(card, roll))
    } == {"0.0"}


def test_a_mean_is_marked_as_one_even_if_it_is_whole():
    endings = [Ending("threes", 1, 10.0), Ending("threes", 1, 0.0), Ending("full_house", 1, 25.0)]
    assert [phrases.ending(Rules(), end) for end in endings] == [
        "Threes (~10)",
        "Threes (0)",
        "Full house (25)",
    ]


def test_rules_without_a_bonus_give_no_chance_of_it():
    assert hint_for(Card.of(rules="mini"), "12345", 2, "large straight").upper_bonus_chance is None


def test_luck_is_what_each_roll_added_to_the_expected_score():
    table, game, luck = played_out(table_of("Ana", seed=4), "greedy"), Game(), 0.0
    solution = solution_for(game.rules)
    expected = solution.expected_score
    for faces, action in table.game.moves:
        game.roll(faces)
        values = game.card.total + solution.action_values(game.position)
        luck, expected = luck + values.max() - expected, values[action]
        game.play(action)
    (review,) = reviews(table)
    assert review.luck == pytest.approx(luck)
    assert review.score == game.card.total
    assert review.given_up > 5


def test_mistakes_come_costliest_first_and_a_loss_under_a_tenth_is_none():
    regrets = [move.regret for move in reviews(played_out(table_of("Ana", seed=4), "greedy"))[0].mistakes]
    assert len(regrets) > 3
    assert regrets == sorted(regrets, reverse=True)
    assert regrets[-1] >= 0.1
    slight = next(
        r
        for seed in range(30)
        if 0 < (r := reviews(played_out(table_of("Ana", seed=seed), "ppo"))[0]).given_up < 0.1
    )
    assert slight.mistakes == []


def test_a_mistake_is_explained_beside_the_best_move():
    table = table_of("Ana", real_dice=True).roll("66666").score("ones")
    ((move, played, best),) = reviews(table)[0].explained(5)
    assert played.endings == [("ones", 1, 0)]
    assert best.action == box_action("yahtzee")
    assert best.expected_score - played.expected_score == pytest.approx(move.regret)


def test_form_counts_a_person_s_finished_unaided_games_under_the_same_rules():
    def game(name, day, rules="mini"):
        started = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(day)
        return played_out(table_of("Cy", name, rules=rules, seed=day, started=started), "random")

    first, second = game("Ana", 1), game("ana", 2)
    others = [game("Ben", 3), game("Ana", 4, "mini,full_house=9"), table_of("Ana", rules="mini").roll()]
    others += [game("Ana", 5).with_seat(1, hinted=True), game("Ana", 6).with_seat(1, covered=True)]
    assert form("Ana", second, [second, *others, first]).games == [
        reviews(t)[1].given_up for t in (first, second)
    ]
    assert Form.of([99] * 9 + [30] * 15 + [10] * 5)[1:] == (10, 30)


def test_a_box_would_bring_later_what_it_averages_as_the_last_one_open():
    card = card_with_open("chance")
    trade = hints(card, Position.of(card, "12346", 0))[0].trade
    assert trade.now == 16
    assert trade.bonuses == pytest.approx(0)
    assert trade.later == pytest.approx(70 / 3)  # three rolls of a die average 14/3


def test_with_a_rival_a_move_loses_the_chance_that_it_gives_up():
    rival = Card.of("sixes=24,full_house=0,large_straight=0", "mini")
    card = card_with_open("sixes", rules="mini")
    best, *others = hints(card, Position.of(card, "66661", 1), goal=Win(), rivals=[rival])
    assert best.value == pytest.approx(1 / 6 + 5 / 6 / 2)  # a fifth six wins, and anything else ties
    stopping = next(hint for hint in others if hint.trade)
    assert stopping.value == pytest.approx(1 / 2)
    assert stopping.loss == pytest.approx(100 / 12)
