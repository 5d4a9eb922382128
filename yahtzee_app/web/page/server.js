// The server as the page's back end: requests, and a table's live views. api.js describes each function.

import { h, saveAs } from "./dom.js";
import { start } from "./main.js";

const SILENCE_MS = 25000; // the server speaks at least every 10 seconds
const REFUSED = 4000;

const address = (path) => new URL(`api/v1/${path}`, location.href);

async function request(path, body, { method = body ? "POST" : "GET", patience = 15000 } = {}) {
  const sending = body && {
    body: body instanceof Blob ? body : JSON.stringify(body),
    headers: { "Content-Type": "application/json" },
  };
  const giveUp = new AbortController();
  const timer = setTimeout(() => giveUp.abort(), patience);
  let response, text;
  try {
    response = await fetch(address(path), { method, signal: giveUp.signal, ...sending });
    text = await response.text();
  } catch {
    throw new Error("The server cannot be reached. Your games are safe on it.");
  } finally {
    clearTimeout(timer);
  }
  const answer = response.headers.get("Content-Type")?.includes("json") && JSON.parse(text);
  if (response.ok && answer) return answer;
  if (answer?.detail) throw Object.assign(new Error(answer.detail), { status: response.status });
  throw new Error(`The server cannot answer now (${response.status}).`); // a proxy has spoken for it
}

/** Follows a table, and connects again whenever the line drops. Returns a function that stops it. */
function follow(id, { onView, onLost, onRefused }) {
  let socket, timer;
  let failures = 0;

  function hangUp() {
    clearTimeout(timer);
    if (!socket) return;
    socket.onmessage = socket.onclose = null;
    socket.close();
    socket = null;
  }

  function lost() {
    hangUp();
    onLost();
    timer = setTimeout(connect, Math.min(250 * 2 ** failures++, 3000));
  }

  function connect() {
    hangUp();
    let first = true;
    socket = new WebSocket(address(`tables/${encodeURIComponent(id)}/live`).href.replace("http", "ws"));
    timer = setTimeout(lost, SILENCE_MS);
    socket.onmessage = ({ data }) => {
      clearTimeout(timer);
      timer = setTimeout(lost, SILENCE_MS);
      failures = 0;
      onView(JSON.parse(data), first);
      first = false;
    };
    socket.onclose = ({ code, reason }) => {
      if (code < REFUSED) return lost();
      stop();
      onRefused(reason);
    };
  }

  // A phone that wakes may hold a line that died while it slept.
  const listening = new AbortController();
  const { signal } = listening;
  addEventListener("online", connect, { signal });
  addEventListener("offline", lost, { signal });
  document.addEventListener("visibilitychange", () => document.hidden || connect(), { signal });

  function stop() {
    listening.abort();
    hangUp();
  }

  connect();
  return stop;
}

start({
  address,
  request,
  follow,
  download: (path) => saveAs(address(`${path}/game.json`), ""),
  homeNote: () =>
    h("p", h("a", { href: "offline/" }, "Play with no signal"), ": a page that installs on a phone."),
});
