// An online table before the host starts it.

import { address } from "./api.js";
import { h } from "./dom.js";
import { agentSelect, nameInput, savedNames } from "./setup.js";
import { button, homeLink, iconButton, tell, themeButton } from "./ui.js";

let name = savedNames()[0] ?? "";
let agent;

export function lobbyView(sitting) {
  const { view } = sitting;
  const player = (seat, number) => {
    const free = view.host !== seat.mine && (() => sitting.move({ do: "remove", seat: number }));
    const note = seat.mine ? "you" : !seat.person ? "agent" : seat.present ? "here" : "away";
    const label = seat.mine ? "Leave the table" : `Remove ${seat.name}`;
    return h("li", h("bdi", seat.name), h("span.muted", note), free && iconButton("close", label, free));
  };
  return h(
    "main.page.lobby",
    h("header.top", homeLink(), h("h1", "Online table"), themeButton()),
    !sitting.connected && h("p.error", { role: "alert" }, "Reconnecting…"),
    h(
      "section.sheet",
      h("h2", "Players"),
      h("ul.players", { "aria-live": "polite" }, view.seats.map(player)),
      next(sitting),
    ),
    h(
      "section.sheet",
      h("h2", "Invite"),
      invitation(sitting, "Share the link, or let them scan it."),
      h("p.muted", `Rules: ${view.rules.name}. The coach is ${view.coach ? "on for everyone" : "off"}.`),
    ),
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
      h("img", { src: address(`${sitting.path}/qr.svg`).href, alt: "The link as a QR code" }),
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
  const { view, agents, home } = sitting;
  const full = view.seats.length === home.max_seats;
  if (view.host) {
    if (!agents.some((one) => one.name === agent)) agent = agents[0]?.name;
    const add = button("", !sitting.busy && (() => sitting.move({ do: "add_agent", agent })), {}, "Add");
    return [
      !full &&
        h(
          ".spread",
          agentSelect("An agent to add", agents, agent, (chosen) => (agent = chosen)),
          add,
        ),
      button(".primary", !sitting.busy && (() => sitting.move({ do: "start" })), {}, "Start the game"),
    ];
  }
  if (view.seats.some((seat) => seat.mine)) return h("p.muted", "You have a seat. The host starts the game.");
  if (full) return h("p.muted", "The table is full. Stay to watch.");
  const onsubmit = (event) => {
    event.preventDefault();
    savedNames([name]);
    sitting.send({ do: "join", name });
  };
  return [
    h(
      "form.spread",
      { onsubmit },
      nameInput("Your name", home, name, (typed) => (name = typed)),
      h("button.primary", "Join"),
    ),
    h("p.muted", "Or stay to watch."),
  ];
}
