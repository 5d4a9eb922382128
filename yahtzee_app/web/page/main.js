// `#` is the start page, and `#/ID` a table.

import { backEnd, request } from "./api.js";
import { button } from "./controls.js";
import { h } from "./dom.js";
import { homeView } from "./home.js";
import { pressKey } from "./keys.js";
import { notice } from "./notice.js";
import { Sitting } from "./sitting.js";
import { tableView } from "./table.js";
import { show } from "./ui.js";

const RETRY_MS = 3000;
let sitting, retry;
let visits = 0;

/** Runs the page on a back end. api.js says what one has. */
export function start(chosen) {
  Object.assign(backEnd, chosen);
  addEventListener("hashchange", route);
  addEventListener("keydown", (event) => sitting?.view && pressKey(sitting, event));
  for (const sign of ["pointerdown", "keydown"]) addEventListener(sign, () => sitting?.showLife());
  return route();
}

function problem(message) {
  const again = button(".primary", route, {}, "Try again");
  show(() => h("main.notice", h("h1", message), again, h("a", { href: "#" }, "Start page")));
}

async function route() {
  const visit = ++visits;
  clearTimeout(retry);
  sitting?.leave();
  sitting = null;
  document.title = "Yahtzee";
  let home;
  try {
    home = await request("home"); // also gives this browser its token
  } catch (error) {
    if (visit !== visits) return;
    retry = setTimeout(route, RETRY_MS);
    return problem(error.message);
  }
  if (visit !== visits) return;
  const id = location.hash.match(/^#\/(\w+)/)?.[1].toLowerCase();
  if (!id) return show(() => homeView(home));
  const here = (sitting = new Sitting(id, home, problem));
  show(
    () => tableView(here),
    () => notice(here),
  );
}
