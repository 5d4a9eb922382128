// The coach's hints.

import { awaiting, bar, button, iconButton, withMinus } from "./controls.js";
import { h } from "./dom.js";

const OTHER_MOVES = 4;
export const CHANCE_LABELS = { win: "Chance to win", target: "Chance of target" };

export const signed = (points) => `${points <= -0.05 ? "−" : "+"}${Math.abs(points).toFixed(1)}`;

/** One move, and why: where a hold is likely to end, or what a box gains now and gives up later. */
export function explained(title, hint) {
  const fact = (label, value) => h("li", h("span", label), h("b", value));
  const ending = ({ odds, text, chance }) => h("li", h("span", text), h("b", odds), bar(chance));
  const { trade } = hint;
  return h(
    ".explained",
    { class: { mistake: hint.mistake } },
    h(
      "h3",
      h("span", `${title}: `, h("span.move", hint.move)),
      hint.mistake && h("span.loss", withMinus(hint.verdict)),
    ),
    h(
      "ul.facts",
      hint.chance_text && fact(CHANCE_LABELS[hint.judged_by], hint.chance_text),
      fact("Expected total", hint.expected_score.toFixed(1)),
    ),
    trade
      ? h(
          "ul",
          fact("Points now", trade.now),
          Math.abs(trade.bonuses) >= 0.05 && fact("Towards bonuses", signed(trade.bonuses)),
          fact("Would bring later", trade.later.toFixed(1)),
        )
      : [h("p.lead", "The turn ends in"), h("ul", hint.endings.map(ending))],
    hint.upper_bonus && h("ul.last", fact("Upper bonus", hint.upper_bonus)),
  );
}

export function coachPanel(sitting) {
  const { coach, view } = sitting;
  const close = iconButton("close", "Close the coach", () => coach.close());
  const work = view.judged_by === "points" ? "Thinking…" : "Computing the chances…";
  const waiting = coach.wanted ? awaiting(work, coach.askedAt) : "Advice comes with your next roll.";
  const [chips, pair] = coach.hints ? advice(sitting) : [null, h("p.muted", waiting, basis(view))];
  const by = view.seats.length > 1 && h("small", view.judged_by === "points" ? "by points" : "by chance");
  // It stays between turns, so that the card and the buttons stay where they are.
  return h(
    "section.panel.coach",
    { "aria-label": "Coach" },
    h("header", h("h2", "Coach", by), chips, close),
    pair,
  );
}

/** What the figures in a match go by. */
function basis({ seats, judged_by, to_move }) {
  if (seats.length === 1) return null;
  if (judged_by === "points") return " The coach judges by points here.";
  return to_move === 0 && " The chances are against a perfect last turn by your rival.";
}

function advice(sitting) {
  const { picked, held, view } = sitting;
  const { hints } = sitting.coach;
  const keep = held
    .map((place) => view.dice[place])
    .sort()
    .join();
  const holding = sitting.hasChosen || held.length > 0;
  const yours = hints.find((hint) => (picked ? hint.box === picked : holding && hint.keep?.join() === keep));
  const [best] = hints;
  const choice = (hint) => {
    const take = () => (hint.box ? sitting.pick(hint.box) : sitting.hold(hint.held));
    const verdict = h("span", { class: { loss: hint.mistake } }, withMinus(hint.verdict));
    return button(
      ".chip",
      sitting.mayPick && take,
      { "aria-pressed": hint === yours },
      hint.move,
      " ",
      verdict,
    );
  };
  const prompt = h(
    "p.muted",
    yours ? "That is your move." : "Hold dice or pick a box, to compare.",
    basis(view),
  );
  return [
    h(".chips", { role: "group", "aria-label": "The best moves" }, hints.slice(0, OTHER_MOVES).map(choice)),
    h(
      ".pair",
      { "aria-live": "polite" },
      explained("Best", best),
      yours && yours !== best ? explained("Yours", yours) : prompt,
    ),
  ];
}
