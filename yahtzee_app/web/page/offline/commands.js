// What the page may ask for. Each request gives the room as it should become, or is refused.
// A room is a `table` with its `id`, `kind` and `step`.

import { site } from "./files.js";
import { randomNumber } from "./luck.js";
import { Refusal } from "./refusal.js";
import { rulesNamed } from "./rules.js";
import { fromText, newSaved } from "./saved.js";
import { Table } from "./table.js";
import { worded } from "./words.js";

const SEEDS = 1_000_000n;
const STALE = "The game has moved on, perhaps in another tab.";

export const moved = (room, table) => ({ ...room, table, step: room.step + 1 });

/** A command that holds only for the step that the page showed. */
const atStep = (apply) => (room, command) => {
  if (command.step !== room.step) throw new Refusal(STALE, 409);
  return apply(room, command, room.table);
};

export const COMMANDS = {
  hold: atStep((room, { held, was }, table) => {
    if (String([...was].sort()) !== String(table.held)) throw new Refusal(STALE, 409);
    return { ...room, table: table.hold(held) };
  }),
  roll: atStep((room, { held, faces }, table) => {
    if (table.rolled && table.saved.scores_only) return moved(room, table.withDiceChanged(faces));
    return moved(room, (table.rolled ? table.hold(held) : table).roll(faces));
  }),
  score: atStep((room, { box }, table) => moved(room, table.score(box))),
  undo: atStep((room, _, table) => moved(room, table.undo())),
  correct: atStep((room, { seat, box, faces, to }, table) =>
    moved(room, table.corrected(seat, box, faces, to)),
  ),
  ask: atStep((room, _, table) =>
    table.mover.hinted ? room : { ...room, table: table.withSeat(table.seat, { hinted: true }) },
  ),
  next: atStep((room) => {
    if (room.live.shown?.step !== room.step) throw new Refusal(STALE, 409);
    const table = room.table.play(room.live.shown.move);
    return moved(room, table.rolled || table.over || !table.mover.agent ? table : table.roll());
  }),
  skip: (room) => (room.live.hurry(), room),
  retry: (room) => moved(room, room.table),
  hand_over: (room, { seat, agent }) => {
    const { table } = room;
    const renamed = table.seats[seat].person
      ? table
      : table.withSeatRenamed(seat, distinct(agent, table.seats));
    return moved(room, renamed.withSeat(seat, { agent }));
  },
  take_back: (room, { seat }) => moved(room, room.table.withSeat(seat, { agent: null, handed_by: null })),
};

export async function newRoom({
  kind,
  rules,
  seats: asked,
  real_dice = false,
  scores_only = false,
  coach = false,
  seed,
  key,
}) {
  const seats = [];
  for (const { name = "", agent = null } of asked) {
    seats.push({ name: distinct(agent && !name ? agent : personName(name), seats), person: !agent, agent });
  }
  const saved = newSaved({
    format: site.constants.format,
    rules,
    started: new Date().toISOString().replace(/\.\d+/, ""),
    real_dice,
    scores_only,
    coach,
    seed: kind === "watch" ? (seed ?? Number(randomNumber() % SEEDS)) : null,
    seats,
  });
  return {
    id: key.replaceAll("-", ""),
    kind,
    step: 0,
    table: new Table(await rulesNamed(rules), saved),
  };
}

export async function roomOfSavedGame(file, watch) {
  if (file.size > site.constants.max_bytes) throw new Refusal("That file is too large to be a saved game.");
  const saved = fromText(new FileReaderSync().readAsText(file));
  if (watch && saved.scores_only) throw new Refusal(worded("not_judged"));
  const kind = watch || !saved.seats.some((seat) => seat.person) ? "watch" : "local";
  return {
    id: String(randomNumber()),
    kind,
    step: 0,
    table: new Table(await rulesNamed(saved.rules), saved),
  };
}

/** The name as it will be shown, as in tabletop/names.py. */
function personName(text) {
  const name = text.normalize("NFC").trim().replace(/\s+/g, " ");
  const visible = name.replace(/\u200c|\u200d/g, ""); // joiners, which Persian, Hindi and emoji are spelt with
  if (/[\p{Cc}\p{Cf}\p{Cs}]/u.test(visible))
    throw new Refusal("A name has a control character. Leave it out.");
  return visible.trim() ? name : worded("no_name");
}

/** The name, with a number if one of these seats has it. */
function distinct(name, seats, number = 1) {
  const candidate = number === 1 ? name : `${name} ${number}`;
  return seats.some((seat) => seat.name.toLowerCase() === candidate.toLowerCase())
    ? distinct(name, seats, number + 1)
    : candidate;
}
