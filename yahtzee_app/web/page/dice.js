// Dice, in SVG.

import { button, icon } from "./controls.js";
import { h } from "./dom.js";
import { closeDialog, openDialog, redraw } from "./ui.js";

// Each face's pips, as cells of a grid of three by three.
const PIPS = [[], [4], [2, 6], [2, 4, 6], [0, 2, 6, 8], [0, 2, 4, 6, 8], [0, 2, 3, 5, 6, 8]];
const FACES = [1, 2, 3, 4, 5, 6];

/** The numbers from 0 up to `count`. */
export const upTo = (count) => [...Array(count).keys()];

/** Face 0 is blank. */
export function die(face) {
  const pip = (cell) => h("circle", { cx: 27 + 23 * (cell % 3), cy: 26 + 23 * Math.floor(cell / 3), r: 8.6 });
  return h(
    "svg.die",
    { viewBox: "0 0 100 104", "aria-hidden": true, class: { blank: !face } },
    h("rect.edge", { x: 1, y: 5, width: 98, height: 98, rx: 21 }),
    h("rect.face", { x: 1, y: 1, width: 98, height: 96, rx: 21 }),
    PIPS[face].map(pip),
  );
}

export const diceInLine = (faces) =>
  h("span.in-line", { role: "img", "aria-label": `Dice ${faces.join(" ")}` }, faces.map(die));

export function tray(sitting) {
  const { view, tumbling } = sitting;
  const held = tumbling ? view.just_held : sitting.held;
  const one = (place) => {
    const [face, isHeld] = [view.dice[place] ?? 0, held.includes(place)];
    const rolling = Boolean(tumbling) && !isHeld;
    const props = {
      class: { held: isHeld, rolling, spent: !view.rolled },
      "aria-label": `Die ${place + 1}: ${view.rolled ? face : "not rolled"}`,
      "aria-pressed": isHeld,
    };
    const hold = sitting.mayHold && (() => sitting.toggle(place));
    const unsaved = sitting.outbox.stalled && isHeld !== view.held.includes(place);
    const state = unsaved ? "saving" : isHeld ? "held" : h("kbd", hold && place + 1);
    const caption = h("span.caption", { "aria-hidden": true }, state);
    return button(".place", hold, props, die(rolling ? tumbling[place] : face), caption);
  };
  const props = { role: "group", "aria-label": "Dice", style: `--dice: ${view.rules.dice}` };
  return h(".dice", props, upTo(view.rules.dice).map(one));
}

/**
 * Asks for the faces of real dice. `done` gets them, and resolves with whether they were taken.
 * `given` are faces to begin with, which the first key replaces, and `more` is a view of further fields for them.
 */
export function askForFaces(count, done, { title, given = [], more } = {}) {
  const faces = [...given];
  let untouched = true;
  const edit = (change) => () => (change(), (untouched = false), redraw());
  const add = (face) =>
    (untouched || faces.length < count) && edit(() => faces.splice(untouched ? 0 : count, count, face));
  const erase = () => faces.length > 0 && edit(() => faces.pop());
  const send = () => faces.length === count && (async () => (await done(faces.join(""))) && closeDialog());
  const onkeydown = (event) => {
    if (event.target.matches("select") || (event.key === "Enter" && event.target.matches("button"))) return;
    const action =
      { Backspace: erase(), Enter: send() }[event.key] ?? (/^[1-6]$/.test(event.key) && add(+event.key));
    if (!action) return;
    event.preventDefault();
    action();
  };
  const typed = () => diceInLine(upTo(count).map((place) => faces[place] ?? 0));
  openDialog(title ?? (count === 1 ? "The die that you rolled" : `The ${count} dice that you rolled`), () =>
    h(
      ".keypad",
      { onkeydown, tabindex: -1, autofocus: true },
      h(".typed", { "aria-live": "polite" }, typed()),
      h(
        ".keys",
        FACES.map((face) => button(".key", add(face), { "aria-label": face }, die(face))),
      ),
      more?.(faces.join("")),
      h(
        ".buttons",
        button("", erase(), { "aria-label": "Erase" }, icon("erase")),
        button(".primary", send(), {}, "Done"),
      ),
    ),
  );
}
