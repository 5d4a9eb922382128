// What each of the table's controls does now, and the keys that work them.

import { focusBox } from "./card.js";
import { inDialog } from "./ui.js";
import { SPEEDS } from "./watch.js";

/** The keys, as the menu lists them. */
export const KEYS = {
  playing: { "1 2 3…": "hold", R: "roll", "Tab ↑ ↓": "boxes", S: "score", C: "coach", U: "undo" },
  watching: {
    "→ Page Down": "next",
    "← Page Up": "back",
    "Home End": "first, last",
    P: "play",
    "+ −": "speed",
  },
};

/** Each control's action, or false while it has none. The buttons and the keys share these. */
export function controls(sitting) {
  const { view, connected, watch } = sitting;
  return {
    roll: sitting.mayRoll && (() => sitting.roll()),
    score: sitting.mayPick && sitting.picked && (() => sitting.score()),
    coach: view.coach && sitting.myTurn && view.rolled && (() => sitting.coach.toggle()),
    undo: view.can_undo && connected && !sitting.busy && (() => sitting.move({ do: "undo" })),
    play: watch && !view.over && (() => watch.setPace(!watch.playing)),
    step: watch?.mayGoOn && (() => watch.step()),
    back: watch?.number > 0 && (() => watch.jump(watch.number - 1)),
  };
}

export function pressKey(sitting, event) {
  if (event.ctrlKey || event.metaKey || event.altKey || inDialog() || event.target.matches("input")) return;
  const keys = sitting.watch ? watchKeys(sitting) : playKeys(sitting, event);
  if (event.target.matches("button, a, select")) delete keys[" "];
  const key = event.key.toLowerCase();
  // A watch's keys are its own even while they do nothing, or they would change the speed's list.
  if (keys[key] || (sitting.watch && key in keys)) event.preventDefault();
  // A key that is held down repeats only in a watch, and only as fast as the moves come.
  const mayRepeat = sitting.watch && sitting.watch.number === sitting.view.moves;
  if (keys[key] && (mayRepeat || !event.repeat)) keys[key]();
}

function watchKeys(sitting) {
  const { watch } = sitting;
  const { play, step, back } = controls(sitting);
  const faster = (by) => () => watch.setPace(watch.playing, SPEEDS[SPEEDS.indexOf(watch.speed) + by]);
  return {
    ...Object.fromEntries(["n", "arrowright", "arrowdown", "pagedown"].map((key) => [key, step])),
    ...Object.fromEntries(["arrowleft", "arrowup", "pageup"].map((key) => [key, back])),
    home: () => watch.jump(0),
    end: () => watch.jump(Infinity),
    p: play,
    " ": play,
    "+": faster(1),
    "-": faster(-1),
  };
}

function playKeys(sitting, event) {
  if (event.target.matches("select")) return {};
  const { roll, score, coach, undo } = controls(sitting);
  const keys = { r: roll, " ": roll, s: score, c: coach, "?": coach, u: undo };
  if (sitting.mayPick) {
    keys.escape = () => sitting.pick(null);
    keys.arrowup = () => (sitting.lookAt(null), focusBox(-1));
    keys.arrowdown = () => (sitting.lookAt(null), focusBox(1));
  }
  if (sitting.mayHold)
    sitting.view.dice.forEach((_, place) => (keys[place + 1] = () => sitting.toggle(place)));
  return keys;
}
