// The server: requests, and a table's live views.

const SILENCE_MS = 25000; // the server speaks at least every 10 seconds
const REFUSED = 4000;

export const address = (path) => new URL(`api/v1/${path}`, location.href);

/** Resolves with the answer, or rejects with an error that a player can read. */
export async function request(path, body, method = body ? "POST" : "GET") {
  const sending = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  let response;
  try {
    response = await fetch(address(path), { method, signal: AbortSignal.timeout(15000), ...sending });
  } catch {
    throw new Error("The server cannot be reached. Your games are safe on it.");
  }
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  const error = new Error(answer?.detail ?? `The server cannot answer now (${response.status}).`);
  throw Object.assign(error, { status: response.status });
}

/** Follows a table, and connects again whenever the line drops. Returns a function that stops it. */
export function follow(id, { onView, onLost, onRefused }) {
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
