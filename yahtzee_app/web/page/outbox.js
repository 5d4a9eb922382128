// What a player has asked for and the back end has not yet confirmed. It is sent again until an answer comes.
// That is safe, since a move names its step, and so is made at most once.

import { request } from "./api.js";
import { redraw, tell } from "./ui.js";

const STALLED_MS = 700; // after which the page says that it is waiting
const ONE_TRY = { patience: 4000 };
const BETWEEN_TRIES_MS = 500;
const STALE = 409;

const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

export class Outbox {
  held = null; // the latest holds
  command = null;
  stalled = false;
  #sendingHolds = false;
  #closed = false;
  #stallTimer = null;
  #onNewStep = () => {};
  #sitting;

  constructor(sitting) {
    this.#sitting = sitting;
  }

  close() {
    this.#closed = true;
  }

  /** The table has moved on, so whatever was meant for the step before is done with. */
  newStep() {
    this.held = null;
    this.#onNewStep();
    this.#changed();
  }

  /** Resolves with whether the table took the command, or has moved on without an answer. */
  async send(command) {
    this.command = command;
    this.#changed();
    const movedOn = new Promise((resolve) => (this.#onNewStep = () => "step" in command && resolve(true)));
    const taken = await Promise.race([this.#deliver(command), movedOn]);
    if (this.command === command) this.command = null;
    this.#changed();
    return taken;
  }

  async hold(held) {
    this.held = held;
    this.#changed();
    if (this.#sendingHolds) return;
    this.#sendingHolds = true;
    while (this.held && !this.#closed) await this.#deliverHolds(this.held);
    this.#sendingHolds = false;
    this.#changed();
  }

  async #deliver(command) {
    for (let tries = 0; this.command === command && !this.#closed; tries++) {
      try {
        await this.#ask(command);
        return true;
      } catch (error) {
        // After a try that had no answer, a stale step most likely means that the try got through.
        const expected = error.status === STALE && (tries > 0 || command.do === "next");
        if (error.status && !expected && !this.#closed) tell(error.message);
        if (error.status === STALE) await this.#catchUp();
        if (error.status) return false;
        await pause(BETWEEN_TRIES_MS);
      }
    }
    return false;
  }

  async #deliverHolds(held) {
    const { step, held: was } = this.#sitting.latest;
    try {
      await this.#ask({ do: "hold", step, held, was });
      if (this.held === held) this.held = null;
    } catch (error) {
      if (step !== this.#sitting.latest.step) return;
      if (error.status && error.status !== STALE) {
        this.held = null;
        return tell(error.message);
      }
      await pause(BETWEEN_TRIES_MS);
      await this.#catchUp();
    }
  }

  async #ask(command) {
    this.#sitting.receive(await request(this.#sitting.path, command, ONE_TRY));
  }

  /** Learns what has got through, since the live line may be stalled too. */
  #catchUp() {
    return this.#ask().catch(() => {});
  }

  #changed() {
    if (this.held || this.command) {
      this.#stallTimer ??= setTimeout(() => ((this.stalled = true), redraw()), STALLED_MS);
    } else {
      clearTimeout(this.#stallTimer);
      this.#stallTimer = null;
      this.stalled = false;
    }
    redraw();
  }
}
