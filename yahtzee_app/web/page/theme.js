// Light or dark: the system's choice, unless the player has made one. It runs before the first paint.
{
  const system = matchMedia("(prefers-color-scheme: dark)");
  const apply = () => {
    const dark = (localStorage.theme ?? (system.matches ? "dark" : "light")) === "dark";
    document.documentElement.dataset.theme = dark ? "dark" : "light";
  };
  system.addEventListener("change", apply);
  addEventListener("switch-theme", () => {
    const wanted = document.documentElement.dataset.theme === "dark" ? "light" : "dark";
    if ((wanted === "dark") === system.matches) localStorage.removeItem("theme");
    else localStorage.theme = wanted;
    apply();
  });
  apply();
}
