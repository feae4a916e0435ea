"""The one command: its subcommands, and the way from a benchmark's tables to the manual."""

import shutil
from pathlib import Path

import pytest

import publish
import run
from tables import Record, Table, markdown_rows

ROOT = Path(__file__).parents[2]
TIMES = Table("Sums", [["case", "rowmill", "speed-up"], ["a", "1.0", "2.50"], ["b", "4.0", "3.1 (0.50)"]])


@pytest.mark.parametrize("name", run.MODULES)
def test_a_subcommand_is_listed_and_has_help_or_names_what_it_lacks(name, capsys):
    assert f"\n  {name} " in run.overview()
    with pytest.raises(SystemExit) as end:
        run.main([name, "--help"])
    assert f"bench/run.py {name}" in capsys.readouterr().out or "pip install" in str(end.value)


def test_a_table_survives_json_and_markdown(tmp_path):
    record = Record("sums", "a card", [TIMES, Table('Odd "cells"', [["[", '",'], ["µs", "]"]])])
    record.write(tmp_path / "out.json")
    assert Record.read(tmp_path / "out.json") == record
    assert list(markdown_rows(f"prose\n\n{TIMES.markdown()}\n")) == [TIMES.rows]
    assert list(TIMES.ratios()) == [("a", 2.5), ("b", 0.5)]


def test_a_table_is_published_in_exactly_one_place_with_its_losses(tmp_path):
    Record("sums", "a card", [TIMES]).write(tmp_path / "sums.json")
    page = tmp_path / "docs" / "performance.md"
    page.parent.mkdir()
    mark = "<!-- results sums -->\n<!-- /results -->\n"
    for count in (0, 2):
        page.write_text(mark * count)
        with pytest.raises(SystemExit, match="exactly one page"):
            publish.publish([tmp_path / "sums.json"], tmp_path)
        assert not (tmp_path / "docs" / "results").exists()
    page.write_text(mark)
    publish.publish([tmp_path / "sums.json"], tmp_path)
    assert TIMES.markdown() in page.read_text() and "Slower than the peer: b." in page.read_text()


def test_the_manual_shows_the_kept_results(tmp_path, monkeypatch):
    for drawing in (publish.plot, publish.overview):
        monkeypatch.setattr(drawing, "draw", lambda *arguments: None)
    shutil.copytree(ROOT / "docs", tmp_path / "docs")
    shutil.copy(ROOT / "README.md", tmp_path)
    publish.publish([], tmp_path)
    for page in [ROOT / "README.md", *ROOT.glob("docs/performance*.md")]:
        fresh = tmp_path / page.relative_to(ROOT)
        assert page.read_text() == fresh.read_text(), "run `bench/run.py publish`"
