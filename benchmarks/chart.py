"""The chart of whole training jobs: their speed-ups and peak memory."""

from pathlib import Path

from matplotlib import rc_context, ticker
from matplotlib.figure import Figure

from comparisons import Comparison

LEAST_MEGABYTES = 1  # Smaller changes of the resident size are noise.


def _label(comparison: Comparison) -> str:
    return comparison.job + (", dropout" if comparison.setting.dropout else "")


def draw(comparisons: list[Comparison], path: Path) -> None:
    jobs = list(dict.fromkeys(map(_label, comparisons)))
    graphs = list(dict.fromkeys(comparison.setting.graph for comparison in comparisons))
    figure = Figure(figsize=(9, 1.4 + 0.36 * len(jobs)), layout="constrained")
    speed, memory = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    for i, graph in enumerate(graphs):
        rows = [comparison for comparison in comparisons if comparison.setting.graph == graph]
        heights = [jobs.index(_label(row)) + 0.7 * ((i + 0.5) / len(graphs) - 0.5) for row in rows]
        style = {"color": f"C{i}", "marker": "osD^v"[i % 5], "s": 18}
        speed.hlines(heights, *zip(*(row.spread for row in rows), strict=True), color=f"C{i}")
        speed.scatter([row.speedup for row in rows], heights, label=Path(graph).stem, **style)
        ratios = [
            max(row.ours.megabytes, LEAST_MEGABYTES) / max(row.peer.megabytes, LEAST_MEGABYTES)
            for row in rows
        ]
        memory.scatter(ratios, heights, **style)

    speed.set_title("Speed-up over the fastest peer, and its range", fontsize=10)
    memory.set_title("Peak memory, as a share of that peer's", fontsize=10)
    speed.set_yticks(range(len(jobs)), jobs)
    speed.set_ylim(len(jobs) - 0.5, -0.5)
    figure.legend(loc="outside lower center", ncols=len(graphs), frameon=False)
    for axes in (speed, memory):
        axes.set_xscale("log", base=2)
        axes.xaxis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
        axes.axvline(1, color="black", linewidth=1)
        axes.grid(axis="x", alpha=0.3)
        for row in range(0, len(jobs), 2):
            axes.axhspan(row - 0.5, row + 0.5, color="0.95", zorder=0)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "mxdgl"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
