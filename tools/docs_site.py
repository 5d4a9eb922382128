"""MkDocs hooks. The pages link to files outside `docs/`, as suits a checkout, so the site gets those too."""

from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]


def on_files(files: Files, config: Any) -> None:
    """Add the README as the home page, and the changelog, security policy, examples and recipes."""
    pages = {"README.md": "index.md", "CHANGELOG.md": "CHANGELOG.md", "SECURITY.md": "SECURITY.md"}
    for source, page in pages.items():
        text = (ROOT / source).read_text(encoding="utf-8")
        files.append(File.generated(config, page, content=text.replace("](docs/", "](")))
    for path in (*ROOT.glob("examples/*.*"), *ROOT.glob("configs/*.yaml")):
        files.append(File.generated(config, path.relative_to(ROOT).as_posix(), abs_src_path=str(path)))


def on_page_markdown(markdown: str, **context: Any) -> str:
    return markdown.replace("](../", "](")
