// Light or dark: the system's choice, unless the player has made one. It runs before the first paint.

{
  const system = matchMedia("(prefers-color-scheme: dark)");
  let chosen;
  const apply = () =>
    (document.documentElement.dataset.theme = chosen ?? (system.matches ? "dark" : "light"));
  const withStorage = (use) => {
    try {
      use(localStorage);
    } catch {
      // The browser may refuse storage. The choice then lasts for this visit.
    }
  };
  withStorage((stored) => (chosen = stored.theme));
  system.addEventListener("change", apply);
  addEventListener("switch-theme", () => {
    const wanted = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    chosen = (wanted === "dark") === system.matches ? undefined : wanted;
    withStorage((stored) => (chosen ? stored.setItem("theme", chosen) : stored.removeItem("theme")));
    apply();
  });
  apply();
}
