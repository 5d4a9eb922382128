// The server's routes, answered in the browser. docs/server.md lists them.

import { COMMANDS, newRoom, roomOfSavedGame } from "./commands.js";
import { loadSite, site } from "./files.js";
import { change, follow, forget, listed, make, makeLoaded, noteResult, open, viewOf } from "./hall.js";
import { Refusal } from "./refusal.js";
import { asText } from "./saved.js";
import { solverFor } from "./solver.js";
import { record } from "./store.js";
import * as views from "./views.js";

const ROUTES = {
  "GET home": async () => ({ ...site, tables: await listed() }),
  "POST tables": async (body) => viewOf(await make(await newRoom(body))),
  "POST games?watch=true": async (file) => viewOf(await makeLoaded(await roomOfSavedGame(file, true))),
  "POST games?watch=false": async (file) => viewOf(await makeLoaded(await roomOfSavedGame(file, false))),
  "GET tables/ID": async (_, id) => viewOf(await open(id)),
  "POST tables/ID": async (body, id) => viewOf(await change(id, (room) => COMMANDS[body.do](room, body))),
  "DELETE tables/ID": (_, id) => forget(id),
  "POST tables/ID/preview": async (body, id) => views.game(COMMANDS.correct(await open(id), body).table),
  "POST tables/ID/hints": async (body, id) => {
    const solver = await solverFor((await open(id)).table.rules);
    const { table } = await change(id, (room) => COMMANDS.ask(room, body));
    return { step: body.step, moves: views.advice(table, solver) };
  },
  "GET tables/ID/moves": judging((table, solver) => ({ moves: views.history(table, solver) })),
  "GET tables/ID/moves/N": judging(views.pastMove),
  "GET tables/ID/reviews/N": async (_, id, seat) => {
    const { table, kind } = await noteResult(id);
    const form =
      kind === "local" && table.seats[seat].person ? views.form(table, seat, await listed()) : null;
    return { ...views.review(table, await solverFor(table.rules), seat), form };
  },
  // A game that is damaged, or from a newer version, is handed over as it is stored.
  "GET tables/ID/game.json": async (_, id) => {
    const stored = await record(id);
    const asStored = () => (typeof stored?.game === "string" ? stored.game : JSON.stringify(stored));
    const text = await open(id).then(({ table }) => asText(table.saved), asStored);
    return { name: `yahtzee-${id}.json`, text };
  },
};

function judging(view) {
  return async (_, id, number) => {
    const { table } = await open(id);
    return view(table, await solverFor(table.rules), number);
  };
}

async function answer({ method, path, body }) {
  await loadSite();
  const [collection, id, part, number] = path.split("/");
  const route = [collection, id && "ID", part, number && "N"].filter(Boolean).join("/");
  return ROUTES[`${method} ${route}`](body, id, Number(number));
}

onmessage = async ({ data }) => {
  if ("follow" in data) return follow(data.follow, (view) => postMessage({ view }));
  try {
    postMessage({ number: data.number, answer: await answer(data) });
  } catch (error) {
    if (!(error instanceof Refusal)) console.error(error);
    postMessage({ number: data.number, error: { message: error.message, status: error.status ?? 500 } });
  }
};
