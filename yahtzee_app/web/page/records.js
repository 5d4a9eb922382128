// Each player's best score, average and wins, from the results that the start page lists.
// A game in which an agent stood in for a player is not theirs, and so is left out.

/** A record for each name that this device has played under, and each set of rules. The latest come first. */
export function records(tables) {
  const found = new Map();
  for (const { seats, rules } of tables.filter((table) => table.over)) {
    const highest = Math.max(...seats.map((seat) => seat.score));
    for (const { name, score } of seats.filter((seat) => seat.mine && !seat.covered)) {
      const key = `${rules} ${name.toLowerCase()}`;
      if (!found.has(key))
        found.set(key, { name, rules, games: 0, best: 0, average: 0, matches: 0, wins: 0 });
      const record = found.get(key);
      record.games += 1;
      record.best = Math.max(record.best, score);
      record.average += (score - record.average) / record.games;
      if (seats.length > 1) record.matches += 1;
      if (seats.length > 1 && score === highest) record.wins += 1;
    }
  }
  return [...found.values()];
}
