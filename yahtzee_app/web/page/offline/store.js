// The games in the browser's storage, a record each. A write is on the disk before anyone is told of it.

import { Refusal } from "./refusal.js";

const VERSION = 1;
const GAMES = "games";
// Several sites may share an origin. The name has the site's folder, and not its version's.
export const NAME = `yahtzee ${new URL("../..", import.meta.url).pathname}`;
const TROUBLES = {
  QuotaExceededError: "This browser's storage is full, so that was not done. Make room, and try again.",
  VersionError: "Your games were stored by a newer version of this page. Close its tabs, and open it again.",
};
let opening = null;

function database() {
  return (opening ??= new Promise((resolve, reject) => {
    const request = indexedDB.open(NAME, VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore(GAMES, { keyPath: "id" });
    request.onerror = () => reject(request.error);
    request.onsuccess = () => {
      request.result.onversionchange = () => request.result.close();
      request.result.onclose = () => (opening = null);
      resolve(request.result);
    };
  }));
}

/** Runs `work` in one transaction, and resolves with the result of the request that it returns. */
async function inTransaction(mode, work) {
  try {
    const transaction = (await database()).transaction(GAMES, mode, { durability: "strict" });
    const request = work(transaction.objectStore(GAMES));
    return await new Promise((resolve, reject) => {
      transaction.oncomplete = () => resolve(request.result);
      transaction.onabort = () => reject(transaction.error);
    });
  } catch (error) {
    opening = null;
    const refused = "This browser refuses to store games. Allow this site's data, and try again.";
    throw new Refusal(TROUBLES[error?.name] ?? refused, 507);
  }
}

export const record = (id) => inTransaction("readonly", (games) => games.get(id));

export const records = () => inTransaction("readonly", (games) => games.getAll());

export const remove = (id) => inTransaction("readwrite", (games) => games.delete(id));

/** Stores a record in place of the given revision. Resolves with false if another tab has got there first. */
export async function replace(revision, next) {
  const found = await inTransaction("readwrite", (games) => {
    const request = games.get(next.id);
    request.onsuccess = () => request.result?.revision === revision && games.put(next);
    return request;
  });
  return found?.revision === revision;
}
