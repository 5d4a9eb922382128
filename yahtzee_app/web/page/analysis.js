// A watched agent's move beside the others that it had, the moves so far, and the buttons that go through them.

import { CHANCE_LABELS } from "./coach.js";
import { bar, button, checkbox, iconButton, select, withMinus } from "./controls.js";
import { diceInLine } from "./dice.js";
import { h } from "./dom.js";
import { endButtons } from "./ending.js";
import { controls } from "./keys.js";
import { closeDialog, openDialog } from "./ui.js";
import { SPEEDS } from "./watch.js";

const DESKTOP = matchMedia("(orientation: landscape) and (min-width: 60rem) and (min-height: 34rem)");
const NOTABLE = 0.005; // a probability that earns a move a row before a better move

/** Each column's heading and meaning, and its cell for a move. */
function columns({ judged_by, target }) {
  const picks = (move) => move.odds && h("div", bar(move.probability), h("span", move.odds));
  const agent = ["Agent picks", "How likely the agent is to choose the move.", picks];
  const total = [
    "Expected total",
    "The mean final score, with perfect play for points after the move.",
    (move) => move.expected_score.toFixed(2),
  ];
  const chance = [
    CHANCE_LABELS[judged_by],
    judged_by === "win"
      ? "The chance of winning after the move. It can be worth giving up points for."
      : `The chance of ${target} or more, with perfect play after the move.`,
    (move) => move.chance_text,
  ];
  const givesUp = [
    "Gives up",
    `How far the move's ${judged_by === "points" ? "expected total" : "chance"} is below the best move's.`,
    (move) => h("span", { class: { loss: move.mistake } }, withMinus(move.verdict)),
  ];
  if (!judged_by) return [agent];
  if (judged_by === "points") return [agent, total, givesUp];
  return DESKTOP.matches ? [agent, total, chance, givesUp] : [agent, chance, givesUp];
}

export function analysisPanel(sitting) {
  const { view, watch } = sitting;
  const shown = columns(view);
  const forPoints = view.judged_by === "points" && (view.seats.length > 1 || view.target !== null);
  const headings = [forPoints ? "Move, judged by points" : "Move", ...shown.map(([heading]) => heading)];
  const explain = () =>
    openDialog("The columns", () =>
      h(
        "dl.guide",
        shown.map(([heading, meaning]) => [h("dt", heading), h("dd", meaning)]),
      ),
    );
  return h(
    "section.panel.analysis",
    { "aria-label": "The agent's move beside the others", class: { stale: !view.analysis } },
    h(
      "table",
      h(
        "thead",
        h(
          "tr",
          headings.map((text) => h("th", { scope: "col" }, text)),
        ),
      ),
      h("tbody", watch.analysed ? rows(watch.analysed, shown) : []),
    ),
    h("footer", h("p", givenUp(sitting)), button(".chip", explain, {}, "Explain")),
  );
}

/** The move made, the best move and the likeliest others, in order of value, and one row for all the rest. */
function rows({ analysis, fault }, shown) {
  const weight = (move) =>
    4 * move.chosen + 2 * (move === analysis[0]) + (move.probability > NOTABLE ? move.probability : 0);
  const room = (DESKTOP.matches ? 6 : 3) - (fault ? 1 : 0);
  const notable = [...analysis].sort((a, b) => weight(b) - weight(a)).slice(0, room);
  const others = analysis.filter((move) => !notable.includes(move));
  const sum = (moves) => moves.reduce((total, move) => total + move.probability, 0);
  const line = (flags, title, cells) =>
    h(
      "tr",
      { class: flags },
      h("th", { scope: "row" }, title),
      shown.map((_, column) => h("td", cells[column])),
    );
  const share = (probability) => {
    const odds = probability > 1e-6 && probability < NOTABLE ? "<1%" : `${Math.round(100 * probability)}%`;
    return analysis[0].odds && shown[0][2]({ probability, odds });
  };
  const row = (move) => {
    const title =
      move.chosen && fault
        ? `Forfeit: ${move.move}`
        : [move.move, move.chosen && h("span.unseen", " (its choice)")];
    return line(
      { chosen: move.chosen },
      title,
      shown.map(([, , cell]) => cell(move)),
    );
  };
  return [
    fault &&
      line({ illegal: true }, `Illegal: ${fault.split(",")[0]}`, [share(Math.max(1 - sum(analysis), 0))]),
    analysis.filter((move) => notable.includes(move)).map(row),
    others.length > 0 &&
      line({ others: true }, `${others.length} other ${others.length > 1 ? "moves" : "move"}`, [
        share(sum(others)),
      ]),
  ];
}

/** What the player whose card is on show has given up, the move on show included. */
function givenUp({ watch, view, cardShown }) {
  if (!view.judged_by) return "These rules are too large to judge here.";
  const at = view.analysis || view.over ? view : (watch.analysed ?? view);
  const pending = at.analysis?.filter((move) => move.chosen && at.to_move === cardShown) ?? [];
  const made = watch.history.slice(0, at.moves).filter((move) => move.seat === cardShown);
  const sum = (key) => [...made, ...pending].reduce((total, move) => total + move[key], 0);
  const chance = view.judged_by !== "points" && [
    h("b", `${(100 * sum("chance_loss")).toFixed(1)}%`),
    " and ",
  ];
  return ["Given up so far: ", chance, h("b", sum("loss").toFixed(2)), " points"];
}

export function watchButtons(sitting) {
  const { view, watch } = sitting;
  const { play, step, back } = controls(sitting);
  const speeds = SPEEDS.map((speed) => [String(speed), `${speed}×`]);
  const going = [
    button(".primary", play, {}, watch.playing ? "Pause" : "Play"),
    iconButton("forward", "Step", step, ".square"),
    select("Speed", speeds, String(watch.speed), (speed) => watch.setPace(watch.playing, Number(speed))),
  ];
  return [
    iconButton("back", "Step back", back, ".square"),
    view.over ? endButtons(sitting) : going,
    iconButton("list", "Moves so far", () => openHistory(sitting), ".square"),
  ];
}

function openHistory(sitting) {
  const { watch } = sitting;
  const row = (move, number) =>
    h(
      "li",
      button(
        "",
        () => (closeDialog(), watch.jump(number)),
        { "aria-current": number === watch.number },
        h("span.when", `Turn ${move.turn}, roll ${move.roll} · `, h("bdi", move.by)),
        diceInLine(move.dice),
        h("span.move", move.fault ? `Forfeit: ${move.move}` : move.move),
        h("b", { class: { loss: move.mistake } }, withMinus(move.verdict ?? "")),
      ),
    );
  openDialog("Moves so far", () => [
    checkbox("Pause on a mistake", watch.pausesOnMistakes, (on) => (watch.pausesOnMistakes = on)),
    sitting.latest.seed !== null && h("p.muted", `Seed ${sitting.latest.seed} gives these dice again.`),
    watch.history.length
      ? h("ol.history", watch.history.map(row))
      : h("p.muted", "No move has been made yet."),
  ]);
}
