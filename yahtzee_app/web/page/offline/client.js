// A worker as the page's back end, so that its work never holds up drawing. api.js describes each function.

import { h, saveAs } from "../dom.js";
import { start } from "../main.js";
import { tell } from "../ui.js";
import { install, installation } from "./install.js";

const worker = new Worker(new URL("worker.js", import.meta.url), { type: "module" });
const awaited = new Map(); // how to settle each request that has no answer yet, by its number
let asked = 0;
let follower = null;
let broken = null;

worker.onmessage = ({ data: { number, answer, error, view } }) => {
  if (view) return view.id === follower?.id && follower.tell(view);
  const { resolve, reject } = awaited.get(number);
  awaited.delete(number);
  if (error) reject(Object.assign(new Error(error.message), error));
  else resolve(answer);
};

worker.onerror = () => {
  broken = Object.assign(
    new Error("The game could not start: a file of the site is missing, or this browser is too old."),
    {
      status: 500,
    },
  );
  awaited.forEach(({ reject }) => reject(broken));
};

function request(path, body, { method = body ? "POST" : "GET" } = {}) {
  if (broken) return Promise.reject(broken);
  // Without this, a browser that is short of room may clear the games.
  if (method === "POST" && !path.includes("/")) navigator.storage?.persist?.();
  return new Promise((resolve, reject) => {
    awaited.set(++asked, { resolve, reject });
    worker.postMessage({ number: asked, method, path, body });
  });
}

function follow(id, { onView, onRefused }) {
  let first = true;
  const tellView = (view) => {
    if (view.refusal) return onRefused(view.refusal);
    onView(view, first);
    first = false;
  };
  follower = { id, tell: tellView };
  worker.postMessage({ follow: id });
  return () => {
    follower = null;
    worker.postMessage({ follow: null });
  };
}

async function download(path) {
  try {
    const { name, text } = await request(`${path}/game.json`);
    saveAs(URL.createObjectURL(new Blob([text], { type: "application/json" })), name);
  } catch (error) {
    tell(error.message);
  }
}

const homeNote = () => [
  installation(),
  h(
    "p",
    "To play online with friends, one of you runs ",
    h("code", "yahtzee serve"),
    " from yahtzee-env, and shares its link.",
  ),
];

start({ request, follow, download, homeNote }).then(install);
