# SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
"""A chart of times: a row for each workload, and a marker for each way to run it."""

from dataclasses import dataclass
from pathlib import Path

# Okabe and Ito's colours, and a shape each, so that the chart reads without colour too.
STYLES = {
    "ours": ("#0072b2", "o"),
    "ours, variant": ("#56b4e9", "D"),
    "PyTorch": ("#d55e00", "s"),
    "JAX": ("#009e73", "^"),
    "NumPy": ("#e69f00", "v"),
    "by hand": ("#777777", "X"),
    "by hand, variant": ("#cc79a7", "P"),
    "floor": ("#000000", "|"),
}


@dataclass
class Series:
    label: str
    style: str
    ms: list[float | None]


@dataclass
class Chart:
    name: str
    title: str
    rows: list[str]
    series: list[Series]
    remarks_title: str
    remarks: list[str]  # one for each row, at its right end


def draw(chart: Chart, folder: Path) -> None:
    """Writes NAME.svg and NAME.png."""
    # Imported here, since the tables do not need matplotlib.
    import matplotlib
    from matplotlib.figure import Figure
    from matplotlib.ticker import FormatStrFormatter, NullFormatter

    figure = Figure(figsize=(9, 1.7 + 0.42 * max(len(chart.rows), 4)), layout="constrained")
    axes = figure.subplots()
    for row in range(0, len(chart.rows), 2):
        axes.axhspan(row - 0.5, row + 0.5, color="#f3f3f3", linewidth=0, zorder=0)

    shown = [series for series in chart.series if any(series.ms)]
    for place, series in enumerate(shown):
        color, marker = STYLES[series.style]
        is_floor = series.style == "floor"
        # Each series has its own height in the row, so that equal times do not hide each other.
        shift = 0 if is_floor else 0.64 * (place + 1) / len(shown) - 0.32
        points = [(ms, row + shift) for row, ms in enumerate(series.ms) if ms]
        axes.plot(
            *zip(*points, strict=True),
            linestyle="none",
            label=series.label,
            color=color,
            marker=marker,
            markersize={"floor": 20, "ours": 8}.get(series.style, 5.5),
        )

    axes.set(xscale="log", xlabel="time of one call in ms (lower is better)")
    axes.set(ylim=(len(chart.rows) - 0.5, -0.5), axisbelow=True)
    axes.xaxis.set(major_formatter=FormatStrFormatter("%g"), minor_formatter=NullFormatter())
    axes.set_yticks(range(len(chart.rows)), chart.rows)
    axes.set_title(chart.title, loc="left", fontweight="bold")
    axes.grid(axis="x", color="#dddddd")
    axes.tick_params(axis="y", length=0)
    axes.spines[["top", "left", "right"]].set_visible(False)
    if any(chart.remarks):
        remarks = axes.secondary_yaxis("right")
        remarks.set_yticks(range(len(chart.rows)), chart.remarks)
        remarks.set_ylabel(chart.remarks_title)
        remarks.tick_params(length=0)
        remarks.spines["right"].set_visible(False)
    figure.legend(loc="outside lower center", ncols=4, frameon=False)

    # With a fixed salt and no date, the same results give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "sporos", "svg.fonttype": "none"}):
        figure.savefig(folder / f"{chart.name}.svg", metadata={"Date": None})
    figure.savefig(folder / f"{chart.name}.png", dpi=110)
