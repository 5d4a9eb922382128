// Light or dark: the system's choice, unless the player has made one. It runs before the first paint.

/** What this browser remembers. It may refuse storage, and then remembers nothing. */
var stored = {};
try {
  stored = localStorage;
} catch {}

{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const dark = (stored.theme ?? (system.matches ? "dark" : "light")) === "dark";
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  };
  system.addEventListener("change", apply);
  addEventListener("switch-theme", () => {
    const wanted = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    if ((wanted === "dark") === system.matches) delete stored.theme;
    else stored.theme = wanted;
    apply();
  });
  apply();
}
