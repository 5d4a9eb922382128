// The table's menu: who is here, the link, the saved game and the keys.

import { address } from "./api.js";
import { h } from "./dom.js";
import { invitation } from "./lobby.js";
import { agentSelect } from "./setup.js";
import { button, closeDialog, openDialog, themeButton } from "./ui.js";

const KEYS = {
  "1 2 3…": "hold",
  R: "roll",
  "Tab ↑ ↓": "boxes",
  S: "score",
  C: "coach",
  U: "undo",
  P: "play or pause",
  N: "step",
};

export function openMenu(sitting) {
  openDialog("This table", () => {
    const { view } = sitting;
    const player = (seat, number) => {
      const notes = [
        seat.person ? seat.agent && `played by ${seat.agent}` : "agent",
        view.kind === "online" && seat.person && (seat.mine ? "you" : seat.present ? "here" : "away"),
        seat.hinted && "used the coach",
      ];
      const hand = seat.replaceable && button("", () => offerSeat(sitting, number), {}, "Hand over");
      return h("li", h("bdi", seat.name), h("span.muted", notes.filter(Boolean).join(", ")), hand);
    };
    return [
      h("ul.players", view.seats.map(player)),
      h("p.muted", `Rules: ${view.rules.name}.`, view.onlookers > 0 && ` Watching: ${view.onlookers}.`),
      view.link && invitation(sitting, "Anyone with this link can watch."),
      h(
        ".spread",
        h("a", { href: address(`${sitting.path}/game.json`).href, download: "" }, "Download this game"),
        themeButton(),
      ),
      h(
        "p.shortcuts",
        Object.entries(KEYS).map(([key, does]) => h("span", h("kbd", key), ` ${does}`)),
      ),
    ];
  });
}

export function offerSeat(sitting, seat) {
  const { name, person, agent: stuck } = sitting.view.seats[seat];
  let agent = sitting.agents.find((one) => one.name !== stuck)?.name;
  const hand = async () => (await sitting.send({ do: "hand_over", seat, agent })) && closeDialog();
  openDialog(`An agent for ${name}`, () => [
    h("p", person ? "They can take the seat back when they return." : "Choose the same one to try it again."),
    agentSelect("Agent", sitting.agents, agent, (chosen) => (agent = chosen)),
    button(".primary", hand, {}, "Hand over the seat"),
  ]);
}
