// A watched agent's move beside the others that it had, the moves so far, and the buttons that go through them.

import { CHANCE_LABELS } from "./coach.js";
import { bar, button, checkbox, iconButton, select, withMinus } from "./controls.js";
import { diceInLine } from "./dice.js";
import { h } from "./dom.js";
import { endActions } from "./ending.js";
import { controls } from "./keys.js";
import { percent } from "./percent.js";
import { closeDialog, DESKTOP, openDialog } from "./ui.js";
import { SPEEDS } from "./watch.js";

const NOTABLE = 0.005; // a probability that earns a move a row before a better move

/** Each column's heading and meaning, and its cell for a move. */
function columns({ judged_by, target, analysis }) {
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
      ? "The chance of winning after the move, with perfect play to win on both sides. In the last turn it is exact."
      : `The chance of ${target} or more, with perfect play after the move.`,
    (move) => move.chance_text,
  ];
  const estimate = [
    "Estimated win chance",
    "An estimate, which takes everyone to play perfectly for points after this turn. Against a weaker rival it is too low. " +
      "This agent plays to win, so it may give up points on purpose.",
    (move) => move.estimate,
  ];
  const givesUp = [
    judged_by === "points" ? "Points given up" : "Chance given up",
    `How far the move's ${judged_by === "points" ? "expected total" : "chance"} is below the best move's.`,
    (move) => h("span", { class: { loss: move.mistake } }, withMinus(move.verdict)),
  ];
  if (!judged_by) return [agent];
  if (judged_by === "points" && !analysis?.[0].estimate) return [agent, total, givesUp];
  const figure = judged_by === "points" ? estimate : chance;
  return DESKTOP.matches ? [agent, total, figure, givesUp] : [agent, figure, givesUp];
}

export function analysisPanel(sitting) {
  const { view, watch } = sitting;
  const shown = columns(watch.analysed ?? view);
  const headings = ["Move", ...shown.map(([heading]) => heading)];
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

/** The move made, the best moves and the likeliest others, in order of value, and one row for all the rest. */
function rows({ analysis, fault, judged_by, seats, target }, shown) {
  const [forPoints] = [...analysis].sort((a, b) => a.loss - b.loss || b.chosen - a.chosen);
  const labelsPoints = judged_by && (seats.length > 1 || target !== null); // where points are not all
  const weight = (move) =>
    8 * move.chosen +
    4 * (move === forPoints) +
    2 * (move === analysis[0]) +
    (move.probability > NOTABLE ? move.probability : 0);
  const lines = (DESKTOP.matches ? 7 : 4) - (fault ? 1 : 0);
  const room = analysis.length > lines ? lines - 1 : lines;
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
    const odds = percent(Number(probability.toFixed(4))); // a sum has its terms' rounding errors
    return analysis[0].odds && shown[0][2]({ probability, odds });
  };
  const row = (move) => {
    const title =
      move.chosen && fault
        ? `Forfeit: ${move.move}`
        : [move.move, move.chosen && h("span.unseen", " (its choice)")];
    return line(
      { chosen: move.chosen },
      [title, labelsPoints && move === forPoints && h("small", "best for points")],
      shown.map(([, , cell]) => cell(move)),
    );
  };
  return [
    fault &&
      line({ illegal: true }, `Illegal: ${fault.split(",")[0]}`, [share(Math.max(1 - sum(analysis), 0))]),
    analysis.filter((move) => notable.includes(move)).map(row),
    others.length > 0 && line({ others: true }, `${others.length} other moves`, [share(sum(others))]),
  ];
}

/** What has been given up by whoever plays the card on show, the move on show included. */
function givenUp({ watch, view, latest, cardShown }) {
  if (!view.judged_by) return "These rules are too large to judge here.";
  if (!watch.history) return "Going over the game…";
  const at = view.analysis || view.over || view.trouble ? view : (watch.analysed ?? view);
  const { player } = at.seats[cardShown];
  const ofSeat = watch.history.filter((move) => move.seat === cardShown);
  const made = watch.history.slice(0, at.moves).filter((move) => ofSeat.includes(move) && move.by === player);
  const moves = [...made, ...(at.analysis?.filter((move) => move.chosen && at.to_move === cardShown) ?? [])];
  const sum = (key) => moves.reduce((total, move) => total + move[key], 0);
  const chance = moves.some((move) => move.chance_loss !== null) && [
    h("b", `${(100 * sum("chance_loss")).toFixed(1)}%`),
    " and ",
  ];
  const isShared = [...ofSeat.map((move) => move.by), latest.seats[cardShown].player].some(
    (by) => by !== player,
  );
  const opening = isShared ? [h("bdi", player), " has given up "] : "Given up so far: ";
  return [opening, chance, h("b", sum("loss").toFixed(2)), " points"];
}

/** Five buttons, which keep their places whatever happens, so that a press too many starts nothing. */
export function watchButtons(sitting, retry, replace) {
  const { view, watch } = sitting;
  const { play, step, back } = controls(sitting);
  const { again, review } = endActions(sitting);
  const speeds = SPEEDS.map((speed) => [String(speed), `${speed}×`]);
  const [left, right] = view.trouble
    ? [button(".primary", retry, {}, "Try again"), button("", replace, {}, "Other agent")]
    : view.over
      ? [button(".primary", review, {}, "Review"), button("", again, {}, "Play again")]
      : [
          button(".primary", play, {}, watch.playing ? "Pause" : "Play"),
          select("Speed", speeds, String(watch.speed), (speed) =>
            watch.setPace(watch.playing, Number(speed)),
          ),
        ];
  return [
    iconButton("back", "Step back", back, ".square"),
    left,
    iconButton("forward", "Step", step, ".square"),
    right,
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
        move.departs && h("span.departs", `Departs from the best for points by ${move.loss.toFixed(1)}`),
      ),
    );
  openDialog("Moves so far", () => [
    checkbox("Pause on a mistake", watch.pausesOnMistakes, (on) => (watch.pausesOnMistakes = on)),
    sitting.latest.seed !== null && h("p.muted", `Seed ${sitting.latest.seed} gives these dice again.`),
    watch.history?.length
      ? h("ol.history", watch.history.map(row))
      : h("p.muted", sitting.latest.moves ? "Going over the game…" : "No move has been made yet."),
  ]);
}
