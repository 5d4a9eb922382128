// Keeps one whole version of the site, and serves it with or without a network.
// bundle.py puts `SITE` above this: the version, the text of its index.html, and its other files.
/* global SITE */

const { scope } = self.registration;
const FAMILY = `yahtzee ${scope} `; // several sites may share an origin, and so its caches
const CACHE = FAMILY + SITE.version;

// If any file fails, nothing is kept, and the version before goes on.
addEventListener("install", (event) => {
  event.waitUntil(caches.open(CACHE).then((cache) => cache.addAll(SITE.files)));
});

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

async function takeOver() {
  const outdated = (await caches.keys()).filter((name) => name.startsWith(FAMILY) && name !== CACHE);
  await Promise.all(outdated.map((name) => caches.delete(name)));
  await clients.claim();
}

async function updateFor(page) {
  const open = await clients.matchAll({ type: "window", includeUncontrolled: true });
  if (open.some((other) => other.id !== page.id && other.url.startsWith(scope))) page.postMessage("others");
  else await self.skipWaiting();
}
