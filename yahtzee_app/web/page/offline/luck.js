// Where dice come from: the browser's cryptographic randomness, or a seed, as in encoding/seeding.py.

const EVALUATION = 1; // the purpose whose dice `yahtzee watch` plays
const DRAWS_A_SEAT = 256;
const FIRST_MOVE_DRAW = 2 ** 32;

export const randomNumber = () => crypto.getRandomValues(new BigUint64Array(1))[0];

/** A face for every die. Rolling fewer takes the first of them. */
export function nextFaces(table) {
  const { dice, rolls } = table.rules;
  const number = draw(table, rolls - table.rollsLeft);
  return Array.from(
    { length: dice },
    (_, place) => Number((number / 6n ** BigInt(dice - 1 - place)) % 6n) + 1,
  );
}

/** The uniform number that an agent samples its next move with. */
export const moveDraw = (table) => Number(draw(table, FIRST_MOVE_DRAW + table.rollsLeft) >> 11n) / 2 ** 53;

/** A number of 64 bits for one moment of the present turn. */
function draw({ saved: { seed }, seat, card, rules }, moment) {
  if (seed === null) return randomNumber();
  const gameKey = branch(branch(seedKey(seed), 0), 0);
  return branch(gameKey, seat * DRAWS_A_SEAT + card.turn * rules.rolls + moment);
}

/** Output `index` of SplitMix64 (Steele, Lea and Flood, 2014), started at the key. */
function branch(key, index) {
  let x = BigInt.asUintN(64, key + BigInt(index + 1) * 0x9e3779b97f4a7c15n);
  x = BigInt.asUintN(64, (x ^ (x >> 30n)) * 0xbf58476d1ce4e5b9n);
  x = BigInt.asUintN(64, (x ^ (x >> 27n)) * 0x94d049bb133111ebn);
  return x ^ (x >> 31n);
}

/** The first 64 bits of NumPy's `SeedSequence` for a seed, with the purpose as its spawn key. */
function seedKey(seed) {
  const folded = (x) => (x ^ (x >>> 16)) >>> 0;
  const hasher = (state, multiplier) => (word) => {
    const masked = word ^ state;
    state = Math.imul(state, multiplier);
    return folded(Math.imul(masked, state));
  };
  const hash = hasher(0x43b0d7e5, 0x931e8875);
  const mixIn = (word, other) => folded(Math.imul(0xca01f9dd, word) - Math.imul(0x4973f715, hash(other)));
  let pool = [seed % 2 ** 32, Math.floor(seed / 2 ** 32), 0, 0].map(hash);
  for (const source of [0, 1, 2, 3])
    pool = pool.map((word, place) => (place === source ? word : mixIn(word, pool[source])));
  const [low, high] = pool.map((word) => mixIn(word, EVALUATION)).map(hasher(0x8b51f9dd, 0x58f38ded));
  return (BigInt(high) << 32n) | BigInt(low);
}
