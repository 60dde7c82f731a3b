# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Times Sporos and its peers on the same inputs, and reports them side by side.

Writes results.json, results.md and a chart for each part. The exit status is 1 if a case of Sporos
fails; a missed target or a failed peer is only reported.
"""

import argparse
import importlib.util
import os
import subprocess
import sys
from pathlib import Path
from typing import Protocol

from comparison.accumulate import part as accumulate
from comparison.ad import part as ad
from comparison.chart import Chart, draw
from comparison.expr import part as expr
from comparison.indexing import part as indexing
from comparison.results import Results
from comparison.run_cases import run_cases
from comparison.run_peers import Task, run_peers
from comparison.softmax import part as softmax
from comparison.stack import part as stack
from comparison.table import Table, report
from comparison.tape import part as tape


class Part(Protocol):
    def groups(self) -> list[str]: ...
    def peer_tasks(self, results: Results) -> list[Task]: ...
    def tables(self, results: Results) -> list[Table]: ...
    def charts(self, results: Results) -> list[Chart]: ...


PARTS: list[Part] = [indexing, accumulate, softmax, stack, expr, ad, tape]
GROUPS = [group for part in PARTS for group in part.groups()]
SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("SPOROS_BUILD_DIR") or SOURCE / "build")


def positive(text: str) -> int:
    if int(text) < 1:
        raise ValueError(text)
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    add = parser.add_argument
    add("--binary", type=Path, help="a built sporos_benchmarks (default: scripts/build makes it)")
    add("--output", type=Path, default=BUILD / "compare", help="default: compare/ in the build")
    add("--scale", type=positive, default=1, help="divide the sizes by this; 16 suits CPUs")
    add("--budget-ms", type=positive, default=20, help="sampling time a case; 200 suits CPUs")
    add("--filter", default=".", metavar="REGEX", help="only the cases that match")
    add("--skip", nargs="+", action="extend", default=[], choices=[*GROUPS, "peers"])
    add("--peers-from", type=Path, metavar="JSON", help="take the peers' times from an earlier run")
    add("--render", type=Path, metavar="JSON", help="report stored results, and measure nothing")
    return parser.parse_args()


def build() -> Path:
    command = [str(SOURCE / "scripts/build"), "-DSPOROS_ENABLE_BENCHMARKS=ON", "sporos_benchmarks"]
    subprocess.run(command, check=True)
    return BUILD / "perf_tests/sporos_benchmarks"


def take_peers(results: Results, earlier: Results) -> None:
    then, now = earlier.machine, results.machine
    if (then.device, then.scale) != (now.device, now.scale):
        results.peer_failures.append(f"the stored peers ran on {then.device}, scale {then.scale}")
        return
    results.libraries, results.peer_calls = earlier.libraries, earlier.peer_calls
    results.peers_date = earlier.peers_date or then.date


def measure(options: argparse.Namespace) -> Results:
    earlier = Results.load(options.peers_from) if options.peers_from else None
    groups = [group for group in GROUPS if group not in options.skip]
    binary = options.binary or build()
    results = run_cases(binary, groups, options.filter, options.scale, options.budget_ms)
    options.output.mkdir(parents=True, exist_ok=True)
    results.save(options.output / "results.json")  # in case the peers are interrupted
    if earlier:
        take_peers(results, earlier)
        results.save(options.output / "results.json")
    elif "peers" not in options.skip:
        with (options.output / "peers.log").open("w") as log:
            for part in PARTS:  # one by one, since a waiting peer holds memory of the device
                run_peers(part.peer_tasks(results), results, options.budget_ms, log)
                results.save(options.output / "results.json")
    return results


def render(results: Results, folder: Path) -> None:
    text = report(results, [table for part in PARTS for table in part.tables(results)])
    print("\n" + text)
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "results.md").write_text(text)
    if importlib.util.find_spec("matplotlib"):
        for chart in (chart for part in PARTS for chart in part.charts(results)):
            draw(chart, folder)
    else:
        print("No chart: matplotlib is missing.")
    print(f"The results are in {folder}")


def main() -> int:
    options = parse_arguments()
    try:
        results = Results.load(options.render) if options.render else measure(options)
        render(results, options.output)
    except (OSError, ValueError, subprocess.CalledProcessError) as error:
        print(f"scripts/compare: {error}", file=sys.stderr)
        return 2
    return 1 if results.failures else 0
