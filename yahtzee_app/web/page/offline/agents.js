// An agent's move.

import { load, site } from "./files.js";
import { moveDraw } from "./luck.js";
import { Policy } from "./policy.js";
import { Refusal } from "./refusal.js";
import { solverFor } from "./solver.js";
import { agentName } from "./table.js";

/** Resolves with the `action` that an agent chooses for the seat to move, and its `probabilities` for each. */
export async function askForMove(name, table) {
  const { rules, position } = table;
  if (!rules.agents.some((one) => one.name === name))
    throw new Refusal(`This site does not have ${agentName(name)}.`);
  const solver = await solverFor(rules, name === "optimal");
  const legal = solver.legalActions(position);
  const chosen = (action, weightOf) => {
    const sum = legal.reduce((total, one) => total + weightOf(one), 0);
    const probabilities = Array.from({ length: rules.actions }, (_, one) =>
      legal.includes(one) ? Number((weightOf(one) / sum).toFixed(site.constants.decimals)) : 0,
    );
    return { action, probabilities };
  };
  if (name === "random") return chosen(legal[Math.floor(moveDraw(table) * legal.length)], () => 1);
  if (name === "optimal" || name === "greedy") {
    const action = solver.bestAction(name === "optimal" ? solver.perfect : solver.thisTurn, position);
    return chosen(action, (one) => Number(one === action));
  }
  const network = rules.networks[name];
  const [observation, weights] = await Promise.all([load(rules.observation), load(network.file)]);
  const logits = new Policy(rules, observation, weights, network).logits(table);
  const action = legal.reduce((best, one) => (logits[one] > logits[best] ? one : best));
  const to_win = network.policy === "versus" && table.seats.length > 1;
  return { ...chosen(action, (one) => Math.exp(logits[one] - logits[action])), to_win };
}
