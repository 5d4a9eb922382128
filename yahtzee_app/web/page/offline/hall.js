// All of this browser's games. A change is stored, and only then shown, here and in any other tab.

import { loadSite } from "./files.js";
import { Live } from "./live.js";
import { Refusal } from "./refusal.js";
import { rulesNamed } from "./rules.js";
import { asText, fromText, includes } from "./saved.js";
import { solverFor } from "./solver.js";
import * as store from "./store.js";
import { Table } from "./table.js";
import { game, isJudged, isUnaided, pointsGivenUp } from "./views.js";

const tabs = new BroadcastChannel(store.NAME);
let followed = null; // the `Live` of the table that this tab has open
let serial = 0;
let loading = Promise.resolve(); // the latest load of a file

tabs.onmessage = ({ data: id }) => id === followed?.id && publish();

export async function open(id) {
  await loadSite();
  const stored = await store.record(id);
  if (!stored) throw new Refusal("There is no such game in this browser.", 404);
  const saved = { ...fromText(stored.game), coach: stored.coach }; // which the game's format 2 lacks
  const table = new Table(await rulesNamed(saved.rules), saved);
  const { kind, step, revision } = stored;
  return { id, kind, step, revision, table, live: id === followed?.id ? followed : new Live(id) };
}

/** Stores a new room, or returns the one that a repeated request has already made. */
export async function make(room) {
  await save(room);
  return open(room.id);
}

/** The same for a game from a file, which gets no new room if it is listed already. Loads take turns. */
export function makeLoaded(room) {
  const hasIt = ({ kind, game: text }) => {
    try {
      return kind === room.kind && includes(fromText(text), room.table.saved);
    } catch {
      return false; // a file may stand in for a damaged record
    }
  };
  const load = async () => {
    const found = (await store.records()).find(hasIt);
    return found ? open(found.id) : make(room);
  };
  return (loading = loading.then(load, load));
}

/** Replaces a room with the one that `apply` makes of it. If another tab is quicker, it applies to theirs. */
export async function change(id, apply) {
  const room = await open(id);
  const next = apply(room);
  if (next === room) return room;
  if (!(await save(next))) return change(id, apply);
  tabs.postMessage(id);
  if (id === followed?.id) publish();
  if (next.table.over && isJudged(next.table)) noteResult(id).catch(() => {}); // its review tries again
  return { ...next, revision: next.revision + 1 };
}

/** Adds the points given up to a finished game's summary. That needs the value table, so no move waits for it. */
export async function noteResult(id) {
  const room = await open(id);
  const { table } = room;
  if (!table.over) throw new Refusal("The review comes when the game is over.", 409);
  const solver = await solverFor(table.rules);
  const stored = await store.record(id);
  if (stored?.revision !== room.revision) return noteResult(id);
  pointsGivenUp(table, solver).forEach((points, seat) => (stored.summary.seats[seat].given_up = points));
  await store.replace(room.revision, stored).catch(() => {}); // with storage full, there is still a review
  return room;
}

export async function forget(id) {
  await store.remove(id);
  tabs.postMessage(id);
  return {};
}

/** Each game's summary, the last played first. One that cannot be opened has a `problem`. */
export async function listed() {
  const { rules } = await loadSite();
  const summarised = ({ id, summary, game: text }) => {
    try {
      const saved = fromText(text);
      if (!rules.some((one) => one.name === saved.rules))
        throw new Error("This site no longer has its rules.");
      return {
        ...summary,
        id,
        seats: summary.seats.map((seat, number) => ({ ...seat, covered: saved.seats[number].covered })),
      };
    } catch (error) {
      const problem = error instanceof TypeError ? "This game's record is damaged." : error.message;
      return { id, kind: "local", updated: summary?.updated ?? 0, rules: summary?.rules, seats: [], problem };
    }
  };
  return (await store.records()).map(summarised).sort((a, b) => b.updated - a.updated);
}

/** Tells the page each new view of a table, and lets its agents play. With no id, it stops. */
export function follow(id, tell) {
  followed?.stop();
  followed = id && new Live(id, { tell, change, publish });
  if (followed) publish();
}

async function publish() {
  const live = followed;
  try {
    const room = await open(live.id);
    live.tell(viewOf(room));
    live.wake(room);
  } catch (error) {
    live?.tell({ id: live.id, refusal: error.message });
  }
}

export function viewOf({ id, kind, step, table, live }) {
  const now = (state) => (state?.step === step ? state : null);
  const [shown, slow, trouble] = [live.shown, live.slow, live.trouble].map(now);
  const view = game(table, shown?.move, shown?.solver);
  const sitter = (seat, number) => ({
    ...seat,
    mine: seat.person && kind !== "watch",
    replaceable: Boolean(trouble) && number === table.seat,
    replaceable_in: null,
  });
  return {
    ...view,
    ...{ id, kind, step, serial: ++serial, seats: view.seats.map(sitter) },
    ...{ host: true, waiting: false, claims: [] }, // nobody else is at the table
    coach: isJudged(table) && (table.saved.coach || table.seats.filter((seat) => seat.person).length < 2),
    seed: kind === "watch" ? table.saved.seed : null,
    can_undo: kind === "local" && table.canUndo,
    slow: slow && { work: "loading", seconds: (performance.now() - slow.since) / 1000 },
    trouble: trouble?.message ?? null,
  };
}

function save({ id, kind, step, revision, table }) {
  const standing = (seat, number) => ({
    name: seat.name,
    mine: seat.person && kind !== "watch",
    score: table.cards[number].total,
    unaided: isUnaided(seat),
    given_up: null,
  });
  const { over, seat: to_move, card, saved } = table;
  const summary = {
    kind,
    updated: Date.now() / 1000,
    rules: saved.rules,
    over,
    turn: card.turn,
    to_move,
    seats: table.seats.map(standing),
  };
  return store.replace(revision, {
    id,
    kind,
    step,
    coach: saved.coach,
    revision: (revision ?? 0) + 1,
    summary,
    game: asText(saved),
  });
}
