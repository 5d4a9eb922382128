// What the page is told of a game: the views of game_views.py, with every game judged by points.

import { fixed, percent } from "../percent.js";
import { site } from "./files.js";
import { hints, ranked } from "./hints.js";
import { playerOf } from "./table.js";
import * as words from "./words.js";

const CARD = ["name", "label", "boxes", "dice", "rolls", "upper_bonus", "upper_threshold", "yahtzee_bonus"];

const byBoxName = (rules, entries) =>
  Object.fromEntries(
    entries.flatMap((entry, box) => (entry === null ? [] : [[rules.boxes[box].name, entry]])),
  );

export const isUnaided = (seat) => seat.person && !seat.hinted && !seat.covered;

export const isJudged = (table) => Boolean(table.rules.values) && !table.saved.scores_only;

/** The dice and the cards. `shown` is a move that is about to be made, which a `solver` adds the analysis of. */
export function game(table, shown = null, solver = null) {
  const { rules, saved, card, position } = table;
  const { held, box } = shown ? table.holdsOrBox(shown.action) : { held: table.held, box: null };
  const analysed = (move) => {
    const probability = shown.probabilities?.[move.action] ?? null;
    const odds = probability === null ? null : percent(probability);
    const chosen = move.action === shown.action;
    return { ...valued(solver, position, move, shown.to_win), probability, odds, estimate: null, chosen };
  };
  return {
    real_dice: saved.real_dice,
    scores_only: saved.scores_only,
    target: saved.target,
    judged_by: isJudged(table) ? "points" : null,
    rules: Object.fromEntries(CARD.map((key) => [key, rules[key]])),
    seats: table.seats.map((_, number) => seat(table, number)),
    to_move: table.seat,
    turn: card.turn,
    throws: saved.throws.length,
    moves: table.moves.length,
    dice: table.dice,
    rolled: table.rolled,
    rolls_left: table.rollsLeft,
    held,
    just_held: saved.throws.at(-2)?.held ?? [],
    picked: box,
    choices: position ? byBoxName(rules, rules.choices(card, position.roll)) : {},
    joker: position && rules.caseOf(card, position.roll).notes[card.bonus],
    last_box: table.last?.box ?? null,
    news: words.news(table),
    moments: words.moments(table),
    fault: shown?.forfeit ? words.fault(rules, shown.tried) : null,
    analysis: shown && solver ? ranked(solver, position, shown.action).map(analysed) : null,
    over: table.over,
    winners: table.winners,
    result: table.over ? words.result(table) : null,
  };
}

export const advice = (table, solver) =>
  hints(solver, table.position).map((one) => ({
    ...hint(solver, table.position, one),
    held: table.holdsOrBox(one.action).held,
  }));

export function pastMove(table, solver, number) {
  const { action, throw: made } = table.moves[number];
  const listed = Array.from({ length: table.rules.actions }, (_, one) => made.probabilities?.[one] ?? 0);
  return game(
    table.beforeMove(number),
    { ...made, action, probabilities: made.probabilities && listed },
    solver,
  );
}

export const history = (table, solver) =>
  judgedMoves(table, solver).map((move) => ({
    ...when(table, move),
    ...verdict(move.regret, move.throw.to_win),
    seat: move.seat,
    move: moveInWords(solver, move, move.action),
  }));

const regretOf = (moves) => moves.reduce((sum, move) => sum + move.regret, 0);

export function pointsGivenUp(table, solver) {
  const moves = judgedMoves(table, solver);
  return table.seats.map((_, number) => regretOf(moves.filter((move) => move.seat === number)));
}

export function review(table, solver, number) {
  const moves = judgedMoves(table, solver).filter((move) => move.seat === number);
  const sum = (some) => ({ given_up: regretOf(some), chance_given_up: null });
  const mistakes = moves
    .filter((move) => words.isMistake(move.regret))
    .sort((a, b) => Number((b.regret - a.regret).toFixed(6)));
  const shown = site.constants.mistakes;
  const departs = mistakes.some((move) => move.throw.to_win);
  const counted = mistakes.length > shown ? "some_mistakes" : mistakes.length ? "mistakes" : "no_mistakes";
  const explained = (move) => {
    const all = hints(solver, move, move.action);
    const played = all.find((one) => one.action === move.action);
    return {
      ...when(table, move),
      played: hint(solver, move, played, move.throw.to_win),
      best: hint(solver, move, all[0]),
    };
  };
  const score = table.cards[number].total;
  const optimum = solver.pointsToCome(table.rules.emptyCard);
  return {
    ...sum(moves),
    score,
    optimum,
    luck: score - optimum + regretOf(moves),
    players: [...new Set(moves.map((move) => move.by))].map((name) => ({
      name,
      ...sum(moves.filter((move) => move.by === name)),
    })),
    heading: words.worded(departs ? "departures" : counted, { shown, count: mistakes.length }),
    mistakes: mistakes.slice(0, shown).map(explained),
    note: table.seats.length > 1 ? words.worded(departs ? "plays_to_win" : "for_points") : null,
  };
}

/** A person's form, over the listed games that they finished unaided under these rules. */
export function form(table, number, listed) {
  const player = table.seats[number];
  const isTheirs = (one) =>
    one.mine && one.unaided && one.given_up !== null && one.name.toLowerCase() === player.name.toLowerCase();
  const theirs = listed
    .filter((one) => one.rules === table.saved.rules)
    .flatMap((one) => one.seats.filter(isTheirs));
  const games = theirs
    .slice(0, site.constants.form_games)
    .reverse()
    .map((one) => one.given_up);
  return { games, text: words.form(games), counted: isUnaided(player) };
}

const judgedMoves = (table, solver) =>
  table.moves.map((move) => ({
    ...move,
    by: move.throw.by ?? table.seats[move.seat].name,
    regret: ranked(solver, move, move.action).find((one) => one.action === move.action).regret,
  }));

function seat(table, number) {
  const card = table.cards[number];
  const typed = table.moves.filter((move) => table.saved.real_dice && move.seat === number && move.throw.box);
  return {
    ...table.seats[number],
    player: playerOf(table.seats[number]),
    final_dice: Object.fromEntries(typed.map((move) => [move.throw.box, move.throw.dice])),
    entries: byBoxName(table.rules, card.entries),
    upper_total: card.upperTotal,
    upper_bonus: card.upperBonus,
    yahtzee_bonus: card.yahtzeeBonuses * table.rules.yahtzee_bonus,
    total: card.total,
  };
}

const when = ({ rules }, move) => ({
  turn: move.card.turn + 1,
  roll: rules.rolls - move.rollsLeft,
  dice: [...move.throw.dice].sort(),
  by: move.by,
  fault: move.throw.forfeit ? words.fault(rules, move.throw.tried) : null,
});

const verdict = (loss, toWin) => ({
  judged_by: "points",
  loss,
  chance_loss: null,
  verdict: loss === null ? null : words.verdict(loss),
  mistake: words.isMistake(loss) && !toWin,
  departs: words.isMistake(loss) && toWin,
});

function moveInWords({ rules, keep_words, keep_of_hold }, { card, roll }, action) {
  const box = action - rules.holds;
  return box < 0
    ? keep_words[keep_of_hold[roll][action]]
    : rules.entries[box][rules.choices(card, roll)[box]];
}

const valued = (solver, position, { action, expected, regret }, toWin) => ({
  ...verdict(regret, toWin),
  move: moveInWords(solver, position, action),
  expected_score: expected,
  chance: null,
  chance_text: null,
});

function hint(solver, position, one, toWin = false) {
  const { rules } = solver;
  const ending = ({ box, chance, points }) => {
    const exact = !points || Object.keys(rules.entries[box]).length === 2; // nothing, or the box's fixed points
    const text = words.worded("ending", {
      label: rules.boxes[box].label,
      points: `${exact ? "" : "~"}${fixed(points, 0)}`,
    });
    return { text, chance, odds: percent(chance) };
  };
  return {
    ...valued(solver, position, one, toWin),
    keep: one.trade ? null : [...position.throw.dice].sort().filter((_, rank) => (one.action >> rank) & 1),
    box: one.trade ? rules.boxes[one.action - rules.holds].name : null,
    endings: one.endings.slice(0, site.constants.endings).map(ending),
    trade: one.trade,
    upper_bonus: one.upperBonusChance === null ? null : percent(one.upperBonusChance),
  };
}
