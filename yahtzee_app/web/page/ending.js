// The end of a game: the standings, and another game.

import { request } from "./api.js";
import { claimButton } from "./company.js";
import { button, shortName } from "./controls.js";
import { h } from "./dom.js";
import { records } from "./records.js";
import { openReview } from "./review.js";
import { makeTable, newKey, openSetup, WAYS } from "./setup.js";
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
  if (!record || others.length || seat.covered || record.games < 2) return null;
  const best = record.best === seat.total ? "Your best score!" : `Your best is ${record.best}.`;
  const wins = record.matches > 0 && ` Wins: ${record.wins} of ${record.matches}.`;
  return h("p.note", `${best} Average: ${record.average.toFixed(0)}.`, wins);
}

/** Each button's action, or false while it has none. */
export function endActions(sitting) {
  const { view, watch, busy } = sitting;
  const isReplay = watch && view.seats.some((seat) => seat.person);
  return {
    again: !busy && sitting.seated && !isReplay && (() => playAgain(sitting)),
    review: !busy && view.judged_by && (() => openReview(sitting)),
  };
}

export function endButtons(sitting) {
  const { view } = sitting;
  const { again, review } = endActions(sitting);
  return [
    sitting.seated
      ? button(".primary", again, {}, view.rematch_by ? "Join the rematch" : "Play again")
      : view.kind === "online" && claimButton(sitting),
    view.judged_by && button("", review, {}, "Review"),
  ];
}

async function playAgain(sitting) {
  const { home, offer } = sitting;
  const { kind, real_dice, scores_only, coach, target, rules } = sitting.latest;
  if (kind === "online") {
    return request(`${sitting.path}/rematch`, {}).then(
      (made) => goToTable(made.id),
      (error) => tell(error.message),
    );
  }
  // A name may be longer than set-up takes: an agent's id, or a name that was given a number.
  const cut = (name) => [...name].slice(0, home.max_name).join("");
  const again = ({ name, person, agent }) =>
    person ? { name: cut(name) } : { agent, name: name.startsWith(agent) ? "" : cut(name) };
  const seats = sitting.latest.seats.map(again);
  if (!offer || !seats.every(({ agent }) => !agent || sitting.hasAgent(agent))) {
    const way = WAYS.find((one) => one.kind === kind && one.real_dice === real_dice) ?? WAYS.at(-1);
    const keeping = scores_only ? "score" : "rolls";
    return openSetup(home, way, { rules: rules.name, coach, keeping, seats });
  }
  if (!keys.has(sitting)) keys.set(sitting, newKey());
  return makeTable({
    kind,
    real_dice,
    scores_only,
    coach,
    target,
    rules: rules.name,
    seats,
    key: keys.get(sitting),
  });
}
