// One set of rules, as the lookup tables of offline/tables.py. A set of boxes is a number with a bit for each.
//
// A roll is an index into the list of sorted dice. An action is a hold, with a bit for each of the sorted dice,
// or after the holds, a box.

import { load, site } from "./files.js";
import { Refusal } from "./refusal.js";

const NO_CASE = { boxes: -1, joker: 0, notes: [null, null] };
const made = new Map();

export async function rulesNamed(name) {
  const offer = site.rules.find((one) => one.name === name);
  if (!offer) throw new Refusal(`This game is under ${name}, which this site does not have.`);
  const scoring = await load(offer.scoring);
  if (!made.has(name)) made.set(name, new Rules(offer, scoring));
  return made.get(name);
}

class Rules {
  constructor(offer, { rolls: sortedDice, ...scoring }) {
    Object.assign(this, offer, scoring);
    this.holds = 2 ** offer.dice;
    this.actions = this.holds + offer.boxes.length;
    this.upperSets = this.upper_boxes + 1;
    this.rollIndex = new Map(sortedDice.map((dice, roll) => [dice, roll]));
    const open = 2 ** offer.boxes.length - 1;
    // `upper` stops at the threshold, and `bonus` is 1 while five alike earns a Yahtzee bonus.
    const numbers = { open, upper: 0, bonus: 0 };
    const sums = { upperTotal: 0, upperBonus: 0, yahtzeeBonuses: 0, total: 0 };
    this.emptyCard = { entries: offer.boxes.map(() => null), turn: 0, ...numbers, ...sums };
  }

  rollOf(dice) {
    return this.rollIndex.get([...dice].sort().join(""));
  }

  /** How a roll stands on a card: the `boxes` that it may fill, whether it is a `joker`, and `notes` on that. */
  caseOf({ open }, roll) {
    if (!this.alike[roll]) return NO_CASE;
    const { cases, cells, rows, columns } = this.five_alike;
    const row = rows[6 * (open % this.upperSets) + this.alike[roll] - 1];
    return cases[cells[row][columns[Math.floor(open / this.upperSets)]]];
  }

  /** What a roll would score in each box, with null where it may not go. */
  choices(card, roll) {
    const { boxes, joker } = this.caseOf(card, roll);
    return this.points[joker][roll].map((entry, box) => (((card.open & boxes) >> box) & 1 ? entry : null));
  }

  /** The points that an entry gains, with any bonuses, and the card's three numbers after it. */
  score({ open, upper, bonus }, roll, box, entry) {
    const upperAfter = this.boxes[box].face ? Math.min(upper + entry, this.upper_threshold) : upper;
    const upperBonus = upper < upperAfter && upperAfter === this.upper_threshold ? this.upper_bonus : 0;
    const earnsBonus = this.alike[roll] ? bonus : 0;
    return {
      gained: entry + upperBonus + earnsBonus * this.yahtzee_bonus,
      upperBonus,
      earnsBonus,
      open: open & ~(1 << box),
      upper: upperAfter,
      bonus: box === this.bonus_box && entry ? 1 : bonus,
    };
  }

  /** The card after a roll goes in a box. */
  fill(card, roll, box) {
    const entry = this.choices(card, roll)[box] ?? null;
    if (entry === null) throw new Refusal("These dice cannot go in that box.");
    const { gained, upperBonus, earnsBonus, ...numbers } = this.score(card, roll, box, entry);
    return {
      ...numbers,
      entries: card.entries.map((old, place) => (place === box ? entry : old)),
      turn: card.turn + 1,
      upperTotal: card.upperTotal + (this.boxes[box].face ? entry : 0),
      upperBonus: card.upperBonus + upperBonus,
      yahtzeeBonuses: card.yahtzeeBonuses + earnsBonus,
      total: card.total + gained,
    };
  }
}
