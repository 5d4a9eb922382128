// The score card. Each row has a cell a seat: a wide screen shows them all, and a phone one.

import { bar, button, shortName } from "./controls.js";
import { openCorrection } from "./correction.js";
import { die } from "./dice.js";
import { h } from "./dom.js";
import { DESKTOP } from "./ui.js";

export function card(sitting) {
  const { view, cardShown } = sitting;
  const { rules, seats } = view;
  const shown = seats[cardShown];
  const cell = (number, flags, ...content) =>
    h(
      "span.cell",
      {
        class: { shown: number === cardShown, moving: isMoving(view, number), ...flags },
        "data-seat": number,
      },
      content,
    );
  const sum = (side, label, value, spoken = value(shown), whose = null) =>
    h(
      `.row.sum.${side}`,
      { role: "group", "aria-label": `${label}: ${spoken}` },
      h("span.label", whose, h("span", label)),
      seats.map((seat, number) => cell(number, {}, value(seat))),
    );
  const progress = (seat) =>
    seat.upper_bonus
      ? `+${seat.upper_bonus}`
      : h(
          "span.progress",
          `${seat.upper_total}/${rules.upper_threshold}`,
          bar(seat.upper_total / rules.upper_threshold),
        );
  // On a phone, a long lower section begins under the upper one, so that the two columns are level.
  const lower = rules.boxes.filter((box) => !box.face);
  const leftRows = rules.boxes.length - lower.length + (rules.upper_bonus > 0) + 1;
  const beside = lower.slice(0, Math.max(Math.floor((lower.length - leftRows) / 2), 0));
  const rows = (upper) =>
    rules.boxes
      .filter((box) => box.face > 0 === upper)
      .map((box) => row(sitting, box, cell, beside.includes(box)));
  const fiveAlike = rules.boxes.find((box) => box.name === "yahtzee");
  const names = seats.map((seat, number) => cell(number, {}, nameOf(view, seat)));
  return h(
    "section.card",
    {
      "aria-label": `Card of ${shown.name}`,
      class: { single: !lower.length },
      style: `--seats: ${seats.length}`,
    },
    h(".row.names", { "aria-hidden": true }, h("span.label"), names),
    rows(true),
    rules.upper_bonus > 0 &&
      sum(
        "upper",
        `Bonus ${rules.upper_bonus}`,
        progress,
        `${shown.upper_total} of ${rules.upper_threshold}`,
      ),
    rows(false),
    rules.yahtzee_bonus > 0 && sum("lower", `${fiveAlike.label} bonus`, (seat) => seat.yahtzee_bonus),
    sum(
      "upper.total",
      "Total",
      (seat) => seat.total,
      shown.total,
      seats.length > 1 && h("span.whose", nameOf(view, shown)),
    ),
  );
}

export function seatButtons(sitting) {
  const { view } = sitting;
  const one = (seat, number) => {
    const offline = view.kind === "online" && seat.person && !seat.present;
    const notes = [
      isMoving(view, number) && "to move",
      isMe(view, seat) && "you",
      offline && "offline",
      seat.person && seat.agent && `played by ${seat.player}`,
    ];
    const props = {
      class: { moving: isMoving(view, number), disconnected: offline, winner: view.winners.includes(number) },
      "aria-pressed": number === sitting.cardShown,
      "aria-label": [`${seat.name} ${seat.total} points`, ...notes.filter(Boolean), "show card"].join(", "),
    };
    const name = [isMe(view, seat) && h("span.you", "You"), nameOf(view, seat)];
    return button(".seat", () => sitting.lookAt(number), props, name, " ", h("b", seat.total));
  };
  const count = view.seats.length;
  const style = `--across: ${count > 4 ? Math.ceil(count / 2) : count}`;
  return (
    count > 1 &&
    h(
      ".seats",
      { role: "group", "aria-label": "Players", class: { many: count > 3 }, style },
      view.seats.map(one),
    )
  );
}

const isMoving = (view, number) => number === view.to_move && !view.over;

const nameOf = (view, seat) =>
  shortName(
    seat.name,
    view.seats.map((one) => one.name),
  );

/** Whether this is the device's only seat. */
const isMe = (view, seat) => seat.mine && view.seats.filter((one) => one.mine).length === 1;

function row(sitting, { name, label, face }, cell, beside) {
  const { view, cardShown } = sitting;
  const offer = sitting.tumbling ? undefined : view.choices[name];
  const picked = sitting.picked === name;
  const lastSeat = (view.to_move + view.seats.length - 1) % view.seats.length;
  const cells = view.seats.map((seat, number) => {
    if (name in seat.entries) {
      return cell(
        number,
        { filled: true, latest: number === lastSeat && name === view.last_box },
        seat.entries[name],
      );
    }
    const offered = number === view.to_move && offer !== undefined;
    return cell(number, { offer: offered, zero: offer === 0 }, offered && h("span.points", offer));
  });
  const entry = view.seats[cardShown].entries[name];
  const mayScore = cardShown === view.to_move && offer !== undefined;
  const state = entry !== undefined ? `filled with ${entry}` : mayScore ? `would score ${offer}` : "open";
  const isCorrectable = (number) =>
    view.can_undo && view.seats[number].person && name in view.seats[number].entries;
  const actionFor = (number) => {
    if (isCorrectable(number))
      return !sitting.busy && (() => openCorrection(sitting, number, { name, label }));
    const mayPick = number === view.to_move && sitting.mayPick && offer !== undefined;
    return mayPick && (() => sitting.pick(picked ? null : name));
  };
  // A tap on a cell is for that cell's player. The label and the keyboard go by the card on show.
  const onclick = ({ target }) => {
    const action = actionFor(Number(target.closest(".cell")?.dataset.seat ?? cardShown));
    if (action) action();
  };
  const inSight = DESKTOP.matches ? [...view.seats.keys()] : [cardShown];
  const props = {
    class: { upper: face > 0, lower: !face, beside, done: entry !== undefined, picked },
    "aria-label": `${label}, ${state}${isCorrectable(cardShown) ? ", correct it" : ""}`,
    "aria-pressed": picked,
    "aria-disabled": !inSight.some(actionFor),
    tabindex: actionFor(cardShown) ? 0 : -1,
    "data-offer": mayScore && sitting.mayPick && "",
    onclick,
  };
  return button(".row", null, props, h("span.label", face > 0 && die(face), label), cells);
}

/** To the next box that the dice may fill, or with -1 the one before. */
export function focusBox(step) {
  const rows = [...document.querySelectorAll(".card button[data-offer]")];
  const here = rows.indexOf(document.activeElement);
  rows.at((here < 0 ? Math.min(step, 0) : here + step) % rows.length)?.focus();
}
