#!/usr/bin/env python3
"""Fails if an include in the named files points the wrong way. Run it from the project's root."""

import os
import re
import sys
from pathlib import Path

# A folder may include itself and the layers before its own, but not its neighbours.
LAYERS = [
    {"core"},
    {"parallel"},
    {"sparse", "spgemm"},
    {"batched", "columns", "io"},
    {"mpi", "testing", "eigen.hpp"},
    {"c", "rowmill.h", "cli", "python"},
    {"compat"},
    {"java", "rowmill.hpp"},
]
RANK = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}
USERS = {"tests", "bench", "examples"}

# A front only translates, so of other folders it includes the public headers alone.
FRONTS = {"c", "cli", "java", "python"}

# The layers inside src/spgemm: its folders, and its own files by their stems. Any other file is in the first.
PRODUCT = Path("src/spgemm")
PRODUCT_LAYERS = [
    {"base"},
    {"operand"},
    {"stages"},
    {"job", "method"},
    {"pruning", "search"},
    {"methods"},
    {"cpu", "gpu"},
    {"driver"},
    {"sinks"},
    {"calls", "tiles"},
]
PRODUCT_RANK = {part: rank for rank, parts in enumerate(PRODUCT_LAYERS) for part in parts}
INCLUDE = re.compile(r'\s*#\s*include\s*[<"](.*?)[>"]')


def folder_of(file: Path) -> str:
    return file.parts[{"include": 2, "src": 1}.get(file.parts[0], 0)]


def resolve(name: str, includer: Path) -> Path | None:
    """The project's file of that name, if there is one."""
    places = (str(includer.parent), "include", "src", ".", *sorted(USERS))
    candidates = (Path(os.path.normpath(Path(place, name))) for place in places)
    return next((path for path in candidates if path.is_file()), None)


def part_of_product(file: Path) -> str:
    first, *rest = file.relative_to(PRODUCT).parts
    return first if rest else file.stem if file.stem in PRODUCT_RANK else "base"


def objection_in_product(includer: Path, included: Path) -> str | None:
    ours, theirs = part_of_product(includer), part_of_product(included)
    if {ours, theirs} == {"cpu", "gpu"}:
        return "one back end includes the other"
    if unknown := {ours, theirs} - PRODUCT_RANK.keys():
        return f"spgemm/{unknown.pop()} has no layer in {Path(__file__).name}"
    return (
        f"in spgemm, {ours} may not include {theirs}" if PRODUCT_RANK[theirs] > PRODUCT_RANK[ours] else None
    )


def objection(includer: Path, included: Path) -> str | None:
    ours, theirs = folder_of(includer), folder_of(included)
    if includer.parts[0] == "include" and included.parts[0] != "include":
        return "a public header includes a private one"
    if PRODUCT in includer.parents and PRODUCT in included.parents:
        return objection_in_product(includer, included)
    # The product is the compiled half of sparse/multiply.hpp, so it stands on the rest of sparse/.
    # Likewise, src/c is that of rowmill.h.
    if ours == theirs or (ours, theirs) in {("spgemm", "sparse"), ("c", "rowmill.h")}:
        return None
    if RANK.get(theirs, len(LAYERS)) >= RANK[ours]:
        return f"{ours} may not include {theirs}"
    if ours in FRONTS and included.parts[0] != "include":
        return "a front includes a private header"
    return None


def faults_of(file: Path) -> list[str]:
    if folder_of(file) in USERS:
        return []
    if folder_of(file) not in RANK:
        return [f"{file}: its folder has no layer in {Path(__file__).name}"]
    faults = []
    for number, line in enumerate(file.read_text().splitlines(), 1):
        included = resolve(match[1], file) if (match := INCLUDE.match(line)) else None
        if included and (text := objection(file, included)):
            faults.append(f"{file}:{number}: {text} ({included})")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(fault for name in sys.argv[1:] for fault in faults_of(Path(name))) or 0)
