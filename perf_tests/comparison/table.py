# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""Tables as Markdown that also reads well in a terminal. None stands for "not measured"."""

from dataclasses import dataclass

from comparison.results import Results

NOTHING = "-"

Row = dict[str, str]


@dataclass
class Table:
    title: str
    note: str
    rows: list[Row]

    def markdown(self) -> str:
        """Leaves out the rows and columns in which nothing was measured."""
        rows = [row for row in self.rows if set(list(row.values())[1:]) != {NOTHING}]
        if not rows:
            return ""
        names = [name for name in rows[0] if any(row[name] != NOTHING for row in rows)]
        widths = {name: max(len(name), *(len(row[name]) for row in rows)) for name in names}
        header = {name: name for name in names}
        rule = {name: "-" * widths[name] for name in names}
        lines = (
            "| " + " | ".join(row[name].ljust(widths[name]) for name in names) + " |"
            for row in (header, rule, *rows)
        )
        return f"## {self.title}\n\n{self.note}\n\n" + "\n".join(lines) + "\n"


def number(value: float | None) -> str:
    if value is None:
        return NOTHING
    return f"{value:.0f}" if value >= 99.95 else f"{value:#.3g}"


def ratio(above: float | None, below: float | None) -> float | None:
    return above / below if above is not None and below else None


def judged(value: float | None, at_most: float | None) -> str:
    """The value, and whether it is within its limit."""
    if value is None or at_most is None:
        return number(value)
    return f"{number(value)} {'met' if value <= at_most else 'MISSED'}"


def judged_speedup(value: float | None, at_least: float | None) -> str:
    if value is None or at_least is None:
        return number(value)
    return f"{number(value)} {'met' if value >= at_least else 'MISSED'}"


def library_cell(results: Results, case: str, library: str) -> str:
    """One library's best call."""
    if results.libraries.get(library) == "missing":
        return "missing"
    best = results.best_peer(case, [library])
    return f"{number(best.ms)} `{best.call}`" if best else NOTHING


def peer_cell(results: Results, case: str) -> str:
    """The best call of any library."""
    best = results.best_peer(case)
    return f"{number(best.ms)} {best.library} `{best.call}`" if best else NOTHING


def report(results: Results, tables: list[Table]) -> str:
    machine = results.machine
    sizes = "full sizes" if machine.scale == 1 else f"1/{machine.scale} of the full sizes"
    lines = [
        f"# Sporos on {machine.device}\n",
        f"Measured on {machine.date} with Kokkos {machine.kokkos}, at {sizes}."
        f" Times are medians in ms. A copy moves {number(1e-9 * machine.copy_rate)} GB/s,"
        " and a floor is the time of the bytes that must move, at that rate.\n",
    ]
    if results.libraries:
        peers = ", ".join(f"{name} {version}" for name, version in results.libraries.items())
        earlier = f" (from a run on {results.peers_date})" if results.peers_date else ""
        lines.append(f"Peers{earlier}: {peers}.\n")
    lines += filter(None, (table.markdown() for table in tables))
    for title, failures in (("cases", results.failures), ("peers", results.peer_failures)):
        if failures:
            lines.append(f"## Failed {title}\n\n" + "".join(f"- {text}\n" for text in failures))
    return "\n".join(lines)
