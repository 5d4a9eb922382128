"""A Chromium for Playwright. `python -m tools.chromium` gets one if there is none."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Playwright, sync_playwright

NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
QUIET = ("background-networking", "component-update", "sync", "quic")  # it should reach only our server
# Every context would load the address bar's pages and start a spare process, at most of a second's work.
UNUSED = (
    "WebUIOmniboxPopup",
    "WebUIOmniboxAimPopup",
    "PreloadTopChromeWebUI",
    "SpareRendererForSitePerProcess",
)
# Chromium reads only the last `--disable-features`, so ours repeats what Playwright's own turns off.
AS_IN_PLAYWRIGHT = """
    AimEnabled AvoidCorsURLLoaderRestartOnRedirect AvoidUnnecessaryBeforeUnloadCheckSync
    DestroyProfileOnBrowserClose HttpsFirstBalancedModeAutoEnable HttpsUpgrades LensOverlay MediaRouter
    NetworkTimeServiceQuerying OptimizationHints PaintHolding PreconnectToSearch
    SuppressFullscreenFromUnfocusedView TcpPortRandomizationWin ThirdPartyStoragePartitioning
"""
MISSING = "No Chromium was found. Install it, or set CHROMIUM to its path."


def find(playwright: Playwright) -> str | None:
    places = (
        [os.environ["CHROMIUM"]]
        if "CHROMIUM" in os.environ
        else [*NAMES, playwright.chromium.executable_path]
    )
    return next(filter(None, map(shutil.which, places)), None)


def options(playwright: Playwright) -> dict[str, Any]:
    flags = ["--no-first-run", *(f"--disable-{feature}" for feature in QUIET)]
    flags.append("--disable-features=" + ",".join([*UNUSED, *AS_IN_PLAYWRIGHT.split()]))
    return {"executable_path": find(playwright), "args": flags}


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(**options(playwright))


def required() -> bool:
    return bool(os.environ.get("CI"))


def _install() -> None:
    """Debian's build where that needs no password, and else Playwright's own."""
    if sys.platform == "linux" and os.geteuid() == 0 and "ID=debian" in Path("/etc/os-release").read_text():
        apt = ["apt-get", "-qq", "-o", "DPkg::Lock::Timeout=120"]
        commands = [[*apt, "update"], [*apt, "install", "-y", "--no-install-recommends", "chromium"]]
    else:
        commands = [[sys.executable, "-m", "playwright", "install", "--no-shell", "chromium"]]
    for command in commands:
        print("Getting Chromium:", *command, flush=True)
        subprocess.run(
            command, stdout=subprocess.DEVNULL, env=os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        )


if __name__ == "__main__":
    with sync_playwright() as driver:
        if not find(driver) and "CHROMIUM" not in os.environ:
            _install()
        found = find(driver)
    if not found and required():
        sys.exit(f"{MISSING} CI never skips the browser's tests.")
    print(f"Chromium: {found}" if found else f"{MISSING} The tests in tests/app/web/page will be SKIPPED.")
