// Going through a watched game: on to the agent's next move, or back over those that it has made.

import { FOR_JUDGING, request } from "./api.js";
import { SLOW_SECONDS } from "./controls.js";
import { redraw, tell } from "./ui.js";

export const SPEEDS = [0.5, 1, 2, 4, 8];
const MOVE_MS = 1800; // at normal speed

export class Watch {
  playing = false;
  speed = 1;
  pausesOnMistakes = false;
  history = null; // once they have come, the moves made so far, each with what it gave up
  past = null; // the view of an earlier move, while one is on show
  analysed = null; // the view whose analysis is on show, which stays until the next one comes
  askedAt = null; // when an earlier move was asked for, until it has come
  isOpening = false; // whether that is the first move to be shown
  #wanted = null; // the number of the move to show, unless that is the latest. It may be yet to be made.
  #historyOf = null; // how many moves there were when the history was last asked for
  #advancing = false;
  #sitting;

  /** A game that cannot go on here, since it is over or lacks its agent, opens at its first move. */
  constructor(sitting) {
    this.#sitting = sitting;
    const { over, moves, seats, to_move } = sitting.latest;
    if (!moves) this.history = [];
    this.isOpening = moves > 0 && (over || !sitting.hasAgent(seats[to_move].agent));
    if (this.isOpening) this.goTo(0);
  }

  /** The number of the move on show, or of the one that is on its way. */
  get number() {
    return this.#wanted ?? this.#sitting.latest.moves;
  }

  /** Whether the move that was asked for is slow to come, as it is while a table of chances is computed. */
  get isLate() {
    return this.askedAt !== null && performance.now() - this.askedAt > 1000 * SLOW_SECONDS;
  }

  get mayGoOn() {
    return this.#sitting.connected && this.number < this.#furthest;
  }

  /** The last move that can be asked for. While an agent plays on, there is no end in sight. */
  get #furthest() {
    const { host, over, trouble, moves, seats, to_move } = this.#sitting.latest;
    return host && !over && !trouble && seats[to_move].agent ? Infinity : moves;
  }

  setPace(playing, speed = this.speed) {
    Object.assign(this, { playing, speed });
    this.#plan();
    redraw();
  }

  /** Pauses, and shows the move of this number, or the latest if it has not been made. */
  jump(number) {
    this.setPace(false);
    this.goTo(Math.min(Math.max(number, 0), this.#sitting.latest.moves));
  }

  /** Pauses, and goes one move on. Steps that come faster than the agent moves are all taken, in turn. */
  step() {
    this.setPace(false);
    this.goTo(this.number + 1);
  }

  async goTo(number) {
    const { latest, path } = this.#sitting;
    const isPast = number < latest.moves;
    this.#wanted = number;
    this.askedAt = isPast ? performance.now() : null;
    try {
      const game = isPast && (await request(`${path}/moves/${number}`, null, FOR_JUDGING));
      if (number !== this.number) return;
      const seats =
        game && latest.seats.map((seat, place) => ({ ...seat, ...game.seats[place], replaceable: false }));
      this.past = game ? { ...latest, ...game, seats, trouble: null, slow: null } : null;
    } catch (error) {
      this.#wanted = this.past?.moves ?? null;
      this.playing = false;
      tell(error.message);
    }
    this.askedAt = null;
    this.isOpening = false;
    if (isPast) this.#sitting.lookingAt = null;
    this.update();
    redraw();
  }

  /** Called whenever another view is on show. */
  update() {
    const { view, latest } = this.#sitting;
    if (latest.moves !== this.#historyOf) this.#fetchHistory(latest.moves);
    const hasArrived = this.number === latest.moves && !this.#advancing;
    if (hasArrived || this.number > this.#furthest) this.#wanted = null;
    if (view.over && this.#wanted === null) this.playing = false;
    // An analysis stays on show only as that of the move just made, and not beside a failure.
    if (view.trouble || this.analysed?.moves < view.moves - 1) this.analysed = null;
    this.#advance();
    if (!view.analysis || this.analysed?.moves === view.moves) return;
    this.analysed = view;
    const givesUp = view.fault || view.analysis.some((move) => move.chosen && (move.mistake || move.departs));
    if (givesUp && this.pausesOnMistakes) this.playing = false;
    this.#plan();
  }

  /** Has the agent make the move that it has shown, if a later one is wanted. */
  async #advance() {
    const { moves, analysis } = this.#sitting.latest;
    if (this.#advancing || !analysis || this.number <= moves) return;
    this.#advancing = true;
    const moved = await this.#sitting.move({ do: "next" });
    this.#advancing = false;
    if (!moved) this.#plan();
    // Meanwhile, a later move or an earlier one may have been asked for.
    this.goTo(moved ? this.number : Math.min(this.number, this.#sitting.latest.moves));
  }

  #plan() {
    // Playing waits for each move to be on show, and so never runs ahead of a slow agent.
    const isShown = () => this.#sitting.view.analysis && this.#sitting.view.moves === this.number;
    const goOn = () => (isShown() && this.mayGoOn ? this.goTo(this.number + 1) : this.#plan());
    this.#sitting.after("next", MOVE_MS / this.speed, () => this.playing && goOn());
  }

  async #fetchHistory(moves) {
    this.#historyOf = moves;
    try {
      const answer = await request(`${this.#sitting.path}/moves`, null, FOR_JUDGING);
      if (answer.moves.length >= (this.history?.length ?? 0)) this.history = answer.moves;
    } catch {
      this.#historyOf = null; // the next view asks again
    }
    redraw();
  }
}
