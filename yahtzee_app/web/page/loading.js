// Says why the page's modules did not load. It is a plain script, which a browser runs when it will run no module.

addEventListener(
  "error",
  async ({ target }) => {
    if (target.type !== "module" || location.protocol === "file:") return;
    const response = await fetch(target.src).catch(() => null);
    const type = response?.ok ? response.headers.get("Content-Type") : null;
    document.querySelector(".notice").textContent =
      type && !type.includes("javascript")
        ? `The web server sends this page's .js files as ${type}, and a browser needs text/javascript. ` +
          "On Windows, python -m http.server may do that. Use another web server."
        : "A file of this page did not load: the site lacks it, or the signal was lost. Reload to try again.";
  },
  { capture: true },
);
