"""Every file of an offline site: the page, its data, and what lets a phone install it.

All but `index.html`, the service worker and the manifest lie in a folder that is named by a hash of the
whole. So no cache can ever give a page a file of another version.
"""

import hashlib
import json
import re
from pathlib import Path

from yahtzee_app.web.offline.contents import Contents

PAGE = Path(__file__).parents[1] / "page"
APP = Path(__file__).with_name("app")  # the manifest and icons that a phone installs the page with
INDEX = "index.html"
SERVICE_WORKER = "service-worker.js"
MANIFEST = "yahtzee-manifest.json"  # a phone looks for an installed page's manifest where it first found it
VERSION_FOLDER = re.compile("v-[0-9a-f]{12}")
# What the offline page's head has beyond the server's. A static host sends no policy, so the page states it.
HEAD = f"""<meta http-equiv="Content-Security-Policy" content="default-src 'self'; base-uri 'none'" />
    <meta name="theme-color" content="#17634a" />
    <link rel="manifest" href="{MANIFEST}" />
    <link rel="apple-touch-icon" href="icon-192.png" />
    <title>"""


def bundle(contents: Contents) -> dict[str, bytes]:
    """A site's files by their paths, in the order to write them: those that name others come last."""
    page = (path for path in sorted(PAGE.rglob("*")) if path.suffix in (".js", ".css", ".svg"))
    files = {path.relative_to(PAGE).as_posix(): path.read_bytes() for path in page} | contents.files
    del files["server.js"]
    files |= {path.name: path.read_bytes() for path in sorted(APP.glob("*.png"))}
    index = (
        (PAGE / INDEX).read_text("utf-8").replace("server.js", "offline/client.js").replace("<title>", HEAD)
    )
    worker = Path(__file__).with_name(SERVICE_WORKER).read_text("utf-8")

    digest = hashlib.sha256(b"".join([index.encode(), worker.encode(), *files.values()]))
    version = f"v-{digest.hexdigest()[:12]}"
    files = {f"{version}/{path}": data for path, data in files.items()}
    index = re.sub(rf'\b(href|src)="(?!{MANIFEST})', rf'\1="{version}/', index)
    manifest = (APP / MANIFEST).read_text("utf-8").replace('"src": "', f'"src": "{version}/')
    site = json.dumps({"version": version, "index": index, "files": list(files)})
    return files | {
        MANIFEST: manifest.encode(),
        SERVICE_WORKER: f"const SITE = {site};\n{worker}".encode(),
        INDEX: index.encode(),
    }
