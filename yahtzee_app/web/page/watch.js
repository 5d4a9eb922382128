// Going through a watched game: on to the agent's next move, or back over those that it has made.

import { FOR_JUDGING, request } from "./api.js";
import { redraw, tell } from "./ui.js";

export const SPEEDS = [0.5, 1, 2, 4, 8];
const MOVE_MS = 1800; // at normal speed

export class Watch {
  playing = false;
  speed = 1;
  pausesOnMistakes = false;
  history = []; // the moves made so far, each with what it gave up
  past = null; // the view of an earlier move, while one is on show
  analysed = null; // the latest view that had an analysis, which stays on show until the next comes
  #wanted = null; // the number of the earlier move that has been asked for
  #historyOf = 0; // how many moves there were when the history was last asked for
  #planned = null; // the number of the move that the timer is running for
  #sitting;

  constructor(sitting) {
    this.#sitting = sitting;
    if (sitting.latest.over) this.goTo(0);
  }

  /** The number of the move on show, or of the one that is on its way. */
  get number() {
    return this.#wanted ?? this.#sitting.latest.moves;
  }

  get mayGoOn() {
    const { latest, connected } = this.#sitting;
    return connected && (this.#wanted !== null || Boolean(latest.host && latest.analysis));
  }

  setPace(playing, speed = this.speed) {
    Object.assign(this, { playing, speed });
    this.#plan();
    redraw();
  }

  /** Pauses, and shows the move of this number, or the latest if it has not been made. */
  jump(number) {
    this.setPace(false);
    this.goTo(Math.max(number, 0));
  }

  step() {
    this.setPace(false);
    this.#goOn();
  }

  async goTo(number) {
    const { latest, path } = this.#sitting;
    this.#wanted = number < latest.moves ? number : null;
    try {
      const game = this.#wanted !== null && (await request(`${path}/moves/${number}`, null, FOR_JUDGING));
      if (number !== this.number && game) return;
      const seats =
        game && latest.seats.map((seat, place) => ({ ...seat, ...game.seats[place], replaceable: false }));
      this.past = game ? { ...latest, ...game, seats, trouble: null, slow: null } : null;
    } catch (error) {
      this.#wanted = this.past?.moves ?? null;
      this.playing = false;
      tell(error.message);
    }
    this.#sitting.lookingAt = null;
    this.update();
    redraw();
  }

  /** Called whenever another view is on show. */
  update() {
    const { view, latest } = this.#sitting;
    if (latest.moves !== this.#historyOf) this.#fetchHistory(latest.moves);
    if (view.over && this.#wanted === null) this.playing = false;
    if (!view.analysis || this.#planned === view.moves) return;
    this.analysed = view;
    const isMistake = view.fault || view.analysis.some((move) => move.chosen && move.mistake);
    if (isMistake && this.pausesOnMistakes) this.playing = false;
    this.#plan();
  }

  #plan() {
    const { view } = this.#sitting;
    this.#planned = view.analysis && view.moves;
    this.#sitting.after("next", MOVE_MS / this.speed, () => this.playing && this.#goOn());
  }

  async #goOn() {
    if (this.#wanted !== null) return this.goTo(this.#wanted + 1);
    const moved = this.mayGoOn && (await this.#sitting.move({ do: "next" }));
    if (!moved && this.playing) this.#plan();
  }

  async #fetchHistory(moves) {
    this.#historyOf = moves;
    try {
      const answer = await request(`${this.#sitting.path}/moves`, null, FOR_JUDGING);
      if (answer.moves.length >= this.history.length) this.history = answer.moves;
    } catch {
      this.#historyOf = null; // the next view asks again
    }
    redraw();
  }
}
