// The value of every move, by working back through one turn from Python's value table. kernels/turn.py has the idea.

import { load } from "./files.js";

export const TIE = 1e-6; // moves whose values are this close differ by the table's rounding alone
const CARDS_KEPT = 256;
const solvers = new Map();

/** Resolves with the rules' solver. Without the value table, it can only list moves and play greedily. */
export async function solverFor(rules, withValues = true) {
  const file = withValues && rules.values;
  const [turn, values] = await Promise.all([load(rules.turn), file && load(file)]);
  const key = `${rules.name} ${file}`;
  if (!solvers.has(key)) solvers.set(key, new Solver(rules, turn, values));
  return solvers.get(key);
}

class Solver {
  #values;
  #holds;

  constructor(rules, turn, values) {
    Object.assign(this, turn, { rules, judges: Boolean(values) });
    this.#values = values;
    const isDistinct = (keeps, hold) => keeps.indexOf(keeps[hold]) === hold && hold < rules.holds - 1;
    this.#holds = turn.keep_of_hold.map((keeps) =>
      [...keeps.keys()].filter((hold) => isDistinct(keeps, hold)),
    );
    this.thisTurn = this.#valuer(() => 0);
    this.perfect = this.#valuer((card) => this.pointsToCome(card));
  }

  /** Under perfect play, from the start of a turn. */
  pointsToCome(card) {
    return this.#lookUp(card, 0);
  }

  upperBonusChance(card) {
    return this.#lookUp(card, 1);
  }

  /** Each different legal move once: the environment's mask. */
  legalActions({ card, roll, rollsLeft }) {
    const boxes = this.rules
      .choices(card, roll)
      .flatMap((entry, box) => (entry === null ? [] : this.rules.holds + box));
    return [...(rollsLeft ? this.#holds[roll] : []), ...boxes];
  }

  /** The best move by one of the valuers above. Among equals, it is the lowest action. */
  bestAction(valuer, position) {
    const valueOf = valuer(position);
    const actions = this.legalActions(position);
    const best = Math.max(...actions.map(valueOf));
    return actions.find((action) => valueOf(action) >= best - TIE);
  }

  /** The chance of each roll, given the chance of each keep that is rolled from. It uses up its argument. */
  rollFrom(keeps) {
    this.with_die.forEach(
      (larger, keep) => keeps[keep] && larger.forEach((next) => (keeps[next] += keeps[keep] / 6)),
    );
    return keeps.subarray(this.with_die.length);
  }

  #lookUp({ open, upper, bonus }, figure) {
    const { cells, rows, columns, scales } = this.#values;
    const { upperSets, upper_threshold, yahtzee_bonus } = this.rules;
    const row = rows[(open % upperSets) * (upper_threshold + 1) + upper];
    const column = columns[Math.floor(open / upperSets) * (yahtzee_bonus ? 2 : 1) + bonus];
    return scales[figure] * cells[2 * (row * cells.shape[1] + column) + figure];
  }

  /** Given what a card is worth between turns, makes a function from a position to one from an action to its value. */
  #valuer(afterTheTurn) {
    const backedUp = new Map();
    return ({ card, roll, rollsLeft }) => {
      const key = `${card.open} ${card.upper} ${card.bonus}`;
      if (backedUp.size > CARDS_KEPT) backedUp.clear();
      if (!backedUp.has(key)) backedUp.set(key, this.#backUp(card, afterTheTurn));
      const { boxes, keeps } = backedUp.get(key);
      const { holds } = this.rules;
      return (action) =>
        action < holds ? keeps[rollsLeft][this.keep_of_hold[roll][action]] : boxes[roll][action - holds];
    };
  }

  /** The value of each box on each roll, and of each keep with each number of rolls left. The last keeps are the rolls. */
  #backUp(card, afterTheTurn) {
    const { rules, with_die } = this;
    const boxes = this.keep_of_hold.map((_, roll) =>
      rules.choices(card, roll).map((entry, box) => {
        const after = entry !== null && rules.score(card, roll, box, entry);
        return after ? after.gained + afterTheTurn(after) : -Infinity;
      }),
    );
    const values = new Float64Array(with_die.length + boxes.length);
    values.set(
      boxes.map((row) => Math.max(...row)),
      with_die.length,
    );
    const keeps = [null];
    while (keeps.length < rules.rolls) {
      for (let keep = with_die.length - 1; keep >= 0; keep--) {
        values[keep] = with_die[keep].reduce((sum, next) => sum + values[next], 0) / 6;
      }
      keeps.push(values.slice());
      // Each roll takes the value of the best keep within it.
      with_die.forEach((larger, keep) =>
        larger.forEach((next) => (values[next] = Math.max(values[next], values[keep]))),
      );
    }
    return { boxes, keeps };
  }
}
