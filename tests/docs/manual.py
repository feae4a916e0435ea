"""The manual's pages, and the snippets on them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
FENCED = re.compile(r"^( *)```(\S*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


class Snippet(NamedTuple):
    page: Path
    line: int
    language: str
    text: str

    def __str__(self):
        return f"{name_of(self.page)}:{self.line}"


def name_of(page):
    return str(page.relative_to(ROOT))


def read(path):
    return path.read_text(encoding="utf-8")


def snippets_on(page):
    text = read(page)
    for match in FENCED.finditer(text):
        indent, language, body = match.groups()
        body = re.sub(f"(?m)^{indent}", "", body)
        yield Snippet(page, text.count("\n", 0, match.start()) + 1, language, body)


def snippets(*languages):
    return [found for page in PAGES for found in snippets_on(page) if found.language in languages]


def prose_of(page):
    return FENCED.sub("", read(page))


def files(folders, patterns):
    return [path for folder in folders for pattern in patterns for path in (ROOT / folder).rglob(pattern)]
