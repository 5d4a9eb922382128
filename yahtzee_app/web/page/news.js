// Telling the player what has just happened: in words, to a screen reader, and with a cheer or a chime.

import { h, patch } from "./dom.js";
import { recall } from "./memory.js";
import { speak, tell } from "./ui.js";

const CHEER_MS = 2400;
const CONFETTI = 28;
const NOTE_SECONDS = 0.13;
const TUNES = { turn: [659, 880], cheer: [523, 659, 784, 1047] }; // in hertz
let audio, cheering;

/** Reports how the latest view differs from the one before. */
export function announce(sitting, old) {
  const view = sitting.latest;
  const company = view.kind === "online" ? view.seats.flatMap((seat) => comingAndGoing(seat, old)) : [];
  if (view.rematch_news !== old.rematch_news) company.push(view.rematch_news);
  if (company.length) tell(company.join(" "));
  if (view.step === old.step || view.waiting) return;
  const cheers = boxesFilled(view) > boxesFilled(old) ? [...view.moments, ...victory(view)] : [];
  const turnBegins = sitting.myTurn && (view.to_move !== old.to_move || old.waiting);
  if (cheers.length) cheer(cheers);
  else if (turnBegins) chime("turn");
  if (sitting.watch?.playing && !view.over) return;
  const { name } = view.seats[view.to_move];
  if (view.rolled)
    speak(`${name} has ${view.dice.join(", ")}. Rolls left: ${view.rolls_left}. ${view.joker ?? ""}`);
  else speak(`${view.news ?? ""} ${view.result ?? `${name} to roll.`}`);
}

/** Plays a few notes, if the player has turned the sound on. */
export function chime(tune) {
  if (!recall("sound")) return;
  audio ??= new AudioContext();
  TUNES[tune].forEach((frequency, count) => {
    const start = audio.currentTime + count * NOTE_SECONDS;
    const note = new OscillatorNode(audio, { frequency });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.2, start).exponentialRampToValueAtTime(0.001, start + 3 * NOTE_SECONDS);
    note.connect(volume).connect(audio.destination);
    note.start(start);
    note.stop(start + 3 * NOTE_SECONDS);
  });
}

// A browser lets sound begin only at a tap.
addEventListener("click", () => recall("sound") && (audio ??= new AudioContext()).resume());

/** Who gave a person's seat to an agent, in a sentence. */
export function handedOver(seat) {
  const whose = seat.mine ? "your seat" : `${seat.name}'s seat`;
  return `${seat.handed_by ?? "The host"} handed ${whose} to the agent ${seat.agent}.`;
}

function comingAndGoing(seat, old) {
  const was = old.seats.find((one) => one.name === seat.name);
  if (!was || !seat.person) return [];
  if (seat.agent && !was.agent) return [handedOver(seat)];
  if (seat.mine || seat.present === was.present) return [];
  return [seat.present ? `${seat.name} is here.` : `${seat.name} is offline.`];
}

const boxesFilled = (view) => view.seats.reduce((sum, seat) => sum + Object.keys(seat.entries).length, 0);

function victory({ over, seats, winners, target }) {
  if (!over) return [];
  if (seats.length === 1) return target !== null && seats[0].total >= target ? [`${target} reached!`] : [];
  const names = winners.map((number) => seats[number].name);
  return [names.length > 1 ? `${names.join(" and ")} tie!` : `${names[0]} wins!`];
}

function cheer(lines) {
  const stage = document.getElementById("cheer");
  const piece = (_, count) => h("i", { style: `--count: ${count}; --across: ${Math.random()}` });
  const banner = h("div", ...lines.map((line) => h("p", line)));
  patch(stage, []);
  patch(stage, [banner, ...Array.from({ length: CONFETTI }, piece)]);
  clearTimeout(cheering);
  cheering = setTimeout(() => patch(stage, []), CHEER_MS);
  chime("cheer");
}
