"""What the manual points to is there, and every page can be reached."""

import re

import pytest
from manual import PAGES, ROOT, files, name_of, prose_of, read

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def links_on(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", prose_of(page)):
        yield (page.parent / path).resolve() if path else page, anchor


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose_of(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_lead_somewhere(page):
    for target, anchor in links_on(page):
        assert target.exists()
        assert not anchor or anchor in anchors_of(target)


@each_page
def test_named_files_exist(page):
    folders = "bench|cli|cmake|docs|examples|include|java|python|scripts|src|tests|.ci"
    paths = re.findall(f"`((?:{folders})/[\\w./-]*)[` ]", prose_of(page))
    assert [path for path in paths if not (ROOT / path).exists()] == []


def test_pages_that_the_code_names_exist():
    sources = files(
        ["include", "src", "cli", "python", "java/src", "bench"], ["*.h*", "*.cpp", "*.cu*", "*.py", "*.java"]
    )
    named = {page for source in sources for page in re.findall(r"docs/[\w/-]+\.md", read(source))}
    assert [page for page in named if not (ROOT / page).exists()] == []


def test_every_page_is_two_links_from_the_readme():
    near = {target for target, _ in links_on(PAGES[0]) if target.suffix == ".md"}
    reached = near | {target for page in near for target, _ in links_on(page)}
    assert [name_of(page) for page in PAGES[1:] if page.resolve() not in reached] == []


def test_the_guide_is_short():
    assert sum(len(read(page).split()) for page in PAGES if page.parent.name == "guide") <= 15_000
