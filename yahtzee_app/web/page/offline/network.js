// One forward pass of a trained network, as in network/numpy_network.py.

const silu = (x) => x / (1 + Math.exp(-x));

/**
 * The outputs of the network whose arrays begin with `part`.
 * `embeddingRow` is null for the plain tanh layers of Stable-Baselines3's `MlpPolicy`.
 */
export function forward(weights, part, features, embeddingRow) {
  const plain = embeddingRow === null;
  const table = weights[`${part}.table`];
  let x = plain
    ? features
    : [...features.map((one) => 2 * one - 1), ...(table ? rowOf(table, embeddingRow) : [])];
  for (let layer = 0; ; layer++) {
    const outputs = linear(x, weights[`${part}.${layer}.weight`], weights[`${part}.${layer}.bias`]);
    const width = weights[`${part}.${layer + 1}.weight`]?.shape[0];
    if (!width) return outputs;
    const gated = outputs.length === 2 * width; // it has two outputs for each that it passes on
    x = outputs
      .slice(0, width)
      .map((one, place) => (plain ? Math.tanh(one) : silu(one) * (gated ? outputs[width + place] : 1)));
  }
}

export const rowOf = (matrix, row) => matrix.subarray(row * matrix.shape[1], (row + 1) * matrix.shape[1]);

function linear(inputs, weight, bias) {
  const outputs = Float64Array.from(bias);
  inputs.forEach((input, row) => {
    const weights = rowOf(weight, row);
    for (let column = 0; column < outputs.length; column++) outputs[column] += input * weights[column];
  });
  return outputs;
}
