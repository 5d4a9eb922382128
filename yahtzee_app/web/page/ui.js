// The screen, the dialog over it, and the controls that every view uses.

import { h, patch } from "./dom.js";

const [screen, dialog, toast, spoken] = ["screen", "dialog", "toast", "spoken"].map((id) =>
  document.getElementById(id),
);
const ICONS = {
  back: "M15 5l-7 7 7 7",
  close: "M6 6l12 12M18 6L6 18",
  menu: "M4 7h16M4 12h16M4 17h16",
  undo: "M9 5L4 10l5 5M4 10h10a5 5 0 010 10h-3",
  erase: "M9 5h11v14H9l-6-7zM12 9.5l5 5M17 9.5l-5 5",
  theme: "M20 14.5A8.5 8.5 0 119.5 4a7 7 0 0010.5 10.5z",
  coach: "M9.5 20.5h5M9 17c0-3-3-3.5-3-7.5a6 6 0 0112 0c0 4-3 4.5-3 7.5z",
};
let drawScreen = () => [];
let shown = null; // the dialog's title, view and any error
let fading;

export function show(view) {
  drawScreen = view;
  closeDialog();
  patch(screen, []);
  redraw();
  screen.focus({ preventScroll: true });
}

export function redraw() {
  const focused = document.activeElement;
  patch(screen, [drawScreen()]);
  if (!focused?.isConnected) screen.focus({ preventScroll: true });
  if (!shown) return;
  const title = h("h2", { id: "dialog-title" }, shown.title);
  const error = h("p.error", { role: "alert" }, shown.error);
  patch(dialog, [
    h("header", title, iconButton("close", "Close", closeDialog)),
    error,
    h(".body", shown.view()),
  ]);
}

export function openDialog(title, view) {
  closeDialog();
  shown = { title, view };
  redraw();
  dialog.showModal();
}

export function closeDialog() {
  shown = null;
  dialog.close();
  patch(dialog, []);
}

export const inDialog = () => dialog.open;

// A button that is clicked gives up the focus, so that Space still rolls.
screen.addEventListener("click", (event) => {
  if (event.detail && event.target.closest("button") && !dialog.open) screen.focus({ preventScroll: true });
});
dialog.addEventListener("close", () => dialog.open || (shown = null));
dialog.addEventListener("pointerdown", (event) => event.target === dialog && closeDialog());

/** A passing message. An open dialog would hide it, and so shows it itself. */
export function tell(message) {
  if (shown) {
    shown.error = message;
    return redraw();
  }
  toast.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (toast.textContent = ""), 4000);
}

/** For a screen reader alone. */
export function speak(message) {
  spoken.replaceChildren(message);
}

/** With no action it is disabled, but keeps the focus, so a keyboard never loses its place. */
export function button(selector, action, props, ...children) {
  const state = { type: "button", "aria-disabled": !action, onclick: action ? () => action() : null };
  return h(`button${selector}`, { ...state, ...props }, children);
}

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: ICONS[name] }));

export const iconButton = (name, label, action) =>
  button(".round", action, { "aria-label": label, title: label }, icon(name));

export const themeButton = () =>
  iconButton("theme", "Switch light and dark", () => dispatchEvent(new Event("switch-theme")));

export const homeLink = () => h("a.round", { href: "#", "aria-label": "Start page" }, icon("back"));

/** `options` are pairs of a value and its text. */
export function select(label, options, value, change) {
  const onchange = (event) => {
    change(event.target.value);
    redraw();
  };
  const items = options.map(([one, text]) => h("option", { value: one }, text));
  return h("select", { "aria-label": label, value, onchange }, items);
}

export const bar = (share) => h("span.bar", { style: `--share: ${share}`, "aria-hidden": true });
