// This page's part in one table: the back end's latest view, and what the player has begun to do.

import { backEnd, request } from "./api.js";
import { Coaching } from "./coaching.js";
import { askForFaces } from "./dice.js";
import { announce } from "./news.js";
import { Outbox } from "./outbox.js";
import { redraw } from "./ui.js";
import { Watch } from "./watch.js";

const TUMBLE_MS = 480;
const SETTLE_MS = 400; // after any command, so that a double tap cannot hit what replaces its button
const FLICKER_MS = 80;
const TICK_MS = 500; // of clocks and countdowns
const SIGNS_MS = 5000; // between two signs of life
const CUT_OFF_SECONDS = 20; // with no view, which is twice the longest that the server stays silent

export class Sitting {
  latest = null;
  connected = false;
  tumbling = null; // the faces that flicker while dice roll
  lookingAt = null; // the seat whose card the player has asked for
  hasChosen = false; // whether the player has touched a die or a box since the roll
  watch = null;
  coach = new Coaching(this);
  outbox = new Outbox(this);
  #picked = null;
  #settling = false;
  #receivedAt = 0;
  #lastSign = -Infinity;
  #timers = {};
  #left = false;
  #stop;

  constructor(id, home, onRefused) {
    Object.assign(this, { home, path: `tables/${id}` });
    this.#stop = backEnd.follow(id, {
      onView: (view, first) => {
        this.connected = true;
        this.receive(view, first);
      },
      onLost: () => {
        this.connected = false;
        redraw();
      },
      onRefused,
    });
    this.#tick();
  }

  leave() {
    this.#left = true;
    this.#stop();
    this.outbox.close();
    Object.values(this.#timers).forEach(clearTimeout);
  }

  /** The view on show, which in a watch may be that of an earlier move. */
  get view() {
    return this.watch?.past ?? this.latest;
  }

  /** The seconds since the latest view came, by which its clocks and countdowns have gone on. */
  get age() {
    return (performance.now() - this.#receivedAt) / 1000;
  }

  get mover() {
    return this.view.seats[this.view.to_move];
  }

  get myTurn() {
    return this.mover.mine && !this.mover.agent && !this.view.over && !this.view.waiting;
  }

  get seated() {
    return this.view.host || this.view.seats.some((seat) => seat.mine);
  }

  get held() {
    return this.outbox.held ?? this.view.held;
  }

  get picked() {
    return this.tumbling ? null : (this.#picked ?? this.view.picked);
  }

  get busy() {
    return this.#settling || this.outbox.command !== null;
  }

  get #ready() {
    return this.myTurn && this.connected && !this.busy && !this.tumbling;
  }

  get mayPick() {
    return this.#ready && this.view.rolled;
  }

  get mayHold() {
    return this.mayPick && this.view.rolls_left > 0 && !this.view.scores_only;
  }

  get mayRoll() {
    const { rolls_left, rules, scores_only } = this.view;
    return this.#ready && (scores_only || (rolls_left > 0 && this.held.length < rules.dice));
  }

  /** A phone has room for one card. It lingers on the one just filled until someone else rolls. */
  get cardShown() {
    const { seats, to_move, rolled, over, throws, winners } = this.view;
    if (this.lookingAt !== null) return this.lookingAt;
    if (over) return [seats.findIndex((seat) => seat.mine), winners[0]].find((number) => number >= 0);
    return rolled || this.myTurn || !throws ? to_move : (to_move + seats.length - 1) % seats.length;
  }

  /** What the start page offers under this table's rules, if it still has them. */
  get offer() {
    return this.home.rules.find((rules) => rules.name === this.view.rules.name);
  }

  /** Whether an agent of this name can play under this table's rules. */
  hasAgent(name) {
    return Boolean(this.offer?.agents.some((one) => one.name === name));
  }

  /** What is left of a wait that the latest view gave, in whole seconds. With no wait or no line, it is null. */
  secondsLeft(wait) {
    if (wait === null || !this.connected) return null;
    return wait && Math.max(Math.ceil(wait - this.age), 1); // only the back end can say that it is over
  }

  mayReplace(seat) {
    return this.connected && seat.replaceable;
  }

  lookAt(seat) {
    this.lookingAt = seat;
    redraw();
  }

  toggle(place) {
    this.hold(this.held.includes(place) ? this.held.filter((one) => one !== place) : [...this.held, place]);
  }

  hold(held) {
    this.#picked = null;
    this.hasChosen = true;
    this.outbox.hold(held);
  }

  pick(box) {
    this.#picked = box;
    this.lookingAt = null;
    redraw();
  }

  roll() {
    const { held } = this;
    const { step, real_dice, scores_only, rolled, dice, rules } = this.view;
    const count = rules.dice - held.length;
    const given = scores_only && rolled ? dice : []; // these are to be changed
    if (real_dice) askForFaces(count, (faces) => this.send({ do: "roll", step, held, faces }), { given });
    else this.move({ do: "roll", held });
  }

  score() {
    this.move({ do: "score", box: this.picked });
  }

  /** A command that holds only for the step on show. */
  move(command) {
    return this.send({ ...command, step: this.latest.step });
  }

  /** Resolves with whether the back end took it. Until then, further moves do nothing. */
  async send(command) {
    if (this.outbox.command && "step" in command) return false;
    this.#settling = command.do !== "next";
    this.after("settle", SETTLE_MS, () => ((this.#settling = false), redraw()));
    return this.outbox.send(command);
  }

  /** Tells the others at an online table that this player is there. */
  showLife() {
    if (this.latest?.kind !== "online" || !this.seated || performance.now() - this.#lastSign < SIGNS_MS)
      return;
    this.#lastSign = performance.now();
    request(this.path, { do: "here" }).catch(() => (this.#lastSign = -Infinity));
  }

  /** Takes a view, unless a later one has overtaken it. The `first` on a new line is always believed. */
  receive(view, first = false) {
    const old = this.latest;
    if (this.#left || (!first && (view.step - old.step || view.serial - old.serial) < 0)) return;
    const wasCutOff = this.age > CUT_OFF_SECONDS; // so the player could not be warned of a wait
    this.latest = view;
    this.#receivedAt = performance.now();
    if (view.kind === "watch") this.watch ??= new Watch(this);
    if (view.step !== old?.step) this.#beginStep(old);
    if (old) announce(this, old);
    if ((!old || wasCutOff) && !document.hidden) this.showLife();
    document.title = this.myTurn && view.kind === "online" ? "Your turn · Yahtzee" : "Yahtzee";
    this.watch?.update();
    redraw();
  }

  after(name, milliseconds, action) {
    clearTimeout(this.#timers[name]);
    if (!this.#left) this.#timers[name] = setTimeout(action, milliseconds);
  }

  #beginStep(old) {
    const view = this.latest;
    this.#picked = null;
    this.hasChosen = false;
    if (this.myTurn || view.to_move !== old?.to_move) this.lookingAt = null;
    const thrown = view.rolled && view.throws > old?.throws;
    if (thrown && !(view.real_dice && this.myTurn) && !this.watch?.past) this.#tumble();
    if (view.over && old) this.#refreshHome();
    this.outbox.newStep();
    this.coach.ask();
  }

  /** So that the players' records count the game that has just ended. */
  async #refreshHome() {
    this.home = await request("home").catch(() => this.home);
    redraw();
  }

  #tumble(left = TUMBLE_MS / Math.max(this.watch?.speed ?? 1, 1)) {
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches || document.hidden;
    const flicker = (face) => (still ? face : 1 + Math.floor(6 * Math.random()));
    this.tumbling = left > 0 ? this.view.dice.map(flicker) : null;
    if (left > 0) this.after("tumble", FLICKER_MS, () => (this.#tumble(left - FLICKER_MS), redraw()));
  }

  #tick() {
    this.after("tick", TICK_MS, () => (this.#tick(), document.hidden || redraw()));
  }
}
