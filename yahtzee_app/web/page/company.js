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
export function openClaim(sitting) {
  openDialog("Which seat is yours?", () => {
    const { seats, claims } = sitting.view;
    const claim = claims.find((one) => one.mine);
    const ask = (seat, number) =>
      seat.person && button("", () => sitting.send({ do: "claim", seat: number }), {}, h("bdi", seat.name));
    if (sitting.seated) return null;
    if (!claim) return [h("p", "A player at the table, or your other browser, must agree."), seats.map(ask)];
    return [
      h("p", `You have asked for ${seats[claim.seat].name}'s seat. Tell the others this code:`),
      h("p.code", claim.code),
    ];
  });
}

/** Asks a player whether an onlooker may have a seat. */
export function claimNotice(sitting) {
  const claim = sitting.view.claims.find((one) => !one.mine);
  if (!claim) return null;
  const { code, seat } = claim;
  const { name } = sitting.view.seats[seat];
  const answer = (allow) => () => sitting.send({ do: "answer_claim", code, allow });
  const check = `Agree only if ${name} has told you the code ${code}. The seat then leaves its present browser.`;
  return h(
    ".request",
    { role: "alert" },
    h("p", "Someone asks for ", h("bdi", name), "'s seat."),
    button("", answer(false), {}, "Refuse"),
    button(
      ".primary",
      () => confirm("Give the seat back?", check, "Give the seat", answer(true)),
      {},
      "Agree…",
    ),
  );
}
