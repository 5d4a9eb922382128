// Getting the site onto the device, and telling the player how far that has got.

import { button } from "../controls.js";
import { h } from "../dom.js";
import { redraw, tell } from "../ui.js";

const workers = navigator.serviceWorker; // only over HTTPS, or on localhost
let registration = null;
let failed = false;
let cause = ""; // of that failure, if the service worker has told it

export async function install() {
  if (!workers) return;
  workers.addEventListener("controllerchange", redraw);
  workers.onmessage = ({ data }) => {
    if (data === "others") return tell("Close this game's other tabs first. One of them may be in a game.");
    cause = data.cause;
    redraw();
  };
  failed = false;
  cause = "";
  try {
    registration = await workers.register("service-worker.js");
    registration.onupdatefound = watchInstalling;
    watchInstalling();
    await registration.update();
  } catch (error) {
    failed = !registration?.active && !registration?.installing;
    cause ||= error.message;
  }
  redraw();
}

addEventListener("online", () => failed && install());

function watchInstalling() {
  registration.installing?.addEventListener("statechange", ({ target }) => {
    failed = target.state === "redundant" && !registration.active;
    redraw();
  });
}

/** The start page's line on playing with no signal. */
export function installation() {
  const line = (...content) => h("p", { role: "status" }, content);
  if (!workers) return line("To play with no signal, open this page over HTTPS, outside a private window.");
  if (registration?.waiting && registration.active)
    return button(".primary", update, {}, "Start the new version");
  if (registration?.active || workers.controller)
    return line(
      h("b.gain", "✓ Ready to play with no signal."),
      " Your browser's menu can add it to the home screen.",
      " On an iPhone, open it from there once while you are online, since it shares nothing with Safari.",
    );
  if (!failed) return line("Downloading, to play with no signal…");
  return [
    line("The download for playing with no signal failed. ", cause),
    button("", install, {}, "Try again"),
  ];
}

function update() {
  workers.addEventListener("controllerchange", () => location.reload());
  registration.waiting?.postMessage("update");
}
