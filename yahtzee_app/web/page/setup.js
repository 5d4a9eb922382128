// The dialog that makes a table.

import { request } from "./api.js";
import { h } from "./dom.js";
import { button, iconButton, openDialog, redraw, select, tell } from "./ui.js";

/** The names last used on this device. Given some, it remembers them. */
export function savedNames(names) {
  if (names) stored.names = names.join("\n");
  return stored.names?.split("\n") ?? [];
}

export function nameInput(label, home, value, change) {
  const oninput = (event) => change(event.target.value);
  return h("input", {
    "aria-label": label,
    placeholder: label,
    maxlength: home.max_name,
    autocomplete: "off",
    value,
    oninput,
  });
}

export const agentSelect = (label, agents, value, change) =>
  select(
    label,
    agents.map(({ name, about }) => [name, `${name} (${about})`]),
    value,
    change,
  );

/** `like` has a `kind`, and may have `real_dice`, `rules` and `seats`, as a table's view does. */
export function openSetup(home, like) {
  const { kind, real_dice = false } = like;
  let rules = home.rules.find((one) => one.name === like.rules?.name) ?? home.rules[0];
  let coach = false;
  const key = crypto.getRandomValues(new Uint32Array(4)).join("-");
  const people = () => seats.filter((seat) => !seat.agent);
  const anAgent = (name) => ({
    agent: (rules.agents.find((one) => one.name === name) ?? rules.agents[0]).name,
  });
  const aPerson = (number) => ({ name: savedNames()[number] ?? "" });
  let seats = (like.seats ?? [])
    .filter((seat) => seat.mine || !seat.person)
    .map((seat) => (seat.person ? { name: seat.name } : anAgent(seat.agent)));
  if (!seats.length) seats = [kind === "watch" ? anAgent() : aPerson(0)];

  const edit = (change) => () => (change(), redraw());
  const seatRow = (seat, number) => {
    const needed = seat.agent ? seats.length === 1 : people().length === 1;
    return h(
      "li.spread",
      seat.agent
        ? agentSelect(`Seat ${number + 1}`, rules.agents, seat.agent, (agent) => (seat.agent = agent))
        : nameInput(
            seat === people()[0] ? "Your name" : `Name for seat ${number + 1}`,
            home,
            seat.name,
            (name) => (seat.name = name),
          ),
      !needed &&
        iconButton(
          "close",
          `Remove seat ${number + 1}`,
          edit(() => seats.splice(number, 1)),
        ),
    );
  };
  const add = (label, seat) =>
    button("", seats.length < home.max_seats && edit(() => seats.push(seat())), {}, label);
  const chooseRules = (name) => {
    rules = home.rules.find((one) => one.name === name);
    seats = seats.map((seat) => (seat.agent ? anAgent(seat.agent) : seat));
  };
  const asksCoach = () => kind === "online" || people().length > 1;

  async function onsubmit(event) {
    event.preventDefault();
    if (people().length) savedNames(people().map((seat) => seat.name));
    try {
      const made = await request("tables", {
        kind,
        real_dice,
        seats,
        key,
        rules: rules.name,
        coach: coach && asksCoach(),
      });
      location.hash = `#/${made.id}`;
    } catch (error) {
      tell(error.message);
    }
  }

  const title = { local: real_dice ? "Real dice" : "New game", online: "Online table", watch: "Watch" }[kind];
  openDialog(title, () =>
    h(
      "form.setup",
      { onsubmit },
      h("ul", seats.map(seatRow)),
      h(
        ".buttons",
        kind === "local" && add("Add a person", () => aPerson(people().length)),
        add("Add an agent", anAgent),
      ),
      h(
        "label.spread",
        "Rules",
        select(
          null,
          home.rules.map(({ name }) => [name, name]),
          rules.name,
          chooseRules,
        ),
      ),
      asksCoach() &&
        h(
          "label.check",
          h("input", { type: "checkbox", checked: coach, onchange: () => (coach = !coach) }),
          "Allow the coach, for everyone",
        ),
      h("button.primary", { autofocus: true }, kind === "online" ? "Make the table" : "Start"),
    ),
  );
}
