// `#` is the start page, and `#/ID` a table.

import { request } from "./api.js";
import { h } from "./dom.js";
import { homeView } from "./home.js";
import { Sitting } from "./sitting.js";
import { pressKey, tableView } from "./table.js";
import { button, show } from "./ui.js";

const RETRY_MS = 3000;
let sitting, retry;
let visits = 0;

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
  show(() => tableView(here));
}

addEventListener("hashchange", route);
addEventListener("keydown", (event) => sitting?.view && pressKey(sitting, event));
route();
