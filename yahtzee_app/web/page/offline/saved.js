// The saved game, in the format of tabletop/saved.py.

import { site } from "./files.js";
import { Refusal } from "./refusal.js";

const REQUIRED = Symbol("required");
const isText = (value) => typeof value === "string";
const isName = (value) => isText(value) && value.length > 0 && [...value].length <= 200;
const isFlag = (value) => typeof value === "boolean";
const isCount = (value) => Number.isSafeInteger(value) && value >= 0;
const isFace = (value) => isCount(value) && value >= 1 && value <= 6;
const isMoment = (value) => isText(value) && /(Z|[+-]\d\d:?\d\d)$/.test(value) && Date.parse(value) > 0;
const isObject = (value) => value?.constructor === Object;
const isOdds = (value) =>
  isObject(value) && Object.entries(value).every(([key, p]) => isCount(+key) && p >= 0 && p <= 1);
const listOf = (test) => (value) => Array.isArray(value) && value.every(test);

// Each field's test and default.
const GAME = {
  format: [(value) => isCount(value) && value > 0, REQUIRED],
  rules: [isText, REQUIRED],
  started: [isMoment, REQUIRED],
  real_dice: [isFlag, false],
  scores_only: [isFlag, false],
  coach: [isFlag, true],
  target: [isCount, null],
  seed: [isCount, null],
  seats: [(value) => listOf(isObject)(value) && value.length > 0 && value.length <= site.max_seats, REQUIRED],
  throws: [listOf(isObject), []],
  corrections: [(value) => listOf(isObject)(value) && value.length <= site.constants.most_corrections, []],
};
const SEAT = {
  name: [isName, REQUIRED],
  person: [isFlag, true],
  agent: [isText, null],
  hinted: [isFlag, false],
  covered: [isFlag, false],
  handed_by: [isName, null],
};
const THROW = {
  dice: [listOf(isFace), REQUIRED],
  held: [listOf(isCount), []],
  box: [isText, null],
  forfeit: [isFlag, false],
  tried: [isCount, null],
  to_win: [isFlag, false],
  by: [isName, null],
  probabilities: [isOdds, null],
};
const CORRECTION = {
  after: [isCount, REQUIRED],
  at: [isCount, REQUIRED],
  throws: [(value) => listOf(isObject)(value) && [1, 2].includes(value.length), REQUIRED],
};

/** These fields with the defaults of the rest. It refuses one that is unknown, missing or wrong. */
function checked(schema, fields, place = "") {
  const wrong = (key) => new Refusal(`This game is damaged at ${place}${key}. It was left as it is.`);
  const unknown = Object.keys(fields).find((key) => !Object.hasOwn(schema, key));
  if (unknown !== undefined) throw wrong(unknown);
  const entry = ([key, [test, usual]]) => {
    const value = key in fields ? fields[key] : usual;
    if (value === REQUIRED || (value !== usual && !test(value))) throw wrong(key);
    return [key, value];
  };
  return Object.fromEntries(Object.entries(schema).map(entry));
}

export const newThrow = (fields) => checked(THROW, fields);

export function newSaved(fields) {
  const saved = checked(GAME, fields);
  const each = (schema, list, place) =>
    list.map((one, number) => checked(schema, one, `${place}.${number}.`));
  const corrections = each(CORRECTION, saved.corrections, "corrections").map((one, number) => ({
    ...one,
    throws: each(THROW, one.throws, `corrections.${number}.throws`),
  }));
  const [seats, throws] = [each(SEAT, saved.seats, "seats"), each(THROW, saved.throws, "throws")];
  return { ...saved, format: site.constants.format, seats, throws, corrections };
}

/** The steps that these throws took, in order: each roll's dice, and the name of each box filled. */
export const rollsAndBoxes = (throws) => throws.flatMap(({ dice, box }) => (box ? [dice, box] : [dice]));

/** A game with some other throws in place of as many of its own, from this index on. */
export function withThrowsAt(game, at, some) {
  return { ...game, throws: [...game.throws.slice(0, at), ...some, ...game.throws.slice(at + some.length)] };
}

/** A game with its last correction taken back. */
export function uncorrected(game) {
  const { at, throws } = game.corrections.at(-1);
  return { ...withThrowsAt(game, at, throws), corrections: game.corrections.slice(0, -1) };
}

/** Whether a game is the same as another, played at least as far, and perhaps corrected since. */
export function includes(game, other) {
  const count = rollsAndBoxes(other.throws).length;
  const opening = ({ started, rules, seed, target, seats, throws }) => {
    const people = seats.map((seat) => seat.person && seat.name);
    return JSON.stringify([
      Date.parse(started),
      rules,
      seed,
      target,
      people,
      rollsAndBoxes(throws).slice(0, count),
    ]);
  };
  return (
    opening(game) === opening(other) || (game.corrections.length > 0 && includes(uncorrected(game), other))
  );
}

export function fromText(text) {
  let fields;
  try {
    fields = JSON.parse(text);
  } catch {
    throw new Refusal("This game is damaged, or is no saved game: it is not JSON. It was left as it is.");
  }
  if (!isObject(fields) || !("format" in fields))
    throw new Refusal('This is no saved game: it lacks "format".');
  if (fields.format > site.constants.format) {
    throw new Refusal(`This game is from a newer version (format ${fields.format}). It was left as it is.`);
  }
  return newSaved(fields);
}

/** JSON, with a line for each seat, throw and correction. */
export function asText({ seats, throws, corrections, ...fields }) {
  const json = JSON.stringify;
  const brief = (schema) => (item) =>
    `\n    ${json(Object.fromEntries(Object.entries(item).filter(([key, value]) => json(value) !== json(schema[key][1]))))}`;
  const lines = Object.entries(fields).map(([key, value]) => `"${key}": ${json(value)}`);
  lines.push(`"seats": [${seats.map(brief(SEAT))}\n  ]`, `"throws": [${throws.map(brief(THROW))}\n  ]`);
  lines.push(`"corrections": [${corrections.map(brief(CORRECTION))}\n  ]`);
  return `{\n  ${lines.join(",\n  ")}\n}\n`;
}
