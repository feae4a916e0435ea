"""Every option of a product, and every value of one, has the same name in each front and in the manual."""

import re

import pytest
from manual import ROOT, read

JAVA = ROOT / "java/src/main/java/rowmill"
SPARSE = ROOT / "include/rowmill/sparse"
HEADERS = re.sub(
    r"//.*", "", "".join(read(SPARSE / f"{name}.hpp") for name in ("semiring", "repeats", "multiply_options"))
)


def body(opening, text):
    return re.search(re.escape(opening) + r" \{(.+?)(?<!\{)\}( \w+)?;\s*$", text, re.S | re.M)[1]


# The C++ struct is the source: each option's name, and its type. The table says which are for C++ alone.
STRUCT = re.search(r"(?s)struct multiply_options \{(.+?)\n\};", HEADERS)[1]
MEMBERS = {name: kind for kind, name in re.findall(r"(?m)^  (\S+) (\w+)(?: = .*|\{\});", STRUCT)}
TABLE = dict(re.findall(r"(?ms)^  ROWMILL_OPTION\((\w+),(.+?)\)$", HEADERS))
OPTIONS = {name: kind for name, kind in MEMBERS.items() if "cpp_only" not in TABLE.get(name, "")}
CHOICES = {
    name: re.findall(r"\w+", body(f"enum class {kind}", HEADERS))
    for name, kind in OPTIONS.items()
    if kind.endswith("_kind")
}


def listed_choices(name):
    """What the table says of each."""
    choices = re.search(rf"(?s)choices_of<{OPTIONS[name]}>(.+?);", HEADERS)[1]
    return dict(re.findall(r'"(\w+)"([^}]*)', choices))


def typed_choices(name):
    """Those that a user writes out."""
    return [dashed(choice) for choice, traits in listed_choices(name).items() if "cpp_only" not in traits]


# C and Java have no type for a dense vector.
WITHOUT_VECTORS = {name for name, kind in OPTIONS.items() if kind != "optional_vector_view"}
TYPES = ["f32", "f64", "c64", "c128", "i64"]
DEVICES = ["auto", "cpu", "cuda"]
C_HEADER = re.sub(r"//.*", "", read(ROOT / "include/rowmill/rowmill.h"))


def c_fields(struct):
    """Each field's name, and its type."""
    fields = body(f"typedef struct {struct}", C_HEADER)
    return {name: kind for kind, name in re.findall(r"(\w+)\*? \(?\*?(\w+)(?:\)\(.*\))?;", fields)}


def java_setters(kind):
    return dict(re.findall(rf"public {kind} (\w+)\((\w+)", read(JAVA / f"{kind}.java")))


def java_constants(kind):
    return re.findall(r"\b[A-Z][A-Z\d_]+\b", re.sub(r"(?s)/\*.*?\*/", "", read(JAVA / f"{kind}.java")))


def flags_of(shell, command):
    return dict(re.findall(r"(?m)^\s+(?:-\w, ?)?--([\w-]+) ?(\S*)", shell(f"{command} --help")))


def camel(name):
    return re.sub(r"_(\w)", lambda part: part[1].upper(), name)


def dashed(name):
    return name.replace("_", "-")


def test_the_table_lists_every_member_and_choice():
    assert len(MEMBERS) == STRUCT.count(";")
    assert set(TABLE) == set(MEMBERS)
    assert set(MEMBERS) - set(OPTIONS) == {"unsigned_values"}
    assert {name: list(listed_choices(name)) for name in CHOICES} == CHOICES
    assert typed_choices("repeats") == ["sum", "min", "max"]


def test_c():
    kinds = c_fields("rowmill_multiply_options")
    assert set(kinds) - {"struct_size", "progress_context"} == WITHOUT_VECTORS
    for name, values in CHOICES.items():
        constants = re.findall(rf"{kinds[name].upper()}_(\w+) = (\d+)", C_HEADER)
        assert constants == [(value.upper(), str(number)) for number, value in enumerate(values)]


def test_java():
    setters = java_setters("MultiplyOptions")
    assert set(setters) - {"device", "threads"} == set(map(camel, WITHOUT_VECTORS))
    for name, values in CHOICES.items():
        assert java_constants(setters[camel(name)]) == [value.upper() for value in values]


def test_python(rowmill):
    own = {"device", "gpu_memory", "threads", "type", "dense"}
    assert set(rowmill.Options.__annotations__) - own == set(OPTIONS)
    for name in rowmill.Options.__annotations__:
        assert name in rowmill.multiply.__doc__
    one = pytest.importorskip("scipy.sparse").csr_array([[1.0]])
    for name in CHOICES:
        values = typed_choices(name)
        needed = {"threshold": 0} if name == "relative_to" else {}
        for value in values:
            assert rowmill.multiply(one, one, **{name: value}, **needed).shape == (1, 1)
        with pytest.raises(ValueError, match=f"one of {', '.join(values)}, not"):
            rowmill.multiply(one, one, **{name: "other"})
    with pytest.raises(ValueError, match=f"one of {', '.join(TYPES)}, not"):
        rowmill.multiply(one, one, type="other")
    with pytest.raises(ValueError, match="device must be") as refusal:
        rowmill.multiply(one, one, device="other")
    assert all(f"'{name}'" in str(refusal.value) for name in DEVICES)


@pytest.mark.parametrize("command", ["rowmill multiply", "mpirun -n 1 rowmill-mpi multiply"])
def test_the_command_line(shell, command):
    flags = flags_of(shell, command)
    assert {dashed(name) for name in OPTIONS} - set(flags) == {"progress"}
    for name in CHOICES:
        assert flags[dashed(name)].split("|") == typed_choices(name)
    assert (flags["type"].split("|"), flags["device"].split("|")) == (TYPES, DEVICES)
    assert "threads" in flags


def test_types_and_devices_in_c_and_java():
    types = {name.upper() for name in TYPES}
    assert set(re.findall(r"ROWMILL_TYPE_(\w+) =", C_HEADER)) - {"NONE", "I32"} == types
    assert set(java_constants("ValueType")) - {"NONE"} == types
    assert {"device", "threads"} <= set(c_fields("rowmill_executor_options"))
    for name in DEVICES:
        assert f"ROWMILL_DEVICE_{name.upper()} =" in C_HEADER
        assert f"public static Device {name}(" in read(JAVA / "Device.java")


def test_a_run_of_a_plan_and_a_size(rowmill):
    def members(struct, header):
        return set(re.findall(r"(?m)^  \S+ (\w+)(?: = .*|\{\});", body(struct, read(SPARSE / header))))

    run = members("struct run_options", "plan_values.hpp")
    assert set(c_fields("rowmill_run_options")) - {"struct_size"} == run == set(java_setters("RunOptions"))
    assert set(rowmill.Plan.run.__kwdefaults__) - {"out"} == run

    size = members("struct product_size", "multiply.hpp")
    assert (
        set(c_fields("rowmill_product_size")) - {"struct_size"} == size == set(rowmill.Size.__annotations__)
    )
    record = re.search(r"record ProductSize\((.*?)\)", read(JAVA / "ProductSize.java"), re.DOTALL)[1]
    assert set(record.replace(",", "").split()[1::2]) == set(map(camel, size))


def test_the_manual(rowmill):
    rows = re.findall(r"(?m)^\| (`.*?`) \|", read(ROOT / "docs" / "options.md"))
    assert set(re.findall(r"\w+", " ".join(rows))) == {*MEMBERS, *rowmill.Options.__annotations__}
