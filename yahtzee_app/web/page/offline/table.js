// A game on a table, as in tabletop/table.py. A table never changes: a move gives a new one.

import { site } from "./files.js";
import { nextFaces } from "./luck.js";
import { Refusal } from "./refusal.js";
import { newThrow, rollsAndBoxes, uncorrected, withThrowsAt } from "./saved.js";
import { worded } from "./words.js";

/** An agent's name at a table is the last part of its path. */
export const agentName = (agent) => agent.split(/[/\\]/).at(-1);

/** The name of whoever makes a seat's moves now, which may be a person's stand-in. */
export const playerOf = (seat) => (seat.person && seat.agent ? agentName(seat.agent) : seat.name);

export class Table {
  /** Plays a saved game again, and refuses one that breaks the rules. */
  constructor(rules, saved) {
    Object.assign(this, { rules, saved, seats: saved.seats, seat: 0, rollsLeft: rules.rolls });
    this.cards = saved.seats.map(() => rules.emptyCard);
    /** Each throw as a position: its `seat`, `card`, `roll` and `rollsLeft`, and once it is made, the `action`. */
    this.positions = [];
    saved.throws.forEach((one, number) => {
      try {
        this.#replay(one);
      } catch (error) {
        throw new Refusal(`This game is damaged at throw ${number + 1}. ${error.message}`);
      }
    });
    this.last = saved.throws.at(-1);
    this.rolled = this.last?.box === null;
    this.position = this.rolled ? this.positions.at(-1) : null;
    this.moves = this.positions.filter((position) => "action" in position);
    this.lastScored = this.moves.filter((move) => "box" in move).at(-1);
    this.dice = this.last?.dice ?? [];
    this.held = this.rolled ? this.last.held : [];
    this.mover = this.seats[this.seat];
    this.over = !this.card.open;
    const highest = Math.max(...this.cards.map((card) => card.total));
    this.winners = [...this.cards.keys()].filter((seat) => this.over && this.cards[seat].total === highest);
  }

  get card() {
    return this.cards[this.seat];
  }

  #replay(thrown) {
    const { rules, seat, card } = this;
    const before = this.positions.at(-1);
    const actions = [thrown.tried, ...Object.keys(thrown.probabilities ?? {})];
    if (!card.open || !this.rollsLeft) throw new Refusal("No roll was due.");
    if (
      thrown.dice.length !== rules.dice ||
      Math.max(...thrown.held) >= rules.dice ||
      Math.max(...actions) >= rules.actions
    ) {
      throw new Refusal("It does not fit these rules.");
    }
    if (before?.throw.box === null) {
      const { dice, held } = before.throw;
      if (held.some((place) => dice[place] !== thrown.dice[place]))
        throw new Refusal("A held die has changed.");
      before.action = lowestFirst(before.throw).reduce(
        (hold, place, rank) => hold | (held.includes(place) << rank),
        0,
      );
    }
    const position = {
      seat,
      card,
      roll: rules.rollOf(thrown.dice),
      rollsLeft: --this.rollsLeft,
      throw: thrown,
    };
    this.positions.push(position);
    if (thrown.box === null) return;
    position.box = rules.boxes.findIndex((box) => box.name === thrown.box);
    position.action = rules.holds + position.box;
    this.cards[seat] = rules.fill(card, position.roll, position.box);
    this.seat = (seat + 1) % this.seats.length;
    this.rollsLeft = rules.rolls;
  }

  but(changes) {
    return new Table(this.rules, { ...this.saved, ...changes });
  }

  withSeat(number, changes) {
    return this.but({
      seats: this.seats.map((seat, place) => (place === number ? { ...seat, ...changes } : seat)),
    });
  }

  /** The moves made so far keep the name of who made them. */
  withSeatRenamed(number, name) {
    const signed = ({ throw: one, seat, action }) =>
      seat === number && action !== undefined ? { ...one, by: one.by ?? this.seats[number].name } : one;
    return this.but({ throws: this.positions.map(signed) }).withSeat(number, { name });
  }

  /** The table and its players as they were before a move, with that move's dice on it. */
  beforeMove(number) {
    const { throws } = this.saved;
    const asItWas = (seat, place) => {
      const next = this.positions.slice(number).find((position) => position.seat === place)?.throw;
      if (next && seat.person) return { ...seat, agent: next.by };
      return next?.by ? { ...seat, name: next.by, agent: next.by } : seat;
    };
    const pending = newThrow({ dice: throws[number].dice });
    return this.but({ seats: this.seats.map(asItWas), throws: [...throws.slice(0, number), pending] });
  }

  /** An action as the places to hold, or the box to pick. Of equal dice, it takes those already held. */
  holdsOrBox(action) {
    if (action >= this.rules.holds)
      return { held: [], box: this.rules.boxes[action - this.rules.holds].name };
    return {
      held: lowestFirst(this.last)
        .filter((_, rank) => (action >> rank) & 1)
        .sort(),
      box: null,
    };
  }

  hold(places) {
    return this.#withPending({ held: [...new Set(places)].sort() });
  }

  /** Rolls the dice that are not held. With real dice, `typed` has the new faces. */
  roll(typed) {
    const faces = typed ? [...typed].map(Number) : nextFaces(this);
    const dice = Array.from({ length: this.rules.dice }, (_, place) =>
      this.held.includes(place) ? this.dice[place] : faces.shift(),
    );
    return this.but({
      throws: [...this.saved.throws, newThrow({ dice, held: this.rollsLeft > 1 ? this.held : [] })],
    });
  }

  score(box) {
    return this.#withPending({ held: [], box });
  }

  /** An agent's move: a hold with its roll, or a box. */
  play({ action, probabilities, to_win = false }) {
    const by = this.mover.person && this.mover.agent ? playerOf(this.mover) : null;
    const odds = probabilities?.map((p, one) => [one, p]).filter(([, p]) => p);
    const noted = this.#withPending({ to_win, by, probabilities: odds ? Object.fromEntries(odds) : null });
    const table = by ? noted.withSeat(this.seat, { covered: true }) : noted;
    const { held, box } = this.holdsOrBox(action);
    return box ? table.score(box) : table.hold(held).roll();
  }

  get canUndo() {
    return this.saved.real_dice && this.positions.some(({ seat }) => !this.seats[seat].agent);
  }

  /** Takes back a person's last step: a correction, or a roll or box with the agents' moves since. */
  undo() {
    const number = this.positions.map(({ seat }) => this.seats[seat].agent).lastIndexOf(null);
    const { dice, box } = this.saved.throws[number];
    const throws = [...this.saved.throws.slice(0, number), ...(box ? [newThrow({ dice })] : [])];
    const last = this.saved.corrections.at(-1);
    if (!last || last.after <= rollsAndBoxes(throws).length) return this.but({ throws });
    return this.but(uncorrected(this.saved));
  }

  /** The table with these faces in place of the roll that has just been entered. */
  withDiceChanged(typed) {
    return this.#replaced(this.saved.throws.length - 1, newThrow({ dice: [...typed].map(Number) }));
  }

  /** The table as if the turn that filled `box` had ended on these faces, and had filled the box `to`. */
  corrected(seat, box, typed, to) {
    const number = this.positions.findIndex(
      (position) => position.seat === seat && position.throw.box === box,
    );
    const faces = [...typed].map(Number);
    const [before, last] = [this.saved.throws[number - 1], this.saved.throws[number]];
    if (before?.box !== null) return this.#replaced(number, { ...last, dice: faces, box: to });
    // The throw before holds only dice that these faces have, and they keep their places.
    const held = before.held.filter(
      (place) => faces.includes(before.dice[place]) && faces.splice(faces.indexOf(before.dice[place]), 1),
    );
    const dice = before.dice.map((face, place) => (held.includes(place) ? face : faces.shift()));
    return this.#replaced(number - 1, { ...before, held }, { ...last, dice, box: to });
  }

  /** The table with other throws from this index on. It keeps those that they replace, for an undo. */
  #replaced(at, ...throws) {
    const replaced = this.saved.throws.slice(at, at + throws.length);
    const correction = { after: rollsAndBoxes(this.saved.throws).length, at, throws: replaced };
    const corrections = [...this.saved.corrections, correction].slice(-site.constants.most_corrections);
    try {
      return this.but({ ...withThrowsAt(this.saved, at, throws), corrections });
    } catch {
      throw new Refusal(worded("breaks_a_joker"));
    }
  }

  #withPending(changes) {
    if (!this.rolled) throw new Refusal("Roll the dice first.");
    return this.but({ throws: [...this.saved.throws.slice(0, -1), { ...this.last, ...changes }] });
  }
}

/** The places in the order of the sorted dice. Held ones come first among equals. */
const lowestFirst = ({ dice, held }) =>
  [...dice.keys()].sort((a, b) => dice[a] - dice[b] || held.includes(b) - held.includes(a));
