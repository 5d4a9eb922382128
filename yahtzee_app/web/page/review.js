// After the game: luck and skill, the costliest mistakes, and the player's form.

import { request } from "./api.js";
import { explained } from "./coach.js";
import { diceInLine } from "./dice.js";
import { h } from "./dom.js";
import { button, openDialog, redraw, tell } from "./ui.js";

const signed = (points) => `${points < 0 ? "−" : "+"}${Math.abs(points).toFixed(1)}`;

export function openReview(sitting) {
  const { seats, result } = sitting.view;
  const reviews = [];
  let shown;

  async function choose(number) {
    shown = number;
    redraw();
    try {
      reviews[number] ??= await request(`${sitting.path}/reviews/${number}`);
    } catch (error) {
      tell(error.message);
    }
    redraw();
  }

  const tab = (seat, number) =>
    button(
      ".chip",
      () => choose(number),
      { "aria-pressed": number === shown },
      h("bdi", seat.name),
      " ",
      h("b", seat.total),
    );
  openDialog(result, () =>
    h(
      ".review",
      seats.length > 1 && h(".chips", { role: "group", "aria-label": "Whose review" }, seats.map(tab)),
      reviews[shown] ? report(reviews[shown], seats[shown]) : h("p.muted", "Going over the game…"),
    ),
  );
  choose(sitting.cardShown);
}

function report(review, seat) {
  const term = (label, value, flags) => h(".term", { class: flags }, h("dt", label), h("dd", value));
  return [
    h(
      "dl.terms",
      term("Perfect play", review.optimum.toFixed(1)),
      term("Luck", signed(review.luck), { gain: review.luck > 0 }),
      term("Given up", review.given_up < 0.05 ? "0.0" : signed(-review.given_up), {
        loss: review.mistakes.length,
      }),
      term("Score", review.score, { score: true }),
    ),
    h(
      "p.muted",
      "Perfect play is the mean over all dice. Luck is what your rolls added; skill is giving up little.",
    ),
    seat.covered && h("p.muted", "An agent made some of these moves."),
    review.form && form(review.form),
    h("h3", review.heading),
    h("ol.mistakes", review.mistakes.map(mistake)),
    review.note && h("p.muted", review.note),
  ];
}

function mistake({ turn, roll, dice, played, best }, index) {
  const summary = h(
    "summary",
    h("span.when", `Turn ${turn}, roll ${roll}`),
    diceInLine(dice),
    h("b.loss", signed(-played.loss)),
  );
  const pair = h(".pair", explained("Best", best), explained("Played", played));
  return h("li", h("details", { open: index === 0 }, summary, pair));
}

function form({ games, text, counted }) {
  const most = Math.max(...games, 1);
  const column = (lost) => h("li", { style: `--share: ${lost / most}` }, h("span", lost.toFixed(0)));
  return h(
    "section.form",
    h("h3", "Points given up without hints"),
    games.length > 1 && h("ol.columns", { "aria-label": "Each game, oldest first" }, games.map(column)),
    h("p", text, !counted && " This game had help, so it is left out."),
  );
}
