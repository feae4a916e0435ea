"""Times `multiply` with each option against the plain product."""

import argparse
from collections.abc import Callable, Iterator
from math import isnan
from statistics import geometric_mean

import inputs
import programs
from tables import Table, milliseconds

# For each call and product: its seconds, and in a sweep its seconds with room.
Times = dict[str, dict[str, list[float]]]


def times_in(output: str) -> Times:
    times: Times = {}
    for line in output.splitlines():
        product, call, *seconds = line.split("\t")
        times.setdefault(call, {})[product] = [float(each) for each in seconds]
    return times


def ratio_row(call: str, ratios: list[float]) -> list[str]:
    """A ratio is NaN where the result does not fit in memory, and the mean leaves it out."""
    known = [ratio for ratio in ratios if not isnan(ratio)]
    mean = f"**{geometric_mean(known):.2f}**" if known else ""
    return [call, *("no room" if isnan(ratio) else f"{ratio:.2f}" for ratio in ratios), mean]


def over_plain(times: Times) -> list[list[str]]:
    plain = {product: seconds[0] for product, seconds in times.pop("plain").items()}
    return [
        ["over the plain product", *plain, "geometric mean"],
        ["plain, ms", *map(milliseconds, plain.values()), ""],
        *(ratio_row(call, [own[name][0] / plain[name] for name in plain]) for call, own in times.items()),
    ]


def over_roomy(times: Times) -> list[list[str]]:
    rows = [f"{int(count):,}" for count in next(iter(times.values()))]
    return [
        ["default over roomy, by rows", *rows, "geometric mean"],
        *(ratio_row(call, [usual / roomy for usual, roomy in own.values()]) for call, own in times.items()),
    ]


def in_milliseconds(times: Times) -> list[list[str]]:
    products = list(next(iter(times.values())))
    return [
        ["milliseconds", *products],
        *(
            [call, *(milliseconds(own[name][0]) if name in own else "" for name in products)]
            for call, own in times.items()
        ),
    ]


TABLES: dict[str, Callable[[Times], list[list[str]]]] = {
    "options": over_plain,
    "signed": over_plain,
    "parts": in_milliseconds,
    "sweep": over_roomy,
    "query": in_milliseconds,
}
TITLES = {
    "options": "Each option's time over the plain product's",
    "signed": "The same, with values of both signs",
    "parts": "Calls beside their parts",
    "sweep": "The default workspace beside a limit of 30 GB",
    "query": "One query",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    inputs.add_arguments(parser)
    programs.add_argument(parser)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--threads", type=int, default=0, help="CPU threads (default: all)")
    parser.add_argument("--repeats", type=int, default=3, help="timed calls after the warm-up (default: 3)")
    parser.add_argument("--tables", nargs="+", choices=list(TABLES), default=list(TABLES))
    parser.add_argument("--calls", default="", metavar="REGEX", help="times only the calls that it matches")
    parser.add_argument("--max-rows", type=int, default=10**7, help="of the sweep")


def run(arguments: argparse.Namespace) -> Iterator[Table]:
    program = programs.named(arguments, "bench_options")
    size = "gpu" if arguments.device == "cuda" else "cpu"
    for table in arguments.tables:
        subjects: list[object] = [""]
        if table == "sweep":
            subjects = [10**power for power in range(3, 10) if 10**power <= arguments.max_rows]
        elif table != "query":
            sources = inputs.ready(arguments, size, ["documents", "rmat", "road"])
            subjects = [source.a_file(arguments.cache) for source in sources]
        settings = arguments.device, arguments.threads, arguments.repeats, f"^plain$|{arguments.calls}"
        times = times_in(programs.output_of(program, *settings, table, *subjects))
        yield Table(TITLES[table], TABLES[table](times))
