// The sheet that makes a table. It begins with the choices that were last made for the same way of playing.

import { request } from "./api.js";
import { button, checkbox, iconButton, rulesChoice, select } from "./controls.js";
import { h } from "./dom.js";
import { guide } from "./guide.js";
import { knownNames, recall, remember, rememberNames } from "./memory.js";
import { goToTable, openDialog, redraw, tell } from "./ui.js";

export const WAYS = [
  { title: "Play", about: "Alone, with agents, or pass it round", kind: "local", real_dice: false },
  { title: "Play online", about: "Share a link with up to seven friends", kind: "online", real_dice: false },
  { title: "Real dice", about: "Keep the score at your own table", kind: "local", real_dice: true },
  { title: "Watch an agent", about: "Its choices beside perfect play", kind: "watch", real_dice: false },
];
const TO_TARGET = "to-target";
const KEEPING = [
  ["score", "Just keep the score"],
  ["rolls", "Every roll, for the coach"],
];

/** A repeat of a request with the same key makes no second table. */
export const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

export const makeTable = (choices) =>
  request("tables", choices).then(
    (made) => goToTable(made.id),
    (error) => tell(error.message),
  );

export function nameInput(label, home, value, change) {
  const oninput = (event) => change(event.target.value);
  const field = { "aria-label": label, placeholder: label, maxlength: home.max_name, autocomplete: "off" };
  return h("input", { ...field, list: "known-names", value, oninput });
}

/** The opponent that a player is first offered: the host's own, or else one that a newcomer can beat. */
export const usualAgent = (agents) => agents.find((one) => !one.level || one.name === "greedy")?.name;

/** An agent's seat at a table of people, who know it by its label. */
export function labelled(agents, agent) {
  const { label } = agents.find((one) => one.name === agent);
  return { agent, name: label === agent ? "" : label };
}

/** A list of agents, easiest first, with the chosen one's id in small print. One that is not on offer says so. */
export function agentChoice(label, agents, value, change, { byId = false, alone = false } = {}) {
  const listed = agents.filter((one) => alone || one.name !== TO_TARGET).sort((a, b) => a.level - b.level);
  const chosen = listed.find((one) => one.name === value);
  const options = listed.map((one) => [one.name, byId ? one.name : one.label]);
  return h(
    ".choice",
    select(label, chosen ? options : [[value, value], ...options], value, change),
    chosen
      ? h("small", `${byId ? chosen.label : chosen.name} · ${chosen.about}`)
      : h(
          "small.loss",
          { role: "alert" },
          `${value} cannot play this game. Choose another agent, or other rules.`,
        ),
  );
}

/** It opens for one of the `WAYS`, with the choices that are `given`, or else with those last made. */
export function openSetup(home, { title, kind, real_dice }, given = null) {
  const watching = kind === "watch";
  const key = newKey();
  // A watch is most often of the agent that the server was just started with, so its choices are not recalled.
  const last = given ?? (watching ? null : recall(title)) ?? {};
  let rules = home.rules.find((one) => one.name === last.rules) ?? home.rules[0];
  let { coach = false, keeping = "score", seats = [] } = last;
  let target = "";
  let seed = "";
  const people = () => seats.filter((seat) => !seat.agent);
  const anAgent = () => ({ agent: watching ? rules.agents[0].name : usualAgent(rules.agents) });
  const aPerson = () => ({
    name: knownNames().find((name) => !seats.some((seat) => seat.name === name)) ?? "",
  });
  const offered = (seat) => rules.agents.find((one) => one.name === seat.agent);
  const scoresOnly = () => real_dice && keeping === "score";
  const asksCoach = () => (kind === "online" || people().length > 1) && !scoresOnly();
  const targets = () => (seats.length === 1 && kind !== "online" && !scoresOnly() ? rules.targets : []);
  const chooseAgent = (seat, agent) => {
    seat.agent = agent;
    target = String(offered(seat)?.target ?? (agent === TO_TARGET ? rules.targets[0] : target));
  };
  if (!seats.length) seats = [watching ? anAgent() : aPerson()];
  if (watching) chooseAgent(seats[0], seats[0].agent);

  const edit = (change) => () => (change(), redraw());
  const seatRow = (seat, number) => {
    const needed = seat.agent ? seats.length === 1 : people().length === 1;
    const field = seat.agent
      ? agentChoice(`Seat ${number + 1}`, rules.agents, seat.agent, (agent) => chooseAgent(seat, agent), {
          byId: watching,
          alone: seats.length === 1,
        })
      : nameInput(
          seat === people()[0] ? "Your name" : `Name for seat ${number + 1}`,
          home,
          seat.name,
          (name) => (seat.name = name),
        );
    const remove = edit(() => seats.splice(number, 1));
    return h("li.spread.by-top", field, !needed && iconButton("close", `Remove seat ${number + 1}`, remove));
  };
  const add = (label, seat) =>
    button("", seats.length < home.max_seats && edit(() => seats.push(seat())), {}, label);
  const field = (label, ...content) => h("label.spread.by-top", h("span", label), h(".choice", content));

  function onsubmit(event) {
    event.preventDefault();
    const unable = seats.find((seat) => seat.agent && !offered(seat));
    if (unable) return tell(`${unable.agent} cannot play these rules. Choose another agent, or other rules.`);
    rememberNames(people().map((seat) => seat.name));
    remember(title, { rules: rules.name, coach, keeping, seats });
    makeTable({
      kind,
      real_dice,
      key,
      seats: seats.map(({ name, agent }) =>
        !agent ? { name } : watching ? { agent } : labelled(rules.agents, agent),
      ),
      rules: rules.name,
      scores_only: scoresOnly(),
      coach: coach && asksCoach(),
      target: targets().find((one) => String(one) === target) ?? null,
      seed: seed.trim() ? Number(seed) : null,
    });
  }

  const goals = () => [["", "The most points"], ...targets().map((one) => [String(one), `${one} or more`])];
  const seedField = {
    inputmode: "numeric",
    pattern: "\\s*\\d{0,15}\\s*",
    title: "A whole number",
    placeholder: "Any",
  };
  openDialog(title, () =>
    h(
      "form.setup",
      { onsubmit },
      h("ul", seats.map(seatRow)),
      h(
        "datalist",
        { id: "known-names" },
        knownNames().map((value) => h("option", { value })),
      ),
      h(".buttons", kind === "local" && add("Add a person", aPerson), add("Add an agent", anAgent)),
      field(
        "Rules",
        rulesChoice(home.rules, rules, (chosen) => (rules = chosen)),
        h("small", rules.name, rules.note && ` · ${rules.note}`),
      ),
      real_dice &&
        field(
          "Enter",
          select("Enter", KEEPING, keeping, (chosen) => (keeping = chosen)),
        ),
      targets().length > 0 &&
        field(
          "Goal",
          select("Goal", goals(), target, (chosen) => (target = chosen)),
        ),
      watching &&
        field(
          "Seed",
          h("input", { ...seedField, value: seed, oninput: (event) => (seed = event.target.value) }),
        ),
      asksCoach() && checkbox("Allow the coach, for everyone", coach, (on) => (coach = on)),
      h("button.primary", { autofocus: true }, kind === "online" ? "Make the table" : "Start"),
      h("details", h("summary", "How to play"), guide(rules)),
    ),
  );
}
