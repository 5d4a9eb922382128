"""Every file of an offline site: the page, its data, and what lets a phone install it.

All but `index.html` and the service worker lie in a folder that is named by a hash of the whole. So no cache
can ever give a page a file of another version.
"""

import hashlib
import io
import json
import re
from pathlib import Path

from PIL import Image, ImageDraw

from yahtzee_app.web.offline.contents import Contents
from yahtzee_env.drawing.scene import PIPS

PAGE = Path(__file__).parents[1] / "page"
INDEX = "index.html"
SERVICE_WORKER = "service-worker.js"
VERSION_FOLDER = re.compile("v-[0-9a-f]{12}")
FELT, PAPER = "#17634a", "#fffdf7"
ICON_SIZES = (192, 512)
MANIFEST = {
    "name": "Yahtzee",
    "start_url": "../",
    "scope": "../",
    "display": "standalone",
    "background_color": FELT,
    "theme_color": FELT,
    "icons": [
        {"src": f"icon-{size}.png", "sizes": f"{size}x{size}", "type": "image/png", "purpose": "any maskable"}
        for size in ICON_SIZES
    ],
}
# What the offline page's head has beyond the server's. A static host sends no policy, so the page states it.
HEAD = f"""<meta http-equiv="Content-Security-Policy" content="default-src 'self'; base-uri 'none'" />
    <meta name="theme-color" content="{FELT}" />
    <link rel="manifest" href="manifest.json" />
    <link rel="apple-touch-icon" href="icon-{ICON_SIZES[0]}.png" />
    <title>"""


def bundle(contents: Contents) -> dict[str, bytes]:
    """A site's files by their paths, in the order to write them: those that name others come last."""
    page = (path for path in sorted(PAGE.rglob("*")) if path.suffix in (".js", ".css", ".svg"))
    files = {path.relative_to(PAGE).as_posix(): path.read_bytes() for path in page} | contents.files
    del files["server.js"]
    files["manifest.json"] = json.dumps(MANIFEST).encode()
    files |= {f"icon-{size}.png": _icon(size) for size in ICON_SIZES}
    index = (
        (PAGE / INDEX).read_text("utf-8").replace("server.js", "offline/client.js").replace("<title>", HEAD)
    )
    worker = Path(__file__).with_name(SERVICE_WORKER).read_text("utf-8")

    digest = hashlib.sha256(b"".join([index.encode(), worker.encode(), *files.values()]))
    version = f"v-{digest.hexdigest()[:12]}"
    files = {f"{version}/{path}": data for path, data in files.items()}
    index = re.sub(r'\b(href|src)="', rf'\1="{version}/', index)
    site = json.dumps({"version": version, "index": index, "files": list(files)})
    return files | {SERVICE_WORKER: f"const SITE = {site};\n{worker}".encode(), INDEX: index.encode()}


def _icon(size: int) -> bytes:
    """A five, with its pips inside the circle that a phone may crop an icon to."""
    picture = Image.new("RGB", (4 * size, 4 * size), FELT)  # drawn larger, for smooth edges
    for row, column in PIPS[5]:
        centre = [(1.25 + 0.75 * place) * size for place in (column, row)]
        ImageDraw.Draw(picture).ellipse([at + side * 0.3 * size for side in (-1, 1) for at in centre], PAPER)
    data = io.BytesIO()
    picture.reduce(4).save(data, "PNG")
    return data.getvalue()
