"""Makes the pages of the C++ and C interfaces, one for each folder of headers, from Doxygen's XML."""

import re
import subprocess
import tempfile
import textwrap
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

SETTINGS = """
INPUT = rowmill
RECURSIVE = YES
FILE_PATTERNS = *.hpp *.h
EXCLUDE_PATTERNS = */detail/*
EXCLUDE_SYMBOLS = detail detail::* std::*
EXTRACT_ALL = YES
MACRO_EXPANSION = YES
PREDEFINED = ROWMILL_FUNCTION=
AUTOLINK_SUPPORT = NO
GENERATE_HTML = NO
GENERATE_LATEX = NO
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
QUIET = YES
WARNINGS = NO
WARN_IF_DOC_ERROR = NO
"""
WIDTH = 100


class Entry(NamedTuple):
    header: str
    line: int
    name: str
    code: str
    prose: str


def text_of(element: Element | None) -> str:
    text = "" if element is None else " ".join("".join(element.itertext()).split())
    text = re.sub(r"(?<=\w)< | >(?![=>])(?!\s*\d)", lambda bracket: bracket[0].strip(), text)
    return re.sub(r" ([&*]+)$", r"\1", text)


def prose_of(element: Element) -> str:
    paragraphs = element.findall("briefdescription/para") + element.findall("detaileddescription/para")
    for code in (code for paragraph in paragraphs for code in paragraph.iter("computeroutput")):
        code.text = f"`{code.text or ''}`"
    return "\n\n".join(map(text_of, paragraphs))


def parameters_of(element: Element) -> str:
    def one(parameter: Element) -> str:
        default = text_of(parameter.find("defval"))
        words = text_of(parameter.find("type")), text_of(parameter.find("declname"))
        return (
            " ".join(filter(None, words)) + text_of(parameter.find("array")) + f" = {default}" * bool(default)
        )

    return ", ".join(map(one, element.findall("param")))


def template_of(element: Element) -> list[str]:
    parameters = element.find("templateparamlist")
    return [] if parameters is None else [f"template <{parameters_of(parameters)}>"]


def with_comment(element: Element, lines: list[str]) -> list[str]:
    return textwrap.wrap(prose_of(element), WIDTH, initial_indent="// ", subsequent_indent="// ") + lines


def indented(lines: list[str]) -> list[str]:
    return [f"  {line}" for line in lines]


def declaration_of(member: Element) -> list[str]:
    name, kind, arguments, start = (
        text_of(member.find(tag)) for tag in ("name", "type", "argsstring", "initializer")
    )
    match member.get("kind"):
        case "enum":
            values = member.findall("enumvalue")
            listed = [line for one in values for line in with_comment(one, [f"{text_of(one.find('name'))},"])]
            opening = f"enum{' class' * (member.get('strong') == 'yes')} {name * name.isidentifier()}"
            return [f"{opening.strip()} {{", *indented(listed), "};"]
        case "function":
            qualifiers = " const" * (member.get("const") == "yes") + " = delete" * arguments.endswith(
                "delete"
            )
            static = "static " * (member.get("static") == "yes")
            line = f"{static}{kind} {name}({parameters_of(member)}){qualifiers};"
        case "typedef":
            line = f"typedef {kind} {name}{arguments};" if arguments else f"using {name} = {kind};"
        case _:
            line = f"{kind} {name}{arguments} {start * (len(start) < WIDTH // 2)}".strip() + ";"
    return template_of(member) + textwrap.wrap(line.strip(), WIDTH, subsequent_indent="    ")


def class_of(compound: Element, name: str) -> list[str]:
    bases = ", ".join(map(text_of, compound.findall("basecompoundref[@prot='public']")))
    members = compound.findall("sectiondef/memberdef[@prot='public']")
    members = sorted(
        (one for one in members if one.get("kind") != "friend"), key=lambda one: place_of(one)[1]
    )
    body = [line for member in members for line in with_comment(member, declaration_of(member))]
    opening = f"{compound.get('kind')} {name}{f' : {bases}' * bool(bases)} {{"
    return [*template_of(compound), opening, *indented(body), "};"]


def place_of(element: Element) -> tuple[str, int]:
    [location] = element.findall("location")
    return location.attrib["file"], int(location.get("line", 0))


def entries_in(compound: Element) -> Iterator[Entry]:
    name = text_of(compound.find("compoundname")).removeprefix("rowmill").removeprefix("::")
    match compound.get("kind"):
        case "class" | "struct" if compound.get("prot") == "public" and "detail::" not in name:
            yield Entry(*place_of(compound), name, "\n".join(class_of(compound, name)), prose_of(compound))
        case "concept":
            code = textwrap.fill(text_of(compound.find("initializer")), WIDTH, subsequent_indent="    ")
            yield Entry(*place_of(compound), name, code, prose_of(compound))
        case "namespace" | "file" as kind:
            scope = f"{name}::" * (kind == "namespace" and bool(name))
            for member in compound.findall("sectiondef/memberdef"):
                own = text_of(member.find("name"))
                # Macros, deduction guides and C's names for its structs say nothing new.
                is_guide = member.get("kind") == "function" and not text_of(member.find("type"))
                if (
                    member.get("kind") != "define"
                    and not is_guide
                    and text_of(member.find("type")) != f"struct {own}"
                ):
                    code = "\n".join(declaration_of(member))
                    yield Entry(*place_of(member), scope + own * ("@" not in own), code, prose_of(member))


def read_entries(include: Path) -> list[Entry]:
    with tempfile.TemporaryDirectory() as folder:
        settings = f'{SETTINGS}OUTPUT_DIRECTORY = "{folder}"\n'
        subprocess.run(["doxygen", "-"], input=settings, text=True, cwd=include, check=True)
        trees = map(ElementTree.parse, Path(folder).glob("xml/*.xml"))
        return sorted(
            {entry for tree in trees for one in tree.findall("compounddef") for entry in entries_in(one)}
        )


def section_for(header: Path, include: Path, entries: list[Entry]) -> Iterator[str]:
    path = header.relative_to(include).as_posix()
    opening = re.findall(r"\A(?://.*\n)*", header.read_text(encoding="utf-8"))[0]
    yield f"## {header.name}\n\n`#include <{path}>`"
    yield re.sub(r"(?m)^// ?", "", opening)
    by_name: dict[str, list[Entry]] = {}
    for entry in (one for one in entries if one.header == path):
        by_name.setdefault(entry.name, []).append(entry)
    for name, overloads in by_name.items():
        if name:
            yield f"### `{name}`"
        for entry in overloads:
            yield f"```cpp\n{entry.code}\n```\n\n{entry.prose}"


def pages(include: Path) -> dict[str, str]:
    """Each page's Markdown, by the name of its folder."""
    entries = read_entries(include)
    found: dict[str, list[str]] = {}
    for header in sorted(include.glob("rowmill/*.h*")) + sorted(include.glob("rowmill/*/*.h*")):
        folder = header.parent.name
        title = f"# {header.parent.relative_to(include)}/"
        found.setdefault(folder, [title]).extend(section_for(header, include, entries))
    return {folder: "\n\n".join(parts) + "\n" for folder, parts in found.items()}
