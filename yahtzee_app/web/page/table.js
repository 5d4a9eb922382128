// The game's screen, and its keys.

import { card, focusBox, seatButtons } from "./card.js";
import { analysisPanel, coachPanel } from "./coach.js";
import { tray, upTo } from "./dice.js";
import { h } from "./dom.js";
import { lobbyView } from "./lobby.js";
import { offerSeat, openMenu } from "./menu.js";
import { openReview } from "./review.js";
import { openSetup } from "./setup.js";
import { button, homeLink, icon, iconButton, inDialog, select } from "./ui.js";

const SPEEDS = [0.5, 1, 2, 4, 8];

export function tableView(sitting) {
  const { view } = sitting;
  if (!view) return h("main.notice", h("h1", "Connecting…"), h("a", { href: "#" }, "Start page"));
  if (view.waiting) return lobbyView(sitting);
  const watching = view.kind === "watch";
  return h(
    "main.table",
    {
      class: { watching, mine: sitting.myTurn },
      style: `--seats: ${view.seats.length}; --speed: ${sitting.speed}`,
    },
    header(sitting),
    seatButtons(sitting),
    h(
      "section.felt",
      { "aria-label": "The table" },
      status(sitting),
      tray(sitting),
      h(".actions", actions(sitting)),
    ),
    card(sitting),
    watching ? analysisPanel(sitting) : sitting.coachOpen && coachPanel(sitting),
  );
}

/** What each control does now, or false. The buttons and the keys share these. */
function controls(sitting) {
  const { view, connected } = sitting;
  const paces = view.kind === "watch" && view.host && !view.over;
  const step = () => {
    sitting.setPace(false);
    sitting.move({ do: "next" });
  };
  return {
    roll: sitting.mayRoll && (() => sitting.roll()),
    score: sitting.mayPick && sitting.picked && (() => sitting.score()),
    coach: view.coach && sitting.myTurn && view.rolled && (() => sitting.toggleCoach()),
    undo: view.can_undo && connected && !sitting.busy && (() => sitting.move({ do: "undo" })),
    play: paces && (() => sitting.setPace(!sitting.playing)),
    step: paces && view.analysis && connected && step,
  };
}

export function pressKey(sitting, event) {
  const typing = event.target.matches("input, select");
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || typing || inDialog()) return;
  const { roll, score, coach, undo, play, step } = controls(sitting);
  const keys = { r: roll, s: score, c: coach, "?": coach, u: undo, p: play, n: step };
  if (!event.target.matches("button, a")) keys[" "] = roll || play;
  if (sitting.mayPick) {
    keys.escape = () => sitting.pick(null);
    keys.arrowup = () => focusBox(-1);
    keys.arrowdown = () => focusBox(1);
  }
  const isDie = /^[1-6]$/.test(event.key) && event.key <= sitting.view.rules.dice;
  if (sitting.mayHold && isDie) keys[event.key] = () => sitting.toggle(event.key - 1);
  const action = keys[event.key.toLowerCase()];
  if (!action) return;
  event.preventDefault();
  action();
}

function header(sitting) {
  const { view } = sitting;
  const people = view.seats.filter((seat) => seat.person).length;
  return h(
    "header.top",
    homeLink(),
    h("h1", view.over ? "Game over" : `Turn ${view.turn + 1} of ${view.rules.boxes.length}`),
    view.rules.name !== "official" && h("span.badge.rules", view.rules.name),
    people > 1 && h("span.badge", { class: { on: view.coach } }, view.coach ? "Coach on" : "Coach off"),
    view.real_dice && iconButton("undo", "Undo", controls(sitting).undo),
    iconButton("menu", "Menu", () => openMenu(sitting)),
  );
}

function status(sitting) {
  const { view, mover, myTurn } = sitting;
  const line = (headline, note) => h(".status", h("p.headline", headline), h("p.note", note));
  if (!sitting.connected)
    return h(".status", { role: "alert" }, h("p.alarm", "Reconnecting… Your game is safe."));
  if (view.trouble) return h(".status", { role: "alert" }, h("p.alarm", view.trouble));
  if (view.over) return line(view.result, view.news);
  if (view.joker && !sitting.tumbling) return h(".status", h("p.alarm", view.joker));
  const name = h("bdi", mover.name);
  const alone = view.seats.filter((seat) => seat.mine).length === 1;
  const who =
    myTurn && alone ? "Your turn" : mover.person && mover.agent ? [mover.agent, " for ", name] : name;
  if (!view.rolled) return line([who, !(myTurn && alone) && " to roll"], view.news);
  const news = view.thinking ? "Thinking…" : view.news;
  const { rolls } = view.rules;
  return line([who, ` · roll ${rolls - view.rolls_left} of ${rolls}`], myTurn ? task(sitting) : news);
}

function task({ picked, held, view }) {
  if (picked) return "Press Score to fill it.";
  if (!view.rolls_left) return "Pick a box.";
  if (held.length === view.rules.dice) return "Let a die go, or pick a box.";
  return "Tap dice to hold them, or pick a box.";
}

function actions(sitting) {
  const { view, mover, picked } = sitting;
  const { roll, score, coach, play, step } = controls(sitting);
  if (view.over) {
    const again =
      view.host && button("", !sitting.busy && (() => openSetup(sitting.home, view)), {}, "New game");
    return [button(".primary", () => openReview(sitting), {}, "Review"), again];
  }
  const covered = view.seats.findIndex((seat) => seat.mine && seat.agent);
  if (covered >= 0)
    return button(
      ".primary",
      () => sitting.send({ do: "take_back", seat: covered }),
      {},
      "Take my seat back",
    );
  if (mover.replaceable) {
    return button(
      "",
      () => offerSeat(sitting, view.to_move),
      {},
      h("span", "Let an agent play for ", h("bdi", mover.name)),
    );
  }
  if (view.kind === "watch" && view.host) {
    const speeds = SPEEDS.map((speed) => [String(speed), `${speed}×`]);
    return [
      button(".primary", play, {}, sitting.playing ? "Pause" : "Play"),
      button("", step, {}, "Step"),
      select("Speed", speeds, String(sitting.speed), (speed) =>
        sitting.setPace(sitting.playing, Number(speed)),
      ),
    ];
  }
  if (!view.seats.some((seat) => seat.mine)) return h("p.note", "You are watching.");
  const left = upTo(view.rules.rolls).map((count) =>
    h("i", { class: { used: !sitting.myTurn || count >= view.rolls_left } }),
  );
  const rolling = view.real_dice ? "Roll…" : "Roll";
  return [
    view.coach &&
      button(
        ".square",
        coach,
        { "aria-label": "Coach", title: "Coach", "aria-pressed": sitting.coaching },
        icon("coach"),
      ),
    button(
      ".primary.roll",
      roll,
      { class: { quiet: picked } },
      rolling,
      h("span.left", { "aria-hidden": true }, left),
    ),
    button(".score", score, {}, score ? `Score ${view.choices[picked]}` : "Score"),
  ];
}
