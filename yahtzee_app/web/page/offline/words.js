// Filling in Python's sentences, and writing figures as phrases.py does.

import { fixed } from "../percent.js";
import { site } from "./files.js";

export const worded = (key, values) => site.words[key].replace(/\{(\w+)\}/g, (_, name) => values[name]);

export const isMistake = (loss) => loss >= site.constants.mistake;

export const verdict = (loss) => (isMistake(loss) ? `-${fixed(loss, 1)}` : worded(loss ? "as_good" : "best"));

/** Why an agent forfeited, to follow its name. */
export function fault(rules, tried) {
  if (tried === null) return worded("no_move");
  return worded("tried", { attempt: rules.boxes[tried - rules.holds]?.label ?? worded("another_roll") });
}

/** What there is to cheer in the box that ended the last turn. */
export function moments(table) {
  const last = table.lastScored;
  if (!last) return [];
  const { rules } = table;
  const card = table.cards[last.seat];
  const { name, label, face } = rules.boxes[last.box];
  const entry = card.entries[last.box];
  const found = [];
  if (name === "yahtzee" && entry) found.push(worded("all_alike", { label }));
  if (card.yahtzeeBonuses > last.card.yahtzeeBonuses) {
    found.push(
      worded("yahtzee_bonus", { label: rules.boxes[rules.bonus_box].label, points: rules.yahtzee_bonus }),
    );
  }
  if (face && card.upperBonus > last.card.upperBonus)
    found.push(worded("upper_bonus", { points: card.upperBonus }));
  return found;
}

export function news(table) {
  const last = table.lastScored;
  if (!last) return null;
  const sentence = worded(last.throw.forfeit ? "forfeited" : "scored", {
    name: last.throw.by ?? table.seats[last.seat].name,
    fault: fault(table.rules, last.throw.tried),
    entry: table.rules.entries[last.box][table.cards[last.seat].entries[last.box]],
  });
  return [sentence, ...moments(table)].join(" ");
}

export function result({ cards, seats, winners, saved: { target } }) {
  const { total } = cards[winners[0]];
  const names = winners.map((seat) => seats[seat].name).join(", ");
  if (seats.length > 1) return worded(winners.length > 1 ? "tied" : "winner", { names, total });
  if (target === null) return worded("game_over", { total });
  return worded(total >= target ? "target_reached" : "target_missed", { total, target });
}

/** A sentence on the points given up in these games, of which the latest comes last. */
export function form(games) {
  if (!games.length) return worded("no_form");
  const mean = (some) => (some.reduce((sum, one) => sum + one, 0) / some.length).toFixed(1);
  const recent = games.slice(-site.constants.recent_games);
  const earlier = games.slice(0, -recent.length);
  const kind = games.length === 1 ? "first_form" : earlier.length ? "form_against" : "form";
  return worded(kind, {
    recent: mean(recent),
    games: recent.length,
    earlier: mean(earlier),
    before: earlier.length,
  });
}
