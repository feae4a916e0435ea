"""What a build does with other compilers, cards, flags and components than the ones that the tests have."""

import json
import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from tools import CMAKE, output_of

ROOT = Path(__file__).parents[2]
CXX = os.environ.get("CXX", "c++")
KNOWN = {"12.4": "50 60 70 75 80 86 89 90", "13.0": "75 80 86 89 90 100 110 120"}


def failure_of(*command, **options):
    with pytest.raises(AssertionError) as failure:
        output_of(*command, **options)
    return " ".join(str(failure.value).split())


def program(path, script):
    path.write_text(f"#!/bin/sh\n{script}\n")
    path.chmod(0o755)


@pytest.mark.parametrize(
    ("release", "cards", "expected"),
    [
        ("13.0", "9.0 9.0 8.6", "90-real;86-real"),
        ("12.4", "7.0", "70-real"),
        ("12.4", "12.0", "90-virtual"),
        ("13.0", "7.0 8.0", "80-real"),
        ("13.0", "7.0", "(sm_70) is too old for nvcc 13.0"),
        ("12.4", "6.1", "(sm_61) is too old"),
        ("12.2", "9.0", "is release 12.2, and rowmill's C++20 needs 12.4"),
        ("12.0", "", "is release 12.0"),
    ],
)
def test_a_card_gets_code_that_it_runs_or_a_reason(tmp_path, release, cards, expected):
    listed = f"printf 'compute_%s\\n' {KNOWN.get(release, KNOWN['12.4'])}"
    program(tmp_path / "nvcc", f'[ "$1" = --version ] && echo "tools, release {release}, V" || {listed}')
    program(tmp_path / "nvidia-smi", f"printf '%s\\n' {cards}")
    (tmp_path / "ask.cmake").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        include({ROOT}/cmake/gpu-choice.cmake)
        rowmill_find_cards(cards)
        rowmill_objection_to_nvcc(answer nvcc "${{cards}}")
        if(NOT answer)
          rowmill_architectures_for(answer nvcc "${{cards}}")
        endif()
        message(STATUS "${{answer}}")""")
    answer = output_of(CMAKE, "-P", tmp_path / "ask.cmake", PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert expected in answer if " " in expected else answer == f"-- {expected}\n"


def test_an_older_standard_gets_one_error():
    headers = [file for file in (ROOT / "include").rglob("*.hpp") if "detail" not in file.parts]
    command = [CXX, "-std=c++17", "-fsyntax-only", "-xc++", f"-I{ROOT}/include", *headers]
    errors = re.findall("error: .*", subprocess.run(command, capture_output=True, text=True).stderr)
    assert len(errors) == len(headers)
    assert all("rowmill needs C++20" in error for error in errors)


@pytest.fixture(scope="module")
def careless_parent(tmp_path_factory):
    """A configured project with loose arithmetic, which includes rowmill without its components."""
    folder = tmp_path_factory.mktemp("parent")
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(parent CXX)
        set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
        add_compile_options(-ffast-math)
        add_subdirectory({ROOT} rowmill)""")
    options = ["-DROWMILL_CUDA=OFF", "-DCMAKE_CXX_FLAGS=-Ofast", "-DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON"]
    output_of(CMAKE, "-S", folder, "-B", folder / "build", *options)
    return folder / "build"


def test_a_parents_fast_math_is_undone_or_refused(careless_parent):
    commands = careless_parent / "compile_commands.json"
    [entry] = (one for one in json.loads(commands.read_text()) if one["file"].endswith("cpu/sums.cpp"))
    flags = shlex.split(entry["command"].partition(" -o ")[0])
    assert {"-Ofast", "-ffast-math"} <= set(flags)
    assert [flag for flag in flags if "fp-contract" in flag or "fast-math" in flag][-1] == "-ffp-contract=off"
    guard = ROOT / "src/core/fp_mode.cpp"
    output_of(*flags, "-E", guard)
    assert "cannot be built with -ffast-math" in failure_of(*flags, "-ffast-math", "-fsyntax-only", guard)


def test_only_the_headers_of_what_is_built_are_installed(careless_parent, tmp_path):
    output_of(CMAKE, "--install", careless_parent, "--component", "headers", "--prefix", tmp_path)
    installed = {path.name for path in (tmp_path / "include" / "rowmill").iterdir()}
    assert {"rowmill.hpp", "sparse", "batched"} <= installed
    assert not {"mpi", "io", "compat", "rowmill.h"} & installed


def finding(folder, components, package, *options, language="CXX"):
    (folder / "CMakeLists.txt").write_text(f"""
        cmake_minimum_required(VERSION 3.25)
        project(user {language})
        find_package(rowmill REQUIRED COMPONENTS {components})""")
    return failure_of(CMAKE, "-S", folder, "-B", folder / "build", f"-Drowmill_DIR={package}", *options)


@pytest.mark.parametrize("component", ["io", "c", "mpi"])
def test_a_component_that_was_not_built_names_its_option(careless_parent, tmp_path, component):
    package = shutil.copy(careless_parent / "rowmill" / "rowmill-config.cmake", tmp_path)
    message = finding(tmp_path, component, Path(package).parent, language="NONE")
    assert (
        f"without the component {component}: build it again with -DROWMILL_{component.upper()}=ON" in message
    )


def test_an_unknown_component_or_a_missing_library_is_named(prefix, tmp_path):
    package = next(prefix.rglob("rowmill-config.cmake")).parent
    assert "has no component oi: there are io," in finding(tmp_path, "oi", package)
    assert "Debian calls them: zlib1g-dev" in finding(
        tmp_path, "io", package, "-DCMAKE_DISABLE_FIND_PACKAGE_ZLIB=ON"
    )
