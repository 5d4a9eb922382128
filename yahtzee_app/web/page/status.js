// The two lines above the dice: whose turn it is, and what the player should know or do.

import { awaiting, clock } from "./controls.js";
import { h } from "./dom.js";
import { handedOver } from "./news.js";
import { warning, WARNING_SECONDS } from "./notice.js";

const WORK = {
  move: "Thinking…",
  chances: "Computing the table of chances, once for these rules…",
  loading: "Loading…",
};

export function status(sitting) {
  const { view } = sitting;
  const alarm = alarmFor(sitting);
  if (alarm) return h(".status", { role: "alert" }, h("p.alarm", alarm));
  const [headline, note] = view.over
    ? [view.result, view.rematch_news ?? view.news]
    : [whoseTurn(sitting), noteFor(sitting)];
  const late = sitting.watch?.isLate && awaiting("Going over the game…", sitting.watch.askedAt);
  return h(".status", h("p.headline", headline), h("p.note", late || note));
}

function alarmFor(sitting) {
  const { view, mover } = sitting;
  if (!sitting.connected) return "Reconnecting… Your game is safe.";
  if (sitting.outbox.stalled) return "Waiting… Your last tap is not saved yet.";
  if (view.trouble) return view.trouble;
  const warned = warning(sitting);
  if (warned) return warned;
  if (view.fault) return `${mover.player} ${view.fault}. It forfeits the turn.`;
  return !sitting.tumbling && view.joker;
}

function whoseTurn({ view, mover, myTurn }) {
  const name = h("bdi", mover.name);
  const onlyMe = myTurn && view.seats.filter((seat) => seat.mine).length === 1;
  const who = onlyMe ? "Your turn" : mover.person && mover.agent ? [mover.player, " for ", name] : name;
  if (!view.rolled) return [who, !onlyMe && " to roll"];
  const { rolls } = view.rules;
  return [who, !(view.scores_only && myTurn) && ` · roll ${rolls - view.rolls_left} of ${rolls}`];
}

function noteFor(sitting) {
  const { view, mover, myTurn } = sitting;
  if (myTurn) return view.rolled ? task(sitting) : view.news;
  if (view.slow) {
    return `${WORK[view.slow.work]} ${clock(view.slow.seconds + sitting.age)}`;
  }
  const covered =
    view.seats.find((seat) => seat.mine && seat.agent) ?? (mover.person && mover.agent && mover);
  if (covered && !sitting.watch) return handedOver(covered);
  if (sitting.watch && !mover.agent && !view.analysis) return "The saved game ends here.";
  return absence(sitting) ?? view.news;
}

/** What the others may do about a person who holds up an online table, and when. */
function absence(sitting) {
  const { view, mover } = sitting;
  const wait = sitting.secondsLeft(mover.replaceable_in);
  if (view.kind !== "online" || mover.agent || wait === null || (mover.present && wait > WARNING_SECONDS))
    return null;
  const state = mover.present ? "is idle" : "is offline";
  return `${mover.name} ${state}. An agent can take over ${wait ? `in ${wait} s` : "now"}.`;
}

function task({ picked, held, view }) {
  if (picked) return "Press Score to fill it.";
  if (!view.rolls_left || view.scores_only) return "Pick a box.";
  if (held.length === view.rules.dice) return "Let a die go, or pick a box.";
  return "Tap dice to hold them, or pick a box.";
}
