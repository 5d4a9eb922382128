// Every move in a position, with where it leads under perfect play for points, as in coach/hints.py.

import { site } from "./files.js";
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
  const [plain, nudged] = [solver.perfect(position), solver.nudged(position)];
  const bestMoves = Array.from({ length: position.rollsLeft }, (_, rollsLeft) =>
    solver.keep_of_hold.map((_, roll) => solver.bestAction(solver.perfect, { ...position, roll, rollsLeft })),
  );
  return ranked(solver, position, ...also).map((move) => {
    const slope = (nudged(move.action) - plain(move.action)) / site.constants.nudge;
    const isHold = move.action < rules.holds;
    return {
      ...move,
      upperBonusChance: rules.upper_bonus ? Number(Math.min(Math.max(slope, 0), 1).toFixed(6)) : null,
      endings: isHold ? endings(solver, position, move.action, bestMoves) : [],
      trade: isHold ? null : trade(solver, position, move),
    };
  });
}

/** The ways for the turn to end after a hold, likeliest first. A zero in a box is apart from a score there. */
function endings(solver, { card, roll, rollsLeft }, hold, bestMoves) {
  const { rules, keep_of_hold, keep_words } = solver;
  const found = [...rules.boxes.keys(), ...rules.boxes.keys()].map((box) => ({ box, chance: 0, sum: 0 }));
  let keeps = new Float64Array(keep_words.length);
  keeps[keep_of_hold[roll][hold]] = 1;
  for (let left = rollsLeft - 1; left >= 0; left--) {
    const rolled = solver.rollFrom(keeps);
    keeps = new Float64Array(keeps.length);
    rolled.forEach((chance, next) => {
      const action = bestMoves[left][next];
      if (action < rules.holds) keeps[keep_of_hold[next][action]] += chance;
      else {
        const box = action - rules.holds;
        const entry = rules.points[rules.caseOf(card, next).joker][next][box];
        const ending = found[entry ? box : box + rules.boxes.length];
        ending.chance += chance;
        ending.sum += chance * entry;
      }
    });
  }
  const likelier = (a, b) => Number((b.chance - a.chance).toFixed(12));
  return found
    .filter(({ chance }) => chance)
    .map(({ box, chance, sum }) => ({ box, chance, points: sum / chance }))
    .sort(likelier);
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
