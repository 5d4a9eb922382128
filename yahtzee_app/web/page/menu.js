// The table's menu: who is here, the link, the saved game, the settings and the keys.

import { backEnd } from "./api.js";
import { offerSeat } from "./company.js";
import { button, checkbox, themeButton } from "./controls.js";
import { h } from "./dom.js";
import { KEYS } from "./keys.js";
import { invitation } from "./lobby.js";
import { recall, remember } from "./memory.js";
import { chime, handedOver } from "./news.js";
import { openDialog } from "./ui.js";

export function openMenu(sitting) {
  openDialog("This table", () => {
    const view = sitting.latest;
    const player = (seat, number) => {
      const notes = [
        seat.person ? seat.agent && handedOver(seat) : `agent ${seat.agent}`,
        view.kind === "online" && seat.person && (seat.mine ? "you" : seat.present ? "here" : "offline"),
        seat.hinted && "used the coach",
      ];
      const hand = sitting.mayReplace(seat) && button("", () => offerSeat(sitting, number), {}, "Hand over");
      return h("li", h("bdi", seat.name), h("span.muted", notes.filter(Boolean).join(" · ")), hand);
    };
    const facts = [
      `Rules: ${view.rules.label} (${view.rules.name}).`,
      view.seed !== null && `Seed: ${view.seed}.`,
      view.onlookers > 0 && `Watching: ${view.onlookers}.`,
      view.can_undo && "To correct a box, tap its points.",
      !view.judged_by && !view.scores_only && "These rules are too large for the coach here.",
    ];
    const keys = Object.entries(sitting.watch ? KEYS.watching : KEYS.playing);
    return [
      h("ul.players", view.seats.map(player)),
      h("p.muted", facts.filter(Boolean).join(" ")),
      view.link && invitation(sitting, "Anyone with this link can watch."),
      checkbox(
        "Sound for my turn, and for cheers",
        Boolean(recall("sound")),
        (on) => (remember("sound", on), chime("turn")),
      ),
      h(
        ".spread",
        button("", () => backEnd.download(sitting.path), {}, "Download this game"),
        themeButton(),
      ),
      h(
        "p.shortcuts",
        keys.map(([key, does]) => h("span", h("kbd", key), ` ${does}`)),
      ),
    ];
  });
}
