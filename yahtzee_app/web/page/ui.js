// The screen, and the sheet that opens over it.

import { button, iconButton } from "./controls.js";
import { h, patch } from "./dom.js";

const SHIELD_MS = 350; // longer than the gap in a double tap
const TOAST_MS = 4000;
const [screen, dialog, toast, spoken] = ["screen", "dialog", "toast", "spoken"].map((id) =>
  document.getElementById(id),
);
let drawScreen = () => [];
let drawNotice = () => null;
let shown = null; // the sheet's title, view and any error
let afterGoingBack = null; // what to do once the sheet's entry has left the browser's history
let fading, shielding, pressed;

/** A wide screen, which has a column for each player. The style sheets have the same test. */
export const DESKTOP = matchMedia("(orientation: landscape) and (min-width: 60rem) and (min-height: 34rem)");

/** `notice` is a view of what the player must not miss. It lies over the screen, and over any sheet. */
export function show(view, notice = () => null) {
  closeDialog();
  drawScreen = view;
  drawNotice = notice;
  patch(screen, []);
  redraw();
  screen.focus({ preventScroll: true });
}

export function redraw() {
  const focused = document.activeElement;
  const body = shown?.view();
  if (shown && !body) closeDialog();
  patch(screen, [drawScreen(), !shown && drawNotice()]);
  if (!focused?.isConnected) screen.focus({ preventScroll: true });
  if (!shown) return;
  const title = h("h2", { id: "dialog-title" }, shown.title);
  const header = h("header", title, iconButton("close", "Close", closeDialog));
  patch(dialog, [header, h("p.error", { role: "alert" }, shown.error), h(".body", body), drawNotice()]);
}

/** Opens a sheet, which Back closes. It closes by itself once `view` gives nothing. */
export function openDialog(title, view) {
  hideDialog();
  shown = { title, view };
  dialog.showModal();
  redraw();
  (dialog.querySelector("[autofocus]") ?? dialog.querySelector("button"))?.focus();
  shield();
  if (!afterGoingBack && !history.state?.sheet) history.pushState({ sheet: true }, "");
}

export function closeDialog() {
  hideDialog();
  if (afterGoingBack || !history.state?.sheet) return;
  afterGoingBack = () => shown && history.pushState({ sheet: true }, "");
  history.back();
}

export const inDialog = () => dialog.open;

/** Asks before doing something that a slip of the thumb should not. */
export function confirm(title, text, yes, action) {
  const agree = () => (closeDialog(), action());
  openDialog(title, () => [
    h("p", text),
    h(".buttons", button("", closeDialog, {}, "Cancel"), button(".primary", agree, {}, yes)),
  ]);
}

/** Opens a table. An open sheet leaves no step for Back. */
export function goToTable(id) {
  const go = () => (location.hash = `#/${id}`);
  closeDialog();
  if (afterGoingBack) afterGoingBack = go;
  else go();
}

function hideDialog() {
  if (!shown) return;
  shield();
  shown = null;
  dialog.close();
  patch(dialog, []);
  redraw();
}

/** Ignores taps for a moment, so that the one after a sheet opens or closes cannot press what has appeared. */
function shield() {
  document.body.classList.add("shielded");
  clearTimeout(shielding);
  shielding = setTimeout(() => document.body.classList.remove("shielded"), SHIELD_MS);
}

/** A passing message. An open sheet would hide it, and so shows it itself. */
export function tell(message) {
  if (shown) {
    shown.error = message;
    return redraw();
  }
  toast.textContent = message;
  clearTimeout(fading);
  fading = setTimeout(() => (toast.textContent = ""), TOAST_MS);
}

/** For a screen reader alone. */
export function speak(message) {
  spoken.replaceChildren(message);
}

addEventListener("popstate", () => {
  const next = afterGoingBack ?? hideDialog;
  afterGoingBack = null;
  next();
});
addEventListener("resize", redraw);
history.replaceState(null, ""); // a reload closes any sheet

// A button that is clicked gives up the focus, so that Space still rolls.
screen.addEventListener("click", (event) => {
  if (event.detail && event.target.closest("button") && !dialog.open) screen.focus({ preventScroll: true });
});
// After its own handler, whatever a field has changed is drawn.
addEventListener("change", redraw);
dialog.addEventListener("close", () => shown && !dialog.open && closeDialog());
// The sheet closes at the end of a tap beside it. At the start, the rest of the tap would reach the screen.
dialog.addEventListener("pointerdown", (event) => {
  pressed = document.body.classList.contains("shielded") ? null : event.target;
});
dialog.addEventListener("click", (event) => event.target === dialog && pressed === dialog && closeDialog());
