// The game's screen.

import { analysisPanel, watchButtons } from "./analysis.js";
import { card, seatButtons } from "./card.js";
import { coachPanel } from "./coach.js";
import { claimButton, offerSeat } from "./company.js";
import { awaiting, button, homeLink, icon, iconButton } from "./controls.js";
import { tray, upTo } from "./dice.js";
import { h } from "./dom.js";
import { endButtons, standings } from "./ending.js";
import { openGuide } from "./guide.js";
import { controls } from "./keys.js";
import { lobbyView } from "./lobby.js";
import { openMenu } from "./menu.js";
import { status } from "./status.js";

export function tableView(sitting) {
  const { view, watch } = sitting;
  const notYet = (text) => h("main.notice", h("h1", text), h("a", { href: "#" }, "Start page"));
  if (!view) return notYet("Connecting…");
  if (watch?.isOpening) return notYet(awaiting("Going over the game…", watch.askedAt));
  if (view.waiting) return lobbyView(sitting);
  const panel = watch ? analysisPanel(sitting) : sitting.coach.open && coachPanel(sitting);
  const calling = sitting.myTurn && !view.rolled && view.seats.length > 1;
  return h(
    "main.table",
    {
      class: {
        watching: watch,
        mine: sitting.myTurn,
        calling,
        "with-panel": panel,
        coached: sitting.coach.open,
      },
      style: `--seats: ${view.seats.length}; --boxes: ${view.rules.boxes.length}; --speed: ${watch?.speed ?? 1}`,
    },
    header(sitting),
    seatButtons(sitting),
    h(
      "section.felt",
      { "aria-label": "The table" },
      status(sitting),
      view.over ? standings(sitting) : tray(sitting),
      h(".actions", actions(sitting)),
    ),
    card(sitting),
    panel,
  );
}

function header(sitting) {
  const { view, offer } = sitting;
  const choseTheCoach =
    view.seats.filter((seat) => seat.person).length > 1 && view.judged_by && !sitting.watch;
  return h(
    "header.top",
    homeLink(),
    h("h1", view.over ? "Game over" : `Turn ${view.turn + 1} of ${view.rules.boxes.length}`),
    view.rules.name !== "official" && h("span.badge.wide", view.rules.label),
    view.seed !== null && h("span.badge.wide", `Seed ${view.seed}`),
    view.target !== null && h("span.badge", `Target ${view.target}`),
    choseTheCoach &&
      h(
        "span.badge",
        { class: { on: view.coach, wide: view.real_dice } },
        `Coach ${view.coach ? "on" : "off"}`,
      ),
    view.real_dice && !sitting.watch && iconButton("undo", "Undo", controls(sitting).undo),
    offer && iconButton("help", "How to play", () => openGuide(offer)),
    iconButton("menu", "Menu", () => openMenu(sitting)),
  );
}

function actions(sitting) {
  const { view, mover } = sitting;
  const ask = (command) => !sitting.busy && (() => sitting.send(command));
  const replace = sitting.mayReplace(mover) && (() => offerSeat(sitting, view.to_move));
  const covered = view.seats.findIndex((seat) => seat.mine && seat.agent);
  if (covered >= 0 && !view.over) {
    return button(".primary", ask({ do: "take_back", seat: covered }), {}, "Take my seat back");
  }
  const retry = view.trouble && sitting.seated && ask({ do: "retry" });
  if (sitting.watch) return watchButtons(sitting, retry, replace);
  if (view.trouble && sitting.seated) {
    return [button(".primary", retry, {}, "Try again"), button("", replace, {}, "Other agent")];
  }
  if (view.over) return endButtons(sitting);
  if (replace) return button("", replace, {}, h("span", "Let an agent play for ", h("bdi", mover.name)));
  if (!sitting.seated) {
    return [h("p.note", "You are watching."), view.kind === "online" && claimButton(sitting)];
  }
  return turnButtons(sitting, mover.agent && ask({ do: "skip" }));
}

/** Skip has Score's place, so that a late tap on it cannot roll the player's own dice. */
function turnButtons(sitting, skip) {
  const { view, picked, myTurn } = sitting;
  const { roll, score, coach } = controls(sitting);
  const dots = upTo(view.rules.rolls).map((count) =>
    h("i", { class: { used: !myTurn || count >= view.rolls_left } }),
  );
  const rollLabel = view.scores_only
    ? `${view.rolled && myTurn ? "Change" : "Enter"} dice…`
    : [view.real_dice ? "Roll…" : "Roll", h("span.left", { "aria-hidden": true }, dots)];
  const coachProps = { "aria-label": "Coach", title: "Coach", "aria-pressed": sitting.coach.wanted };
  return [
    view.coach && button(".square", coach, coachProps, icon("coach")),
    button(".primary.roll", roll, { class: { quiet: picked } }, rollLabel),
    sitting.mover.agent
      ? button(".skip", skip, {}, "Skip")
      : button(".score", score, {}, score ? `Score ${view.choices[picked]}` : "Score"),
  ];
}
