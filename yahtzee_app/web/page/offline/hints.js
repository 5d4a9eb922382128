// Every move in a position, with where it leads under perfect play for points, as in coach/hints.py.

import { TIE } from "./solver.js";

/** Each different legal move once, and any in `also`, best first, with its `expected` total and its `regret`. */
export function ranked(solver, position, ...also) {
  const actions = [...new Set([...solver.legalActions(position), ...also])].sort((a, b) => a - b);
  if (!solver.judges) return actions.map((action) => ({ action, expected: null, regret: null }));
  const valueOf = solver.perfect(position);
  const best = Math.max(...actions.map(valueOf));
  const beyondRounding = (gap) => (Math.abs(gap) > TIE ? gap : 0);
  return actions
    .map((action) => ({
      action,
      expected: position.card.total + valueOf(action),
      regret: beyondRounding(best - valueOf(action)),
    }))
    .sort((a, b) => beyondRounding(b.expected - a.expected));
}

/** The same, each with its chance of the upper bonus, and a hold's `endings` or a box's `trade`. */
export function hints(solver, position, ...also) {
  const { rules } = solver;
  const { card, roll, rollsLeft } = position;
  const bestMoves = Array.from({ length: rollsLeft }, (_, left) =>
    solver.keep_of_hold.map((_, next) =>
      solver.bestAction(solver.perfect, { card, roll: next, rollsLeft: left }),
    ),
  );
  const bonusChance = (end) =>
    end.chance * solver.upperBonusChance(rules.score(card, end.roll, end.box, end.entry));
  return ranked(solver, position, ...also).map((move) => {
    const isHold = move.action < rules.holds;
    const ends = isHold
      ? turnEnds(solver, position, move.action, bestMoves)
      : [turnEnd(rules, card, roll, move.action, 1)];
    return {
      ...move,
      upperBonusChance: rules.upper_bonus ? ends.reduce((sum, end) => sum + bonusChance(end), 0) : null,
      endings: isHold ? endings(rules, ends) : [],
      trade: isHold ? null : trade(solver, position, move),
    };
  });
}

function turnEnd(rules, card, roll, action, chance) {
  const box = action - rules.holds;
  return { roll, box, chance, entry: rules.points[rules.caseOf(card, roll).joker][roll][box] };
}

/** Each roll and box that the turn may end with after a hold. `bestMoves` is by the rolls left and the roll. */
function turnEnds(solver, { card, roll, rollsLeft }, hold, bestMoves) {
  const { rules, keep_of_hold, keep_words } = solver;
  const ends = [];
  let keeps = new Float64Array(keep_words.length);
  keeps[keep_of_hold[roll][hold]] = 1;
  for (let left = rollsLeft - 1; left >= 0; left--) {
    const rolled = solver.rollFrom(keeps);
    keeps = new Float64Array(keeps.length);
    rolled.forEach((chance, next) => {
      const action = bestMoves[left][next];
      if (action < rules.holds) keeps[keep_of_hold[next][action]] += chance;
      else if (chance) ends.push(turnEnd(rules, card, next, action, chance));
    });
  }
  return ends;
}

/** Those ends by box, likeliest first. A zero in a box is apart from a score there. */
function endings(rules, ends) {
  const found = [...rules.boxes.keys(), ...rules.boxes.keys()].map((box) => ({ box, chance: 0, sum: 0 }));
  for (const { box, entry, chance } of ends) {
    const ending = found[entry ? box : box + rules.boxes.length];
    ending.chance += chance;
    ending.sum += chance * entry;
  }
  return found
    .filter(({ chance }) => chance)
    .map(({ box, chance, sum }) => ({ box, chance, points: sum / chance }))
    .sort((a, b) => Number((b.chance - a.chance).toFixed(12)));
}

function trade(solver, { card, roll }, { action, expected }) {
  const box = action - solver.rules.holds;
  const now = solver.rules.choices(card, roll)[box];
  const withoutTheBox = solver.pointsToCome({ ...card, open: card.open & ~(1 << box) });
  return {
    now,
    bonuses: expected - card.total - now - withoutTheBox,
    later: solver.pointsToCome(card) - withoutTheBox,
  };
}
