// The data that Python exported. Each file is fetched when it is first needed, and then kept.

import { Refusal } from "./refusal.js";

const ARRAYS = { U16: Uint16Array, U32: Uint32Array, F32: Float32Array, F64: Float64Array };
const kept = new Map();

/** The rules on offer, the words and the constants, once `loadSite` has resolved. */
export const site = {};

export const loadSite = async () => Object.assign(site, await load("site.json"));

/** Resolves with a JSON file's value, or with a safetensors file's arrays by name, each with a `shape`. */
export function load(path) {
  if (!kept.has(path)) kept.set(path, fetched(path));
  return kept.get(path);
}

async function fetched(path) {
  let response;
  try {
    response = await fetch(new URL(`../${path}`, import.meta.url));
    if (response.ok)
      return path.endsWith(".json") ? await response.json() : tensors(await response.arrayBuffer());
  } catch {
    response = null;
  }
  kept.delete(path);
  if (response)
    throw new Refusal(
      `The site lacks its file ${path} (${response.status}). Reload, or tell its owner.`,
      503,
    );
  throw new Refusal("A part of the game is not on this device yet. Find a signal, and reload.", 503);
}

/** The format is a header's length in eight bytes, that header in JSON, and then the arrays. */
function tensors(buffer) {
  const headerLength = new DataView(buffer).getUint32(0, true);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, headerLength)));
  const array = ({ dtype, shape, data_offsets: [start, end] }) => {
    const Kind = ARRAYS[dtype];
    return Object.assign(new Kind(buffer, 8 + headerLength + start, (end - start) / Kind.BYTES_PER_ELEMENT), {
      shape,
    });
  };
  return Object.fromEntries(Object.entries(header).map(([name, entry]) => [name, array(entry)]));
}
