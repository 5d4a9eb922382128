// The start page: ways to play, and this device's games.

import { request } from "./api.js";
import { die } from "./dice.js";
import { h } from "./dom.js";
import { openSetup } from "./setup.js";
import { button, closeDialog, iconButton, openDialog, redraw, tell, themeButton } from "./ui.js";

const WAYS = [
  ["Play", "Alone, with agents, or pass it round", { kind: "local" }],
  ["Play online", "Share a link with up to seven friends", { kind: "online" }],
  ["Real dice", "Keep the score, and ask the coach", { kind: "local", real_dice: true }],
  ["Watch an agent", "Its odds beside perfect play", { kind: "watch" }],
];
const when = new Intl.DateTimeFormat(undefined, {
  day: "numeric",
  month: "short",
  hour: "numeric",
  minute: "2-digit",
});

export function homeView(home) {
  const way = ([title, about, like], index) =>
    button(".way", () => openSetup(home, like), {}, die(index + 1), h("b", title), h("span", about));
  const list = (title, over) => {
    const tables = home.tables.filter((table) => table.over === over);
    return (
      tables.length > 0 &&
      h(
        "section.games",
        h("h2", title),
        h(
          "ul",
          tables.map((table) => entry(home, table)),
        ),
      )
    );
  };
  return h(
    "main.page.home",
    h(
      "header.felt.hero",
      h("h1", "Yahtzee"),
      themeButton(),
      h(".fan", [2, 3, 4, 5, 6].map(die)),
      h("p", "With a coach who knows the odds"),
    ),
    h(".ways", WAYS.map(way)),
    list("Continue", false),
    list("Results", true),
    h("footer.muted", "Yahtzee is a trademark of Hasbro. This project is independent of Hasbro."),
  );
}

function entry(home, table) {
  const { seats, over } = table;
  const mine = seats.filter((seat) => seat.mine);
  const best = Math.max(...seats.map((seat) => seat.score));
  const yourTurn = !over && !table.waiting && table.kind === "online" && seats[table.to_move].mine;
  const facts = [
    table.waiting ? "Waiting for players" : !over && `Turn ${table.turn + 1}`,
    over &&
      mine.length === 1 &&
      `Gave up ${mine[0].given_up.toFixed(1)}${mine[0].unaided ? "" : " with help"}`,
    { online: "online", watch: "watching" }[table.kind],
    table.rules !== "official" && table.rules,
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
    iconButton("close", `Remove the game of ${when.format(1000 * table.updated)}`, () =>
      confirmRemoval(home, table),
    ),
  );
}

function confirmRemoval(home, table) {
  async function remove() {
    try {
      await request(`tables/${table.id}`, null, "DELETE");
    } catch (error) {
      return tell(error.message);
    }
    home.tables = home.tables.filter((other) => other !== table);
    closeDialog();
    redraw();
  }

  openDialog("Remove this game?", () => [
    h(
      "p",
      table.kind === "online"
        ? "It leaves your list, and is deleted once it is on nobody's."
        : "It is deleted for good.",
    ),
    h(".buttons", button("", closeDialog, {}, "Keep it"), button(".primary", remove, {}, "Remove")),
  ]);
}
