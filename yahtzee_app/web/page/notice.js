// The one thing that a player at an online table must not miss, whatever else is on the screen.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { playAgain } from "./ending.js";
import { rematchNews } from "./news.js";
import { confirm } from "./ui.js";

export const WARNING_SECONDS = 30; // before a player counts as away

// What the others can do once a player is away, by what the table needs of that player.
const THEY_CAN = {
  move: "hand your seat to an agent",
  start: "start without you",
  come: "start without you",
  answer: "give it away",
};

export function notice(sitting) {
  const view = sitting.latest;
  if (view?.kind !== "online") return null;
  const content =
    lobbyLine(sitting) || claim(sitting) || stillThere(sitting) || note(sitting) || rematch(sitting);
  return content && h(".request", { role: "alert" }, content);
}

/** A game's own screen has a line for these. */
function lobbyLine({ latest, connected, outbox }) {
  const trouble = connected ? outbox.stalled && "Waiting for the server…" : "Reconnecting…";
  return latest.waiting && trouble && h("p", trouble);
}

/** What follows if the player stays silent, for the last `seconds` of a wait. */
function warning(sitting, needed, seconds = WARNING_SECONDS) {
  const left = sitting.secondsLeft(needed?.away_in ?? null);
  if (left === null || left > seconds) return null;
  return `${left ? `In ${left} s the others can` : "The others can now"} ${THEY_CAN[needed.to]}.`;
}

function stillThere(sitting) {
  const text = warning(sitting, sitting.latest.needed);
  return text && h("p", `Still there? Tap anywhere. ${text}`);
}

/** Asks a player whether an onlooker may have a seat. */
function claim(sitting) {
  const { claims, seats, needed } = sitting.latest;
  const asked = claims.find((one) => !one.mine);
  if (!asked || !sitting.connected) return null;
  const { name, mine } = seats[asked.seat];
  const answer = (allow) => () => sitting.send({ do: "answer_claim", code: asked.code, allow });
  const check = `Agree only if ${name} has told you the code ${asked.code}. The seat then leaves its present browser.`;
  const agree = () => confirm("Give the seat back?", check, "Give the seat", answer(true));
  return [
    h("p", "Someone asks for ", mine ? "your" : [h("bdi", name), "'s"], " seat. ", warning(sitting, needed)),
    button("", answer(false), {}, "Refuse"),
    button(".primary", agree, {}, "Agree…"),
  ];
}

/** Why this browser has no seat. It stays until it has been read. */
function note(sitting) {
  const { note: text } = sitting.latest;
  return text && [h("p", text), button("", () => sitting.send({ do: "withdraw" }), {}, "OK")];
}

function rematch(sitting) {
  const view = sitting.latest;
  const text = view.rematch?.needed?.away_in > 0 && warning(sitting, view.rematch.needed, Infinity);
  return (
    text && [
      h("p", `${rematchNews(view)} ${text}`),
      button(".primary", () => playAgain(sitting), {}, "Go there"),
    ]
  );
}
