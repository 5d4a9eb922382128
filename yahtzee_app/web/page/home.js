// The start page: games to continue, ways to play, and this device's records and results.

import { backEnd, request } from "./api.js";
import { button, iconButton, themeButton } from "./controls.js";
import { die } from "./dice.js";
import { h } from "./dom.js";
import { openGuides } from "./guide.js";
import { records } from "./records.js";
import { openSetup, WAYS } from "./setup.js";
import { confirm, goToTable, openDialog, redraw, tell } from "./ui.js";

const FIRST_SHOWN = 3; // of each list
const when = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
});

export function homeView(home) {
  const way = (one, index) =>
    (one.kind !== "online" || backEnd.address) &&
    button(".way", () => openSetup(home, one), {}, die(index + 1), h("b", one.title), h("span", one.about));
  const played = home.tables.filter((table) => table.kind !== "watch");
  return h(
    "main.page.home",
    h(
      "header.felt.hero",
      h("h1", "Yahtzee"),
      themeButton(),
      h(".fan", [2, 3, 4, 5, 6].map(die)),
      h("p", "With a coach who knows the odds"),
    ),
    list(
      home,
      "Continue",
      played.filter((table) => !table.over),
    ),
    h(".ways", WAYS.map(way)),
    h(
      ".buttons",
      button("", () => openGuides(home.rules), {}, "How to play"),
      button("", () => openLoading(home), {}, "Load a game"),
    ),
    h(".offline.muted", backEnd.homeNote()),
    recordsTable(home),
    list(
      home,
      "Results",
      played.filter((table) => table.over),
    ),
    list(
      home,
      "Watches",
      home.tables.filter((table) => table.kind === "watch"),
    ),
    h("footer.muted", "Yahtzee is a trademark of Hasbro. This project is independent of Hasbro."),
  );
}

const rulesLabel = (home, name) => home.rules.find((rules) => rules.name === name)?.label ?? name;

function list(home, title, tables) {
  const entries = tables.map((table) => entry(home, table));
  const more = entries.splice(FIRST_SHOWN);
  const rest = more.length > 0 && h("details", h("summary", `${more.length} more`), h("ul", more));
  return entries.length > 0 && h("section.games", h("h2", title), h("ul", entries), rest);
}

function entry(home, table) {
  const { seats, over } = table;
  const mine = seats.filter((seat) => seat.mine);
  const best = Math.max(...seats.map((seat) => seat.score));
  const yourTurn = !over && !table.waiting && table.kind === "online" && seats[table.to_move].mine;
  const judged = mine.length === 1 && mine[0].given_up !== null && !mine[0].covered;
  const facts = [
    table.problem ?? (table.waiting ? "Waiting for players" : !over && `Turn ${table.turn + 1}`),
    judged && `Gave up ${mine[0].given_up.toFixed(1)}${mine[0].unaided ? "" : " with help"}`,
    mine.some((seat) => seat.covered) && "An agent stood in",
    table.kind === "online" && "online",
    table.kind === "watch" && over && "Finished",
    table.rules !== "official" && rulesLabel(home, table.rules),
    when.format(1000 * table.updated),
  ];
  const score = (seat) =>
    h(
      "span",
      { class: { won: over && seats.length > 1 && seat.score === best } },
      h("bdi", seat.name),
      " ",
      h("b", seat.score),
    );
  return h(
    "li",
    h(
      "a",
      { href: `#/${table.id}` },
      h("span.scores", seats.map(score), yourTurn && h("span.badge.on", "Your turn")),
      h("span.muted", facts.filter(Boolean).join(" · ")),
    ),
    table.problem && button(".chip", () => backEnd.download(`tables/${table.id}`), {}, "Download"),
    iconButton("close", `Remove the game of ${when.format(1000 * table.updated)}`, () =>
      confirmRemoval(home, table),
    ),
  );
}

function confirmRemoval(home, table) {
  async function remove() {
    try {
      await request(`tables/${table.id}`, null, { method: "DELETE" });
    } catch (error) {
      return tell(error.message);
    }
    home.tables = home.tables.filter((other) => other !== table);
    redraw();
  }

  const text =
    table.kind === "online"
      ? "It leaves your list, and is deleted once it is on nobody's."
      : "It is deleted for good.";
  confirm("Remove this game?", text, "Remove", remove);
}

function recordsTable(home) {
  const row = ({ name, rules, games, best, average, wins, matches }) =>
    h(
      "tr",
      h("th", { scope: "row" }, h("bdi", name), rules !== "official" && h("small", rulesLabel(home, rules))),
      [games, best, average.toFixed(0), matches ? `${wins}/${matches}` : "–"].map((figure) =>
        h("td", figure),
      ),
    );
  const rows = records(home.tables).map(row);
  const headings = ["Player", "Games", "Best", "Average", "Wins"].map((text) =>
    h("th", { scope: "col" }, text),
  );
  const table = h(
    "table",
    h("caption", "Over the games listed below, but for those with a stand-in"),
    h("thead", h("tr", headings)),
    h("tbody", rows),
  );
  return rows.length > 0 && h("section.games.records", h("h2", "Records"), table);
}

function openLoading(home) {
  let file;
  const open = ({ id }) => {
    goToTable(id);
    if (home.tables.some((table) => table.id === id)) tell("That game was on your list already.");
  };
  const load = (watch) =>
    file && (() => request(`games?watch=${watch}`, file).then(open, (error) => tell(error.message)));
  const onchange = (event) => ([file] = event.target.files);
  openDialog("Load a saved game", () => [
    h(
      "p",
      "Choose a game that was downloaded from a table's menu, or saved by yahtzee play. The file is copied.",
    ),
    h("input.file", {
      type: "file",
      accept: ".json,application/json",
      "aria-label": "The saved game",
      onchange,
    }),
    h(".buttons", button("", load(true), {}, "Watch it"), button(".primary", load(false), {}, "Play on")),
  ]);
}
