// After the game: luck and skill, the costliest mistakes, and the player's form.

import { FOR_JUDGING, request } from "./api.js";
import { explained, signed } from "./coach.js";
import { awaiting, button, withMinus } from "./controls.js";
import { diceInLine } from "./dice.js";
import { h } from "./dom.js";
import { openDialog, redraw } from "./ui.js";

export function openReview(sitting) {
  const { seats, step, target } = sitting.view;
  const reviews = [];
  let shown, askedAt, problem;

  async function choose(number) {
    shown = number;
    askedAt = performance.now();
    problem = null;
    redraw();
    try {
      reviews[number] ??= await request(`${sitting.path}/reviews/${number}`, null, FOR_JUDGING);
    } catch (error) {
      problem = error.message;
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
  const content = () => {
    if (reviews[shown]) return report(reviews[shown], seats[shown], target);
    if (problem) return [h("p.error", problem), button("", () => choose(shown), {}, "Try again")];
    return h("p.muted", awaiting("Going over the game…", askedAt));
  };
  const tabs = () =>
    seats.length > 1 && h(".chips", { role: "group", "aria-label": "Whose review" }, seats.map(tab));
  choose(sitting.cardShown);
  // An undo or a correction elsewhere makes it another game.
  openDialog("Review", () => sitting.latest.step === step && h(".review", tabs(), content()));
}

function report(review, seat, target) {
  const shared = review.players.some((player) => player.name !== seat.name);
  const term = (label, value, flags) => h(".term", { class: flags }, h("dt", label), h("dd", value));
  return [
    h(
      "dl.terms",
      term("Perfect play", review.optimum.toFixed(1)),
      term("Luck", signed(review.luck), { gain: review.luck > 0 }),
      term("Given up", review.given_up < 0.05 ? "0.0" : signed(-review.given_up), {
        loss: review.mistakes.some(({ played }) => played.mistake && played.judged_by === "points"),
      }),
      term("Score", review.score, { score: true }),
    ),
    h(
      "p.muted",
      "Perfect play is the mean over all dice. Luck is what your rolls added; skill is giving up little.",
    ),
    review.chance_given_up !== null &&
      h(
        "p",
        target === null
          ? "The last turn is judged by the chance to win"
          : "Moves are judged by the chance of the target",
        `, which can be worth points. The losses in it add up to ${percent(review)}.`,
      ),
    shared
      ? h("ul.shares", review.players.map(share))
      : seat.covered && h("p.muted", "An agent made some of these moves."),
    review.form && form(review.form),
    h("h3", review.heading),
    h(
      "ol.mistakes",
      review.mistakes.map((one, index) => mistake(one, index === 0, shared)),
    ),
    review.note && h("p.muted", review.note),
  ];
}

const percent = (part) => `${(100 * part.chance_given_up).toFixed(1)}%`;

/** What one of those who played a seat gave up. */
function share(player) {
  const chance = player.chance_given_up !== null && `${percent(player)} and `;
  return h("li", h("b", player.name), " gave up ", chance, `${player.given_up.toFixed(1)} points`);
}

function mistake({ turn, roll, dice, by, fault, played, best }, open, shared) {
  const summary = h(
    "summary",
    h("span.when", `Turn ${turn}, roll ${roll}`, shared && [" · ", h("bdi", by)]),
    diceInLine(dice),
    h("b", { class: { loss: played.mistake } }, withMinus(played.verdict)),
  );
  const pair = h(".pair", explained("Best", best), explained(fault ? "Forfeit" : "Played", played));
  return h("li", h("details", { open }, summary, fault && h("p.muted", `${by} ${fault}.`), pair));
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
