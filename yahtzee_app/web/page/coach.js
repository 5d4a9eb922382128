// The coach's hints, and an agent's probabilities beside the exact values.

import { h } from "./dom.js";
import { bar, button, iconButton, select } from "./ui.js";

const OTHER_MOVES = 4;
const ON_A_PHONE = 4;
const ON_A_DESKTOP = 8;

/** One move, and why: where the turn is likely to end, and the chance of the upper bonus. */
export function explained(title, hint) {
  const ending = ({ odds, text, chance }) => h("li", h("span", text), h("b", odds), bar(chance));
  return h(
    ".explained",
    { class: { mistake: hint.mistake } },
    h("h3", title, hint.mistake && h("span.loss", hint.verdict.replace("-", "−"))),
    h("p.move", hint.move),
    hint.endings.length > 0 && h("p.lead", "The turn ends in"),
    h("ul", hint.endings.map(ending)),
    h(
      "p.facts",
      hint.upper_bonus && h("span", "Upper bonus ", h("b", hint.upper_bonus)),
      h("span", "Expected total ", h("b", hint.expected_score.toFixed(1))),
    ),
  );
}

export function coachPanel(sitting) {
  const close = iconButton("close", "Close the coach", () => sitting.closeCoach());
  const content = sitting.hints
    ? advice(sitting)
    : h("p.muted", sitting.coaching ? "Thinking…" : "Advice comes with your next roll.");
  // A desktop keeps it between turns, so that the buttons above it stay where they are.
  return h(
    "section.panel.coach",
    { "aria-label": "Coach", class: { idle: !sitting.coaching } },
    h("header", h("h2", "Coach"), close),
    content,
  );
}

function advice(sitting) {
  const { hints, picked, view } = sitting;
  const keep = sitting.held
    .map((place) => view.dice[place])
    .sort()
    .join();
  const yours = hints.find((hint) => (picked ? hint.box === picked : hint.keep?.join() === keep));
  const [best] = hints;
  const choice = (hint) => {
    const take = () => (hint.box ? sitting.pick(hint.box) : sitting.hold(hint.held));
    const verdict = h("span", { class: { loss: hint.mistake } }, hint.verdict.replace("-", "−"));
    return button(
      ".chip",
      sitting.mayPick && take,
      { "aria-pressed": hint === yours },
      hint.move,
      " ",
      verdict,
    );
  };
  // On a phone the panel covers the card.
  const boxes = hints.filter((hint) => hint.box).map((hint) => [hint.box, hint.move]);
  const compare = select("Compare a box", [["", "Compare a box…"], ...boxes], picked ?? "", (box) =>
    sitting.pick(box || null),
  );
  const prompt = h("p.muted", yours ? "That is your move." : "Pick a box to compare it.");
  return [
    h(
      ".pair",
      { "aria-live": "polite" },
      explained("Best", best),
      yours && yours !== best ? explained("Yours", yours) : prompt,
    ),
    h(
      ".chips",
      { role: "group", "aria-label": "The best moves" },
      hints.slice(0, OTHER_MOVES).map(choice),
      compare,
    ),
  ];
}

export function analysisPanel(sitting) {
  const moves = sitting.analysis ?? [];
  const weight = (move) =>
    4 * move.chosen + 2 * (move === moves[0]) + (move.probability > 0.005) * move.probability;
  const notable = [...moves].sort((a, b) => weight(b) - weight(a)).slice(0, ON_A_DESKTOP);
  const row = (move) =>
    h(
      "tr",
      { class: { chosen: move.chosen, extra: notable.indexOf(move) >= ON_A_PHONE } },
      h("th", { scope: "row" }, move.move, move.chosen && h("span.unseen", " (its choice)")),
      h("td.odds", h("div", bar(move.probability), h("span", move.odds))),
      h("td", move.expected_score.toFixed(2)),
      h("td", { class: { loss: move.mistake } }, move.loss ? `−${move.loss.toFixed(2)}` : "best"),
    );
  const headings = ["Move", "Agent", "Exact", "Loss"].map((text) => h("th", { scope: "col" }, text));
  return h(
    "section.panel.analysis",
    {
      "aria-label": "The agent's probabilities, and the exact expected totals",
      class: { stale: !sitting.view.analysis },
    },
    h(
      "table",
      h("thead", h("tr", headings)),
      h("tbody", moves.filter((move) => notable.includes(move)).map(row)),
    ),
  );
}
