// How to play, in the words that the back end makes from the chosen rules.

import { rulesChoice } from "./controls.js";
import { h } from "./dom.js";
import { openDialog } from "./ui.js";

export function guide({ guide: { steps, boxes, extras } }) {
  const terms = (pairs) =>
    h(
      "dl",
      pairs.map(([term, meaning]) => [h("dt", term), h("dd", meaning)]),
    );
  return h(
    ".guide",
    h(
      "ol",
      steps.map((step) => h("li", step)),
    ),
    h("h3", "The boxes"),
    terms(boxes),
    extras.length > 0 && [h("h3", "Bonuses and special cases"), terms(extras)],
  );
}

export const openGuide = (rules) => openDialog(`How to play: ${rules.label}`, () => guide(rules));

/** The same, with a choice among these rules. */
export function openGuides(offers) {
  let [rules] = offers;
  const choose = (chosen) => (rules = chosen);
  openDialog("How to play", () => [rulesChoice(offers, rules, choose), guide(rules)]);
}
