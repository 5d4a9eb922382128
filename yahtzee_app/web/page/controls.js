// The controls and small pieces that every view uses.

import { h } from "./dom.js";

const ICONS = {
  back: "M15 5l-7 7 7 7",
  forward: "M9 5l7 7-7 7",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  list: "M9 6h11M9 12h11M9 18h11M4 6h.5M4 12h.5M4 18h.5",
  help: "M12 21a9 9 0 100-18 9 9 0 000 18zM9.5 9.5a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2M12 16.8v.2",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 010 10h-3",
  erase: "M9 5h11v14H9l-6-7zM12 9.5l5 5M17 9.5l-5 5",
  theme: "M20 14.5A8.5 8.5 0 119.5 4a7 7 0 0010.5 10.5z",
  coach: "M9.5 20.5h5M9 17c0-3-3-3.5-3-7.5a6 6 0 0112 0c0 4-3 4.5-3 7.5z",
};
export const SLOW_SECONDS = 2; // after which a wait shows a clock
const ALWAYS_SHOWN = 3; // of a name's first characters, however little room it has

/** With no action it is disabled, but keeps the focus, so a keyboard never loses its place. */
export function button(selector, action, props, ...children) {
  const state = { type: "button", "aria-disabled": !action, onclick: action ? () => action() : null };
  return h(`button${selector}`, { ...state, ...props }, children);
}

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: ICONS[name] }));

export const iconButton = (name, label, action, selector = ".round") =>
  button(selector, action, { "aria-label": label, title: label }, icon(name));

export const themeButton = () =>
  iconButton("theme", "Switch light and dark", () => dispatchEvent(new Event("switch-theme")));

export const homeLink = () => h("a.round", { href: "#", "aria-label": "Start page" }, icon("back"));

/** `options` are pairs of a value and its text. */
export function select(label, options, value, change) {
  const items = options.map(([one, text]) => h("option", { value: one }, text));
  return h("select", { "aria-label": label, value, onchange: (event) => change(event.target.value) }, items);
}

/** A list of the rules on offer. `change` gets the chosen one's offer. */
export function rulesChoice(offers, chosen, change) {
  const options = offers.map(({ name, label }) => [name, label]);
  return select("Rules", options, chosen.name, (name) => change(offers.find((one) => one.name === name)));
}

export const checkbox = (label, checked, change) =>
  h("label.check", h("input", { type: "checkbox", checked, onchange: () => change(!checked) }), label);

export const bar = (share) => h("span.bar", { style: `--share: ${share}`, "aria-hidden": true });

/** A name for a narrow place. If another begins the same way, it is the shared part that is cut short. */
export function shortName(name, others) {
  const letters = [...name];
  const sharedWith = (other) => {
    const differing = letters.findIndex((letter, place) => letter !== [...other][place]);
    return Math.max(differing, 0);
  };
  const shared = Math.max(0, ...others.map(sharedWith));
  if (shared < ALWAYS_SHOWN) return h("bdi.name", h("span", name));
  return h(
    "bdi.name",
    h("span.shared", letters.slice(0, shared).join("")),
    h("span", letters.slice(shared).join("")),
  );
}

/** Seconds as a clock shows them: `1:05`. */
export const clock = (seconds) =>
  `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** What to say while an answer is awaited: this text, and once it is slow, a clock. */
export function awaiting(text, since) {
  const seconds = (performance.now() - since) / 1000;
  return seconds < SLOW_SECONDS ? text : `${text} ${clock(seconds)}`;
}

/** The back end's figures have a plain hyphen. */
export const withMinus = (text) => text.replace("-", "−");
