// Seats that change hands: to an agent, or to a player's new browser.

import { button } from "./controls.js";
import { h } from "./dom.js";
import { agentChoice } from "./setup.js";
import { closeDialog, confirm, openDialog } from "./ui.js";

/** A person's stand-in is not the others' to choose. An agent that is stuck can be replaced by any. */
export function offerSeat(sitting, seat) {
  const { name, person, agent: stuck } = sitting.view.seats[seat];
  if (person && !stuck) {
    const text =
      "The perfect agent plays for them, and everyone sees that you asked. They can take the seat back.";
    return confirm(`An agent for ${name}`, text, "Hand over", () => sitting.send({ do: "hand_over", seat }));
  }
  const agents = sitting.offer?.agents ?? [];
  let agent = agents.find((one) => one.name !== stuck)?.name;
  const hand = async () => (await sitting.send({ do: "hand_over", seat, agent })) && closeDialog();
  openDialog(`In place of ${stuck}`, () => [
    agentChoice("Agent", agents, agent, (chosen) => (agent = chosen), { byId: Boolean(sitting.watch) }),
    button(".primary", hand, {}, "Hand over the seat"),
  ]);
}

/** For a player who has opened the link in another browser, and so is only watching. */
export function claimButton(sitting, selector = "") {
  const claim = sitting.latest.claims.find((one) => one.mine);
  return button(selector, () => openClaim(sitting), {}, claim ? `Your code: ${claim.code}` : "I had a seat");
}

function openClaim(sitting) {
  openDialog("Which seat is yours?", () => {
    const { seats, claims } = sitting.latest;
    const claim = claims.find((one) => one.mine);
    const ask = (seat, number) =>
      seat.person && button("", () => sitting.send({ do: "claim", seat: number }), {}, h("bdi", seat.name));
    const who = "Your other browser can agree at once. If it stays silent for a minute, any player can.";
    if (sitting.seated) return null;
    if (!claim) return [h("p", who), seats.map(ask)];
    return [
      h("p", `You have asked for ${seats[claim.seat].name}'s seat. Tell the others this code:`),
      h("p.code", claim.code),
      h("p.muted", who),
      button("", () => sitting.send({ do: "withdraw" }), {}, "Withdraw the request"),
    ];
  });
}
