// The back end, which keeps the games and does all the scoring: the server, or on the offline page, a worker.

/**
 * `start` in main.js fills this in.
 *
 * - `request(path, body, { method, patience })` resolves with the answer. It rejects with an error that a
 *   player can read, which has a `status` if the back end refused, and none if no answer came.
 * - `follow(id, { onView, onLost, onRefused })` follows a table, and returns a function that stops it.
 * - `download(path)` hands the browser a table's saved game.
 * - `homeNote()` is a view for the start page, about playing offline.
 * - `address(path)` is a route's URL. Only the server has it, and so only the server has online tables.
 */
export const backEnd = {};

/** How long to wait for an answer that may need a table of chances to be computed first, in milliseconds. */
export const FOR_JUDGING = { patience: 600_000 };

export const request = (...parts) => backEnd.request(...parts);
