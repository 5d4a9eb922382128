// Plays one game against an agent by pressing the page's own buttons, and reports how it went.

const PATIENCE_MS = 120_000;

async function found(selector, text = "") {
  for (const began = Date.now(); Date.now() - began < PATIENCE_MS;) {
    const node = [...document.querySelectorAll(selector)].find((one) => one.textContent.includes(text));
    if (node) return node;
    await new Promise((resolve) => setTimeout(resolve, 50));
  }
  throw new Error(`No ${selector} with "${text}" came. The page says: ${document.body.innerText}`);
}

const press = async (text, selector = "button") =>
  (await found(`${selector}:not([aria-disabled=true])`, text)).click();

async function play() {
  await press("Alone");
  await press("Add an agent");
  const opponent = await found("select[aria-label='Seat 2']");
  opponent.value = "ppo";
  opponent.dispatchEvent(new Event("change", { bubbles: true }));
  await press("Start");
  for (let turn = 1; turn <= 13; turn++) {
    await found("h1", `Turn ${turn} of`);
    await press("Roll");
    if (turn === 1) {
      await press("", "[aria-label=Coach]");
      await press("Show hints");
    }
    await found(".explained", "Expected total");
    await press("", "[data-offer]");
    await press("Score ");
  }
  await press("Review");
  await found(".terms");
  const { scrollHeight, scrollWidth } = document.documentElement;
  if (scrollHeight > innerHeight || scrollWidth > innerWidth) throw new Error("The table does not fit.");
  if (location.pathname.includes("offline")) await navigator.serviceWorker.ready;
  return (await found(".headline")).textContent;
}

const report = (outcome) => fetch("/outcome", { method: "POST", body: outcome });
addEventListener("error", (event) => report(`Failed: ${event.message}`));
addEventListener("unhandledrejection", (event) => report(`Failed: ${event.reason}`));
play().then(report);
