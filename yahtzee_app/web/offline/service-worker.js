// Keeps one whole version of the site, and serves it with or without a network.
// bundle.py puts `SITE` above this: the version, the text of its index.html, and its other files.
/* global SITE */

const { scope } = self.registration;
const FAMILY = `yahtzee ${scope} `; // several sites may share an origin, and so its caches
const CACHE = FAMILY + SITE.version;

// If any file fails, nothing is kept, and the version before goes on.
addEventListener("install", (event) => event.waitUntil(keepFiles()));

// The browser activates a new version only once no page is using the one before.
addEventListener("activate", (event) => event.waitUntil(takeOver()));

addEventListener("fetch", (event) => {
  const address = event.request.url.split(/[?#]/)[0];
  if (address === scope || address === `${scope}index.html`) {
    event.respondWith(new Response(SITE.index, { headers: { "Content-Type": "text/html; charset=utf-8" } }));
  } else if (address.startsWith(`${scope}${SITE.version}/`)) {
    event.respondWith(
      caches.match(address, { cacheName: CACHE }).then((kept) => kept ?? fetch(event.request)),
    );
  }
});

// The start page asks for the new version now. Another open page may be in a game, and then it must wait.
addEventListener("message", (event) => event.waitUntil(updateFor(event.source)));

async function keepFiles() {
  try {
    const cache = await caches.open(CACHE);
    await Promise.all(SITE.files.map(async (path) => cache.put(path, await download(path))));
  } catch (error) {
    const cause = error.name === "QuotaExceededError" ? "This browser's storage is full." : error.message;
    for (const page of await openPages()) page.postMessage({ cause });
    await caches.delete(CACHE);
    throw error;
  }
}

async function download(path) {
  const response = await fetch(path).catch(() => null);
  if (response?.ok) return response;
  throw new Error(
    response ? `The site lacks its file ${path} (${response.status}).` : "The signal was lost.",
  );
}

async function openPages() {
  const pages = await clients.matchAll({ type: "window", includeUncontrolled: true });
  return pages.filter((page) => page.url.startsWith(scope));
}

async function takeOver() {
  const outdated = (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
  await Promise.all(outdated.map((name) => caches.delete(name)));
  await clients.claim();
}

async function updateFor(page) {
  if ((await openPages()).some((other) => other.id !== page.id)) page.postMessage("others");
  else await self.skipWaiting();
}
