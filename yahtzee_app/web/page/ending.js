// The end of a game: the standings, and another game.

import { request } from "./api.js";
import { button, shortName } from "./controls.js";
import { h } from "./dom.js";
import { records } from "./records.js";
import { openReview } from "./review.js";
import { makeTable, newKey } from "./setup.js";
import { goToTable, tell } from "./ui.js";

const keys = new WeakMap(); // one for each sitting, so that two taps make one table

export function standings(sitting) {
  const { seats, winners } = sitting.view;
  const names = seats.map((seat) => seat.name);
  const row = (seat) =>
    h(
      "li",
      { class: { winner: winners.includes(seats.indexOf(seat)) } },
      h("span.place-number", `${1 + seats.filter((other) => other.total > seat.total).length}.`),
      shortName(seat.name, names),
      h("b", seat.total),
    );
  const ranked = [...seats].sort((a, b) => b.total - a.total);
  const list = h("ol", { "aria-label": "Standings", class: { many: seats.length > 3 } }, ranked.map(row));
  return h(".standings", list, seats.length < 4 && ownRecord(sitting));
}

function ownRecord({ view, home }) {
  const [seat, ...others] = view.seats.filter((one) => one.mine);
  const record = records(home.tables).find((one) => one.name === seat?.name && one.rules === view.rules.name);
  if (!record || others.length || record.games < 2) return null;
  const best = record.best === seat.total ? "Your best score!" : `Your best is ${record.best}.`;
  const wins = record.matches > 0 && ` Wins: ${record.wins} of ${record.matches}.`;
  return h("p.note", `${best} Average: ${record.average.toFixed(0)}.`, wins);
}

export function endButtons(sitting) {
  const { view } = sitting;
  const ready = !sitting.busy;
  return [
    sitting.seated &&
      !(sitting.watch && view.seats.some((seat) => seat.person)) &&
      button(
        ".primary",
        ready && (() => playAgain(sitting)),
        {},
        view.rematch_by ? "Join the rematch" : "Play again",
      ),
    view.judged_by && button("", ready && (() => openReview(sitting)), {}, "Review"),
  ];
}

async function playAgain(sitting) {
  const { kind, real_dice, scores_only, coach, target, rules, seats } = sitting.latest;
  if (kind === "online") {
    return request(`${sitting.path}/rematch`, {}).then(
      (made) => goToTable(made.id),
      (error) => tell(error.message),
    );
  }
  if (!keys.has(sitting)) keys.set(sitting, newKey());
  // An agent's seat may be named by its id, which can be longer than a name may.
  const again = ({ name, person, agent }) =>
    person ? { name } : { agent, name: name.startsWith(agent) ? "" : name };
  const choices = { kind, real_dice, scores_only, coach, target, rules: rules.name, seats: seats.map(again) };
  return makeTable({ ...choices, key: keys.get(sitting) });
}
