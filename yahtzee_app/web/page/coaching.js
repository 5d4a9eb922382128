// Who at this page has the coach open, and the hints for the dice on the table.

import { FOR_JUDGING, request } from "./api.js";
import { confirm, redraw, tell } from "./ui.js";

export class Coaching {
  askedAt = 0;
  #answer = null;
  #seats = new Set();
  #sitting;

  constructor(sitting) {
    this.#sitting = sitting;
  }

  get open() {
    return this.#seats.size > 0 && !this.#sitting.view.over;
  }

  /** Whether the player to move has dice, and wants advice. */
  get wanted() {
    const { myTurn, view } = this.#sitting;
    return myTurn && view.rolled && this.#seats.has(view.to_move);
  }

  get hints() {
    const { view, tumbling } = this.#sitting;
    return this.wanted && this.#answer?.step === view.step && !tumbling ? this.#answer.moves : null;
  }

  toggle() {
    const { mover, view } = this.#sitting;
    const open = () => {
      this.#seats.add(view.to_move);
      this.ask();
      redraw();
    };
    const warning =
      "A game with hints is left out of your progress. Its score still counts, and so does its review.";
    if (this.#seats.delete(view.to_move)) redraw();
    else if (mover.hinted || mover.covered) open();
    else confirm("Ask the coach?", warning, "Show hints", open);
  }

  close() {
    this.#seats.clear();
    redraw();
  }

  async ask() {
    const { step } = this.#sitting.view;
    if (!this.wanted || this.#answer?.step === step) return;
    this.askedAt = performance.now();
    try {
      const answer = await request(`${this.#sitting.path}/hints`, { step }, FOR_JUDGING);
      if (step === this.#sitting.view.step) this.#answer = answer;
    } catch (error) {
      if (step !== this.#sitting.view.step) return;
      this.#seats.clear();
      tell(error.message);
    }
    redraw();
  }
}
