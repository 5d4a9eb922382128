// What this device remembers of its players' choices. If the browser refuses storage, it lasts for this visit.

const MOST_NAMES = 16;
const thisVisit = new Map();

function read(key) {
  try {
    return thisVisit.get(key) ?? localStorage.getItem(key);
  } catch {
    return null;
  }
}

function write(key, text) {
  try {
    localStorage.setItem(key, text);
  } catch {
    thisVisit.set(key, text);
  }
}

export const recall = (key) => JSON.parse(read(`yahtzee ${key}`));

export const remember = (key, value) => write(`yahtzee ${key}`, JSON.stringify(value));

/** The names that have been used here, the latest first. */
export const knownNames = () => read("names")?.split("\n").filter(Boolean) ?? [];

export function rememberNames(names) {
  const all = new Set([...names.map((name) => name.trim()).filter(Boolean), ...knownNames()]);
  write("names", [...all].slice(0, MOST_NAMES).join("\n"));
}
