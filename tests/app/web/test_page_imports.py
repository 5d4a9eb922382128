import re
from graphlib import TopologicalSorter

from yahtzee_app.web.offline.bundle import PAGE

IMPORT = re.compile(r'(?:from |import |import\()"(\.[^"]+)"')


def test_no_module_of_the_page_imports_itself_through_others():
    imports = {
        file.resolve(): {(file.parent / name).resolve() for name in IMPORT.findall(file.read_text("utf-8"))}
        for file in PAGE.rglob("*.js")
    }
    assert (PAGE / "coach.js").resolve() in imports[(PAGE / "review.js").resolve()]
    assert set(TopologicalSorter(imports).static_order()) == set(imports)  # a circle raises, and is named
