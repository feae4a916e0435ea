"""Every snippet of the manual is compiled or run. Its fence's language says how.

cpp, c, java, cmake   It is an excerpt of one file in examples/, tests/ or src/, which the tests build.
                      Blank lines part its pieces, and layout and comments are free.
python                It is such an excerpt, or else runs here, after the page's earlier ones; as a doctest if
                      it has prompts.
sh                    Lines that call rowmill run here, and each matrix file that they read holds a small
                      example. Lines that build, install or measure cannot: what they name must exist.
console               The lines after "$ " run likewise, and print what is shown, but for times and hardware.
text                  It is no code.
"""

import doctest
import functools
import re
from pathlib import Path

import pytest
from manual import PAGES, ROOT, files, name_of, read, snippets, snippets_on

SOURCES = {
    "cpp": ["*.cpp", "*.hpp", "*.cu"],
    "c": ["*.c"],
    "fortran": ["*.f90"],
    "java": ["*.java"],
    "cmake": ["CMakeLists.txt"],
    "python": ["*.py"],
}


def bare(code, language):
    comment = r"#[^\n]*" if language in {"cmake", "python"} else r"//[^\n]*"
    return "".join(re.sub(comment, "", code).split())


@functools.cache
def built_sources(language):
    return [bare(read(path), language) for path in files(["examples", "tests", "src"], SOURCES[language])]


def pieces_not_built(snippet):
    """Those that the likeliest file lacks."""
    pieces = [bare(piece, snippet.language) for piece in re.split(r"\n\n|\n(?=#include)", snippet.text)]
    sources = built_sources(snippet.language)
    lacking = ([piece for piece in pieces if piece not in source] for source in sources)
    return min(lacking, key=lambda missing: len("".join(missing)))


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    monkeypatch.chdir(tmp_path)


def test_every_snippet_names_a_language_that_is_tested():
    known = {*SOURCES, "sh", "console", "text"}
    assert [str(found) for page in PAGES for found in snippets_on(page) if found.language not in known] == []


@pytest.mark.parametrize("snippet", snippets("cpp", "c", "fortran", "java", "cmake"), ids=str)
def test_compiled_code_is_an_excerpt_of_what_the_tests_build(snippet):
    assert pieces_not_built(snippet) == []


@pytest.mark.parametrize("page", sorted({found.page for found in snippets("python")}), ids=name_of)
def test_python_runs(page, scratch, rowmill):
    if re.search(r"(?m)^>>> import .*\btorch\b", read(page)):
        pytest.importorskip("torch")
    names = {}
    for snippet in (found for found in snippets_on(page) if found.language == "python"):
        if snippet.text.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(snippet.text, names, page.name, page, snippet.line)
            runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS)
            assert runner.run(session, clear_globs=False).failed == 0
            names = session.globs
        elif pieces_not_built(snippet):
            exec(compile(snippet.text, str(snippet), "exec"), names)


def run_on_examples(shell, command):
    for name in re.findall(r"(?<!-o) (\w+\.(?:mtx\.gz|mtx|npz))\b", command):
        if not Path(name).exists():
            shell(f"rowmill convert examples/paths.mtx {name} --type f64")
    return shell(command)


@functools.cache
def text_of(folder, *patterns):
    return "\n".join(map(read, files([folder], patterns)))


def names_not_found(command):
    """The files, targets, presets, options and flags of a command that the project does not have."""
    cmake = read(ROOT / "cmake" / "options.cmake") + text_of("bench", "CMakeLists.txt")
    benchmarks = text_of("bench", "*.py", "*.cpp", "*.cu", "CMakeLists.txt")
    places = {
        r"\bmake ([a-z]+)": " ".join(re.findall(r"(?m)^(\w+):", read(ROOT / "Makefile"))),
        r"(?:--preset |PRESET=)(\w+)": read(ROOT / "CMakePresets.json"),
        r"(?:-D|define\.)(ROWMILL_\w+)": cmake,
        r"\b(bench_\w+|benchmarks)\b": cmake,
    }
    if re.search(r"make bench|bench/", command):
        places[r"(?<= |\")(--[a-z0-9-]+)"] = benchmarks + " --help"
    for pattern, place in places.items():
        yield from (name for name in re.findall(pattern, command) if name not in place)
    for path in re.findall(r"(?<![\w/])(?:bench|examples|scripts|tests|\.ci)/[\w./-]+", command):
        if not (ROOT / path).exists():
            yield path


@pytest.mark.parametrize("snippet", snippets("sh"), ids=str)
def test_commands_run_or_name_what_exists(snippet, scratch, shell):
    for line in snippet.text.replace("\\\n", "").splitlines():
        command = re.sub(r"(^| )#.*", "", line)
        if command.startswith(("rowmill ", "mpirun ")) and "bench" not in command:
            run_on_examples(shell, command)
        else:
            assert list(names_not_found(command)) == []


def steady(output):
    return re.sub(r"(?m)^(device|time|memory)  .*", r"\1", output).strip()


@pytest.mark.parametrize("snippet", snippets("console"), ids=str)
def test_a_console_prints_what_it_shows(snippet, scratch, shell):
    before, *exchanges = re.split(r"(?m)^\$ ", snippet.text)
    assert not before
    for exchange in exchanges:
        command, shown = exchange.split("\n", 1)
        assert steady(run_on_examples(shell, command)) == steady(shown)
