// An online table before it starts. The list of players comes last, so nothing moves when someone joins.

import { backEnd } from "./api.js";
import { claimButton } from "./company.js";
import { button, homeLink, iconButton, themeButton } from "./controls.js";
import { h } from "./dom.js";
import { openGuide } from "./guide.js";
import { knownNames, rememberNames } from "./memory.js";
import { agentChoice, labelled, nameInput, usualAgent } from "./setup.js";
import { confirm, tell } from "./ui.js";

let name = knownNames()[0] ?? "";
let agent;

export function lobbyView(sitting) {
  const { view, offer } = sitting;
  const guide = offer && iconButton("help", "How to play", () => openGuide(offer));
  return h(
    "main.page.lobby",
    h("header.top", homeLink(), h("h1", "Online table"), guide, themeButton()),
    h(
      "section.sheet.next",
      h("p.seated", `Seated: ${view.seats.map((seat) => seat.name).join(", ")}`),
      next(sitting),
    ),
    h(
      "section.sheet",
      h("h2", "Invite"),
      invitation(sitting, "Share the link, or let them scan it."),
      h("p.muted", `Rules: ${view.rules.label}. The coach is ${view.coach ? "on for everyone" : "off"}.`),
    ),
    h(
      "section.sheet",
      h("h2", "Players"),
      h(
        "ul.players",
        { "aria-live": "polite" },
        view.seats.map((seat, number) => player(sitting, seat, number)),
      ),
    ),
  );
}

const leads = (sitting) => sitting.view.leads_in === 0;

function player(sitting, seat, number) {
  const { step, seats } = sitting.view;
  const notes = [
    seat.mine ? "you" : !seat.person ? seat.agent : seat.present ? "here" : "not here",
    seat.host && "host",
  ];
  const isLastPerson = seat.person && seats.filter((one) => one.person).length === 1;
  const remove = () => sitting.send({ do: "remove", seat: number, step });
  const label = seat.mine ? "Leave the table" : `Remove ${seat.name}`;
  const ask = () =>
    confirm(
      `${label}?`,
      "The seat is freed. Anyone with the link can still join.",
      seat.mine ? "Leave" : "Remove",
      remove,
    );
  return h(
    "li",
    h("bdi", seat.name),
    h("span.muted", notes.filter(Boolean).join(" · ")),
    (seat.mine || leads(sitting)) &&
      !isLastPerson &&
      iconButton("close", label, seat.person ? ask : !sitting.busy && remove),
  );
}

export function invitation(sitting, caption) {
  const { link, link_is_private } = sitting.view;
  const field = {
    readonly: true,
    value: link,
    "aria-label": "The table's link",
    onfocus: (event) => event.target.select(),
  };
  const warning = "This link works on this computer alone. For others, start the server with --host 0.0.0.0.";
  return h(
    ".invitation",
    h("p", link_is_private ? warning : caption),
    h(
      ".spread",
      h("input.link", field),
      button("", () => copy(link), {}, "Copy"),
    ),
    !link_is_private &&
      h("img", { src: backEnd.address(`${sitting.path}/qr.svg`).href, alt: "The link as a QR code" }),
  );
}

async function copy(link) {
  document.querySelector("input.link").select();
  // Over plain HTTP, browsers offer only the old command.
  const copied = await navigator.clipboard?.writeText(link).then(
    () => true,
    () => false,
  );
  tell(copied || document.execCommand("copy") ? "Link copied." : "Copy the selected link.");
}

function next(sitting) {
  const { view, home } = sitting;
  const full = view.seats.length === home.max_seats;
  if (leads(sitting)) return leading(sitting, full);
  if (sitting.seated) {
    const wait = sitting.secondsLeft(view.leads_in);
    const otherwise = wait !== null && ` If they stay silent, you can in ${wait} s.`;
    return h("p.muted", "You have a seat. The host starts the game.", otherwise);
  }
  const onsubmit = (event) => {
    event.preventDefault();
    rememberNames([name]);
    sitting.send({ do: "join", name });
  };
  const join = h(
    "form.spread",
    { onsubmit },
    nameInput("Your name", home, name, (typed) => (name = typed)),
    h("button.primary", "Join"),
  );
  return [
    full ? h("p.muted", "The table is full.") : join,
    h(".spread", h("p.muted", "Or stay to watch."), claimButton(sitting, ".chip")),
  ];
}

function leading(sitting, full) {
  const agents = sitting.offer?.agents ?? [];
  if (!agents.some((one) => one.name === agent)) agent = usualAgent(agents);
  const ready = sitting.connected && !sitting.busy;
  const wait = sitting.secondsLeft(sitting.view.starts_in);
  const add = () => sitting.move({ do: "add_agent", ...labelled(agents, agent) });
  const start = () => sitting.move({ do: "start" });
  const alone = sitting.view.seats.filter((seat) => seat.person).length === 1;
  const ask = () =>
    confirm(
      "Start without friends?",
      "Nobody else has joined yet. Once the game starts, they can only watch.",
      "Start anyway",
      start,
    );
  return [
    sitting.view.starts_in
      ? button("", null, {}, "Waiting for everyone", wait !== null && `: ${wait} s`)
      : button(".primary", ready && (alone ? ask : start), {}, "Start the game"),
    h(
      ".spread.by-top",
      agentChoice("An agent to add", agents, agent, (chosen) => (agent = chosen)),
      button("", ready && !full && add, {}, "Add"),
    ),
  ];
}
