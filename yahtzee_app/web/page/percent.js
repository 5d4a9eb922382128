// A chance as a percentage, as phrases.py writes it. Both the page and the offline back end use it.

const HALF_UP = 1e-9;

export const fixed = (number, digits) => (number + HALF_UP).toFixed(digits);

/** Only a certainty shows as 0% or 100%. */
export function percent(chance) {
  const doubt = Math.min(chance, 1 - chance);
  if (doubt > 1e-9 && doubt < 0.005) return chance < 0.5 ? "<1%" : ">99%";
  return `${fixed(100 * chance, 0)}%`;
}
