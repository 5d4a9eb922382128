// A learned agent's logits, as in players/learned_agent.py, from the tables of offline/networks.py.

import { site } from "./files.js";
import { forward, rowOf } from "./network.js";

export class Policy {
  constructor(rules, observation, weights, { policy, target }) {
    Object.assign(this, { rules, observation, weights, kind: policy, target });
  }

  /** A logit for each action, for the seat to move. */
  logits(table) {
    const { rules, observation, weights, kind } = this;
    const { card, roll, rollsLeft } = table.position;
    const diceRow = rules.caseOf(card, roll).joker * rules.alike.length + roll;
    const dice = [...rowOf(observation.dice_rows, diceRow)];
    const choices = rules.choices(card, roll);
    const points = dice.splice(-choices.length).map((share, box) => (choices[box] === null ? 0 : share));
    const vector = [...this.#withoutDice(card, rollsLeft), ...dice, ...points];
    if (kind === "mlp") return forward(weights, "actor", vector, null);

    const outputOf = [...rowOf(observation.outputs, diceRow)];
    const outputs = forward(weights, "actor", vector, this.#embeddingRow(card));
    const logits = outputOf.map((output) => outputs[output]);
    points.forEach((share, box) => (logits[rules.holds + box] += weights.by_points[box] * share));
    const race = this.#race(table);
    if (!race) return logits;

    const { correction_scale, first_log_sharpness, largest_log } = site.constants;
    const corrections = forward(
      weights,
      "corrector",
      [...this.#raceInputs(table.position, race), ...vector],
      0,
    );
    const sharpness = Math.exp(Math.min(first_log_sharpness + corrections.at(-1), largest_log));
    return logits.map(
      (logit, action) => sharpness * (logit + correction_scale * corrections[outputOf[action]]),
    );
  }

  /** The leading `rival`'s card, if there is one, and the points that it would `need` to draw level. */
  #race({ cards, seat, card, saved }) {
    if (this.kind === "target") {
      const needed = (saved.target ?? this.target) - card.total;
      return { rival: null, need: needed > 0 ? needed - 0.5 : site.constants.reached };
    }
    if (this.kind !== "versus" || cards.length === 1) return null;
    return [...cards.slice(seat + 1), ...cards.slice(0, seat)]
      .map((rival) => ({ rival, need: rival.total - card.total + this.#toCome(rival, this.rules.rolls - 1) }))
      .reduce((leader, one) => (one.need > leader.need ? one : leader));
  }

  #raceInputs({ card, rollsLeft }, { rival, need }) {
    const { spread_a_turn, ramps } = site.constants;
    const margin = this.#toCome(card, rollsLeft) - need;
    const spread = spread_a_turn * Math.sqrt(this.#turnsLeft(card) + (rival ? this.#turnsLeft(rival) : 0));
    const ramp = (x, steps) =>
      steps.slice(1).map((top, step) => Math.min(Math.max((x - steps[step]) / (top - steps[step]), 0), 1));
    const theirs = rival ? this.#cardFeatures(rival) : this.#cardFeatures(card).fill(0);
    return [...theirs, ...[margin / spread, margin, need].flatMap((x, which) => ramp(x, ramps[which]))];
  }

  /** The critic's estimate of the points to come, on an average roll. */
  #toCome(card, rollsLeft) {
    const [beyondUsual] = forward(
      this.weights,
      "critic",
      this.#withoutDice(card, rollsLeft),
      this.#embeddingRow(card),
    );
    return card.open ? beyondUsual + site.constants.points_a_turn * this.#turnsLeft(card) : 0;
  }

  #turnsLeft(card) {
    return this.rules.boxes.length - card.turn;
  }

  #withoutDice(card, rollsLeft) {
    return [
      ...this.#cardFeatures(card),
      ...Array.from({ length: this.rules.rolls }, (_, left) => Number(left === rollsLeft)),
    ];
  }

  #cardFeatures({ entries, turn, open, upper, bonus }) {
    const { turns_left, upper_rows, upper_row } = this.observation;
    const [, sets, totals] = upper_row.shape;
    const upperSection = rowOf(upper_rows, upper_row[(bonus * sets + (open % sets)) * totals + upper]);
    return [...entries.map((entry) => Number(entry === null)), turns_left[turn], ...upperSection];
  }

  #embeddingRow({ open, upper }) {
    const { embedding_row } = this.observation;
    return rowOf(embedding_row, open % embedding_row.shape[0])[upper];
  }
}
