// What a player at an online table must not miss, whatever else is on the screen.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { confirm, inDialog } from "./ui.js";

export const WARNING_SECONDS = 30; // before a player counts as away

// What the others can do once a player is away, by what the table needs of that player.
const THEY_CAN = {
  move: "hand your seat to an agent",
  start: "start without you",
  come: "start the rematch without you",
  answer: "give your seat away",
};

/** What follows if the player stays silent, near the end of a wait. */
export function warning(sitting) {
  const { needed } = sitting.latest;
  const left = sitting.secondsLeft(needed?.away_in ?? null);
  if (left === null || left > WARNING_SECONDS) return null;
  const when = left ? `In ${left} s the others can` : "The others can now";
  return `Still there? Tap anywhere. ${when} ${THEY_CAN[needed.to]}.`;
}

/** A bar over the header. It has a question or a note, and whatever the lines above the dice cannot show now. */
export function notice(sitting) {
  const view = sitting.latest;
  if (view?.kind !== "online") return null;
  const trouble = sitting.connected ? sitting.outbox.stalled && "Waiting for the server…" : "Reconnecting…";
  const alarm = (view.waiting || inDialog()) && (trouble || warning(sitting));
  const [text, ...buttons] = (sitting.connected && (claim(sitting) || note(sitting))) || [];
  return (text || alarm) && h(".request", { role: "alert" }, h("p", text, " ", alarm), buttons);
}

/** Asks a player whether an onlooker may have a seat. */
function claim(sitting) {
  const { claims, seats } = sitting.latest;
  const asked = claims.find((one) => !one.mine);
  if (!asked) return null;
  const { name, mine } = seats[asked.seat];
  const answer = (allow) => () => sitting.send({ do: "answer_claim", code: asked.code, allow });
  const check = `Agree only if ${name} has told you the code ${asked.code}. The seat then leaves its present browser.`;
  const agree = () => confirm("Give the seat back?", check, "Give the seat", answer(true));
  return [
    ["Someone asks for ", mine ? "your" : [h("bdi", name), "'s"], " seat."],
    button("", answer(false), {}, "Refuse"),
    button(".primary", agree, {}, "Agree…"),
  ];
}

/** Why this browser has no seat. It stays until it has been read. */
function note(sitting) {
  const { note: text } = sitting.latest;
  return text && [text, button("", () => sitting.send({ do: "withdraw" }), {}, "OK")];
}
