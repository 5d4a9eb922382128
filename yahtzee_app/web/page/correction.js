// Putting right a box that was filled with real dice, however long ago that was.

import { request } from "./api.js";
import { select } from "./controls.js";
import { askForFaces } from "./dice.js";
import { h } from "./dom.js";
import { redraw } from "./ui.js";

export function openCorrection(sitting, number, { name, label }) {
  const { rules, seats, step } = sitting.view;
  const seat = seats[number];
  const boxes = rules.boxes.filter((box) => box.name === name || !(box.name in seat.entries));
  const options = boxes.map((box) => [box.name, box.label]);
  const outcomes = new Map(); // a sentence for each correction that has been previewed
  let to = name;
  const command = (faces) => ({ do: "correct", step, seat: number, box: name, faces, to });

  /** Asks the back end what these faces would score, since the page does no scoring. */
  async function preview(faces, box) {
    try {
      const { entries, total } = (await request(`${sitting.path}/preview`, command(faces))).seats[number];
      return `${entries[box.name]} points in ${box.label}, for a total of ${total}.`;
    } catch (error) {
      return error.message;
    }
  }

  function outcome(faces) {
    if (faces.length < rules.dice) return `It has ${seat.entries[name]} points now.`;
    const key = `${faces} ${to}`;
    if (!outcomes.has(key)) {
      const box = boxes.find((one) => one.name === to);
      outcomes.set(key, "…");
      preview(faces, box).then((sentence) => (outcomes.set(key, sentence), redraw()));
    }
    return outcomes.get(key);
  }

  askForFaces(rules.dice, (faces) => sitting.send(command(faces)), {
    title: `Correct ${seat.name}'s ${label}`,
    given: seat.final_dice[name],
    more: (faces) => [
      h(
        "label.spread",
        "They go in",
        select(null, options, to, (box) => (to = box)),
      ),
      h("p.outcome", { "aria-live": "polite" }, outcome(faces)),
    ],
  });
}
