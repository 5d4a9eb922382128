// This page's part in one table: the server's latest view, and what the player has begun to do.

import { follow, request } from "./api.js";
import { askForFaces } from "./dice.js";
import { openReview } from "./review.js";
import { inDialog, redraw, speak, tell } from "./ui.js";

const TUMBLE_MS = 480;
const SETTLE_MS = 400; // after any command, so that a double tap cannot hit what replaces its button
const FLICKER_MS = 80;
const WATCH_MS = 1800; // a move, at normal speed
const REVIEW_MS = 1400; // from the last box to the review

export class Sitting {
  view = null;
  connected = false;
  tumbling = null; // the faces that flicker while dice roll
  lookingAt = null; // the seat whose card the player has asked for
  analysis = null; // the latest, kept on show until the next comes
  playing = true;
  speed = 1;
  busy = false;
  #held = null; // holds that the server has not yet confirmed
  #picked = null;
  #hints = null;
  #coached = new Set(); // the seats that have the coach open
  #queue = Promise.resolve();
  #timers = {};
  #left = false;
  #stop;

  constructor(id, home, onRefused) {
    Object.assign(this, { home, path: `tables/${id}` });
    this.#stop = follow(id, {
      onView: (view, first) => {
        this.connected = true;
        this.#receive(view, first);
      },
      onLost: () => {
        this.connected = false;
        redraw();
      },
      onRefused,
    });
  }

  leave() {
    this.#left = true;
    this.#stop();
    Object.values(this.#timers).forEach(clearTimeout);
  }

  get mover() {
    return this.view.seats[this.view.to_move];
  }

  get myTurn() {
    return this.mover.mine && !this.mover.agent && !this.view.over && !this.view.waiting;
  }

  get held() {
    return this.#held ?? this.view.held;
  }

  get picked() {
    return this.tumbling ? null : (this.#picked ?? this.view.picked);
  }

  get #ready() {
    return this.myTurn && this.connected && !this.busy && !this.tumbling;
  }

  get mayPick() {
    return this.#ready && this.view.rolled;
  }

  get mayHold() {
    return this.mayPick && this.view.rolls_left > 0;
  }

  get mayRoll() {
    return this.#ready && this.view.rolls_left > 0 && this.held.length < this.view.rules.dice;
  }

  get coachOpen() {
    return this.#coached.size > 0 && !this.view.over;
  }

  get coaching() {
    return this.myTurn && this.view.rolled && this.#coached.has(this.view.to_move);
  }

  get hints() {
    return this.coaching && this.#hints?.step === this.view.step && !this.tumbling ? this.#hints.moves : null;
  }

  /** A phone has room for one card. It lingers on the one just filled until someone else rolls. */
  get cardShown() {
    const { seats, to_move, rolled, over, throws, winners } = this.view;
    if (this.lookingAt !== null) return this.lookingAt;
    if (over) return [seats.findIndex((seat) => seat.mine), winners[0]].find((number) => number >= 0);
    return rolled || this.myTurn || !throws ? to_move : (to_move + seats.length - 1) % seats.length;
  }

  get agents() {
    return (this.home.rules.find((rules) => rules.name === this.view.rules.name) ?? { agents: [] }).agents;
  }

  lookAt(seat) {
    this.lookingAt = seat;
    redraw();
  }

  toggle(place) {
    this.hold(this.held.includes(place) ? this.held.filter((one) => one !== place) : [...this.held, place]);
  }

  async hold(held) {
    const was = this.held;
    [this.#held, this.#picked] = [held, null];
    redraw();
    await this.#post({ do: "hold", step: this.view.step, held, was });
    if (this.#held === held) this.#held = null;
    redraw();
  }

  pick(box) {
    [this.#picked, this.lookingAt] = [box, null];
    redraw();
  }

  roll() {
    const [held, { step, real_dice, rules }] = [this.held, this.view];
    const count = rules.dice - held.length;
    if (real_dice) askForFaces(count, (faces) => this.send({ do: "roll", step, held, faces }));
    else this.move({ do: "roll", held });
  }

  score() {
    this.move({ do: "score", box: this.picked });
  }

  toggleCoach() {
    if (!this.#coached.delete(this.view.to_move)) this.#coached.add(this.view.to_move);
    this.#askCoach();
    redraw();
  }

  closeCoach() {
    this.#coached.clear();
    redraw();
  }

  setPace(playing, speed = this.speed) {
    Object.assign(this, { playing, speed });
    this.#planNext();
    redraw();
  }

  /** A command that holds only for the step on show. */
  move(command) {
    return this.send({ ...command, step: this.view.step });
  }

  /** Resolves with whether the server took it. Until then, further moves do nothing. */
  async send(command) {
    if (this.busy && "step" in command) return false;
    this.busy = true;
    redraw();
    const taken = this.#post(command);
    const pause = command.do === "next" ? 0 : SETTLE_MS;
    Promise.all([taken, new Promise((resolve) => setTimeout(resolve, pause))]).then(() => {
      this.busy = false;
      this.#planNext();
      redraw();
    });
    return taken;
  }

  #post(command) {
    const ask = async () => {
      try {
        this.#receive(await request(this.path, command));
        return true;
      } catch (error) {
        if (!this.#left && !(command.do === "next" && error.status === 409)) tell(error.message);
        return false;
      }
    };
    return (this.#queue = this.#queue.then(ask));
  }

  #receive(view, first = false) {
    const old = this.view;
    if (this.#left || (!first && view.serial < old.serial)) return;
    this.view = view;
    if (!old) this.playing = view.throws < 2; // a watch that is opened again waits
    this.analysis = view.analysis ?? this.analysis;
    document.title = this.myTurn && view.kind === "online" ? "Your turn · Yahtzee" : "Yahtzee";
    if (view.step !== old?.step) {
      this.#held = this.#picked = null;
      if (this.myTurn || view.to_move !== old?.to_move) this.lookingAt = null;
      if (old) this.#react(old, view);
      this.#askCoach();
    }
    if (view.step !== old?.step || !view.analysis !== !old.analysis || first) this.#planNext();
    redraw();
  }

  #react(old, view) {
    const thrown = view.rolled && view.throws > old.throws;
    if (thrown && !(view.real_dice && this.myTurn)) this.#tumble();
    if (view.over && view.kind !== "watch")
      this.#after("review", REVIEW_MS, () => inDialog() || openReview(this));
    if (view.waiting || (view.kind === "watch" && this.playing && !view.over)) return;
    if (view.rolled)
      speak(
        `${this.mover.name} has ${view.dice.join(", ")}. Rolls left: ${view.rolls_left}. ${view.joker ?? ""}`,
      );
    else speak(`${view.news ?? ""} ${view.result ?? `${this.mover.name} to roll.`}`);
  }

  #tumble(left = TUMBLE_MS / Math.max(this.speed, 1)) {
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches || document.hidden;
    this.tumbling =
      left > 0 ? this.view.dice.map((face) => (still ? face : 1 + Math.floor(6 * Math.random()))) : null;
    if (left > 0) this.#after("tumble", FLICKER_MS, () => (this.#tumble(left - FLICKER_MS), redraw()));
  }

  async #askCoach() {
    const { step } = this.view;
    if (!this.coaching || this.#hints?.step === step) return;
    try {
      const hints = await request(`${this.path}/hints`, { step });
      if (step === this.view.step) this.#hints = hints;
    } catch (error) {
      if (step !== this.view.step) return;
      this.#coached.clear();
      tell(error.message);
    }
    redraw();
  }

  #planNext() {
    clearTimeout(this.#timers.next);
    if (!this.playing || !this.view.analysis || !this.view.host) return;
    this.#after("next", WATCH_MS / this.speed, () => this.connected && this.move({ do: "next" }));
  }

  #after(name, milliseconds, action) {
    clearTimeout(this.#timers[name]);
    if (!this.#left) this.#timers[name] = setTimeout(action, milliseconds);
  }
}
