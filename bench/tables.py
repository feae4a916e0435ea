"""The tables that benchmarks yield, and the JSON in which they are kept."""

import json
import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1e3:.0f}" if seconds >= 0.1 else f"{seconds * 1e3:#.3g}".rstrip(".")


def markdown_table(rows: list[list[str]], text_columns: int = 1) -> str:
    """The first row is the header. Text comes first in a row, and numbers follow."""
    rule = ["---"] * text_columns + ["--:"] * (len(rows[0]) - text_columns)
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], rule, *rows[1:]])


def rows_of(named: Iterable[dict[str, str]]) -> list[list[str]]:
    """From rows whose cells are named by their headings."""
    named = list(named)
    header = list({key: None for row in named for key in row})
    return [header, *([row.get(key, "") for key in header] for row in named)]


def table_of(named: list[dict[str, str]]) -> str:
    return markdown_table(rows_of(named))


def number_in(cell: str) -> float | None:
    """The figure in brackets, as in "12.5 (1.40)", or else the cell's own, as in "1.40 (hypre)"."""
    found = re.fullmatch(r"(?:[\d.]+ \()?([\d.]+)(?:\)| \(\D+\))?", cell.strip("*").replace(",", ""))
    return float(found[1]) if found else None


@dataclass
class Table:
    title: str  # A few words, which also label it in a plot.
    rows: list[list[str]]  # The first is the header.
    note: str = ""  # Units, versions and settings.
    speed_ups: list[str] = field(default_factory=lambda: ["speed-up"])  # Columns of a peer's time over ours.

    def text_columns(self) -> int:
        def is_text(column: tuple[str, ...]) -> bool:
            return not any(re.fullmatch(r"[\d.,%*]+( \(.*\)| m?s)?", cell) for cell in column[1:])

        columns = list(zip(*self.rows, strict=True))
        return next((at for at in range(1, len(columns)) if not is_text(columns[at])), 1)

    def markdown(self) -> str:
        return markdown_table(self.rows, self.text_columns())

    def ratios(self) -> Iterator[tuple[str, float]]:
        """Each speed-up, with the name of its row."""
        header, *rows = self.rows
        names = self.text_columns()
        for row in (row for row in rows if row[0] != "geometric mean"):
            for heading, cell in zip(header, row, strict=True):
                if heading in self.speed_ups and (ratio := number_in(cell)):
                    yield ", ".join(filter(None, row[:names])), ratio


def markdown_rows(text: str) -> Iterator[list[list[str]]]:
    """The rows of each table in some Markdown."""
    for table in re.findall(r"(?m)(?:^\|.*\|$\n?)+", text):
        header, _, *rows = ([cell.strip() for cell in line[1:-1].split("|")] for line in table.splitlines())
        yield [header, *rows]


@dataclass
class Record:
    """One run of a benchmark. It is written only once every check has passed."""

    benchmark: str
    hardware: str
    tables: list[Table]
    date: str = field(default_factory=lambda: time.strftime("%Y-%m-%d"))

    def write(self, file: Path) -> None:
        text = json.dumps(asdict(self), indent=1, ensure_ascii=False)
        a_row_a_line = re.sub(r'\[\n +((?:".*",\n +)*".*")\n +\]', lambda row: f"[{joined(row[1])}]", text)
        file.write_text(a_row_a_line + "\n", encoding="utf-8")

    @staticmethod
    def read(file: Path) -> "Record":
        fields = json.loads(file.read_text(encoding="utf-8"))
        return Record(**fields | {"tables": [Table(**table) for table in fields["tables"]]})


def joined(lines: str) -> str:
    return re.sub(r"\n +", " ", lines)
