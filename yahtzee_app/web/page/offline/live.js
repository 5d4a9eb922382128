// The agents' turns at the table that this tab has open, at a pace that people can follow.

import { askForMove } from "./agents.js";
import { moved } from "./commands.js";
import { solverFor } from "./solver.js";

const PACE_MS = 600;
const SLOW_MS = 1000; // after which the page shows a clock

/** `shown`, `slow` and `trouble` each name the step that they hold for. */
export class Live {
  shown = null; // an agent's move, shown before it is made
  slow = null;
  trouble = null;
  #begun = -1; // the latest step that an agent has been started on
  #hurried = false;
  #stopped = false;
  #endPause = () => {};

  /** `hall` has `tell`, `change` and `publish`. Only a table that is open needs it. */
  constructor(id, hall) {
    Object.assign(this, { id }, hall);
  }

  stop() {
    this.#stopped = true;
  }

  /** Drops the pauses until a person is to move. */
  hurry() {
    this.#hurried = true;
    this.#endPause();
  }

  /** Has the agent that is to move make one roll or one move. Storing that wakes it again. */
  async wake(room) {
    const { step, table } = room;
    if (step <= this.#begun) return;
    this.#begun = step;
    this.#hurried &&= Boolean(table.mover.agent);
    if (table.over || !table.mover.agent) return;
    try {
      await this.#step(room);
    } catch (error) {
      this.trouble = { step, message: error.message };
      if (!this.#stopped) this.publish();
    }
  }

  async #step({ id, kind, step, table }) {
    const watched = kind === "watch";
    const make = (move) =>
      this.#stopped || this.change(id, (room) => (room.step === step ? moved(room, move(room.table)) : room));
    if (!watched) await this.#pause();
    if (!table.rolled) return make((latest) => latest.roll());
    const since = performance.now();
    const clock = setTimeout(() => ((this.slow = { step, since }), this.publish()), SLOW_MS);
    const thinking = Promise.all([askForMove(table.mover.agent, table), watched && solverFor(table.rules)]);
    const [move, solver] = await thinking.finally(() => (clearTimeout(clock), (this.slow = null)));
    if (this.#stopped || step !== this.#begun) return;
    this.shown = { step, move, solver };
    this.publish();
    if (watched) return;
    await this.#pause();
    return make((latest) => latest.play({ ...move, probabilities: null }));
  }

  #pause() {
    return new Promise((resolve) => {
      this.#endPause = resolve;
      setTimeout(resolve, this.#hurried ? 0 : PACE_MS);
    });
  }
}
