"""What MkDocs adds to the pages of docs/: the interfaces, and the repository's files that pages link to."""

import os
import re
import sys
from pathlib import Path
from typing import Any

from mkdocs.structure.files import File, Files

sys.path.append(str(Path(__file__).parent))
import cxx_reference

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
OUTSIDE = {"index.md": "README.md", "contributing.md": "CONTRIBUTING.md", "changelog.md": "CHANGELOG.md"}
MODULES = [
    "rowmill",
    "rowmill.batched",
    "rowmill.columns",
    "rowmill.sklearn",
    "rowmill.compat.sparse_dot_topn",
]
LINK = re.compile(r"(?<=\]\()([\w./-]+)(?=[#)])")

generated: dict[str, str] = {}


def place_on_site(file: Path) -> str:
    if file.is_relative_to(DOCS):
        return file.relative_to(DOCS).as_posix()
    name = file.relative_to(ROOT).as_posix()
    return next((page for page, source in OUTSIDE.items() if source == name), f"source/{name}.md")


def on_config(config: Any) -> None:
    generated.clear()
    generated.update({page: (ROOT / source).read_text(encoding="utf-8") for page, source in OUTSIDE.items()})
    python = {f"api/{module}.md": f"::: {module}\n" for module in MODULES}
    cxx = {f"api/cxx-{name}.md": text for name, text in cxx_reference.pages(ROOT / "include").items()}
    generated.update(python | cxx)
    [reference] = (section["Reference"] for section in config.nav if "Reference" in section)
    reference.append({"Python interface": [dict([pair]) for pair in zip(MODULES, python, strict=True)]})
    reference.append({"C++ and C interfaces": list(cxx)})


def on_files(files: Files, config: Any) -> None:
    pages = [*DOCS.rglob("*.md"), *(ROOT / source for source in OUTSIDE.values())]
    linked = {
        (page.parent / link).resolve() for page in pages for link in LINK.findall(page.read_text("utf-8"))
    }
    for file in linked:
        if file.is_file() and (place := place_on_site(file)).startswith("source/"):
            listing = f"````{file.suffix[1:] or 'text'}\n{file.read_text('utf-8')}````"
            generated[place] = (
                f"---\nsearch:\n  exclude: true\n---\n# {file.relative_to(ROOT)}\n\n{listing}\n"
            )
    for place, text in generated.items():
        files.append(File.generated(config, place, content=text))


def on_page_markdown(markdown: str, page: Any, **_: Any) -> str:
    """Links are written for the repository, and so are the bars in a table's code."""
    place = page.file.src_uri
    if place.startswith(("api/", "source/")):
        return markdown
    folder = ROOT if place in OUTSIDE else (DOCS / place).parent

    def moved(link: re.Match[str]) -> str:
        return os.path.relpath(place_on_site((folder / link[0]).resolve()), Path(place).parent)

    return re.sub(r"`[^`\n]*`", lambda code: code[0].replace(r"\|", "|"), LINK.sub(moved, markdown))
