"""Draws the README's chart from the table that time_programs.py prints."""

import argparse
from pathlib import Path

import matplotlib.pyplot as plt
from programs import PROGRAMS

# Each peer's column, under the benchmark's name or the manual's, and its marker.
PEERS = {"CuPy": ("cupy", "o"), "PyTorch": ("torch", "s"), "jax.jit": ("jax.jit", "D")}


def read_times(text: str) -> dict[str, dict[str, str]]:
    """Each program's first row, by the columns' titles."""
    rows = [[it.strip(" *") for it in line.split("|")[1:-1]] for line in text.splitlines()]
    first = next(number for number, row in enumerate(rows) if row and row[0] in PROGRAMS)
    titles = rows[first - 2]
    chosen = rows[first : first + len(PROGRAMS)]
    return {row[0]: dict(zip(titles, row, strict=True)) for row in chosen if row}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", type=Path, help="its output, or docs/performance.md")
    parser.add_argument("chart", type=Path)
    parser.add_argument("--card", default="an H100")
    options = parser.parse_args()
    ratios = {}
    for program, row in read_times(options.table.read_text()).items():
        ours, *peers = (
            float((row.get(title) or row[other]).replace(",", ""))
            for title, (other, _) in {"CUDA": ("cuda:0", ""), **PEERS}.items()
        )
        ratios[program] = [it / ours for it in peers]
    names = sorted(ratios, key=lambda it: min(ratios[it]), reverse=True)

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "ndgpu", "font.size": 8})
    figure, axes = plt.subplots(figsize=(9, 3.6), layout="constrained")
    for column, (title, (_, marker)) in enumerate(PEERS.items()):
        axes.plot(names, [ratios[it][column] for it in names], marker, label=title, markersize=4)
    axes.axhspan(0.3, 1, color="#d62728", alpha=0.1, linewidth=0)
    axes.text(0, 0.5, "ndgpu is slower", color="#a01818", verticalalignment="center")
    axes.set_yscale("log")
    axes.set_ylim(bottom=0.3)
    axes.set_yticks([0.5, 1, 2, 5, 10, 100], ["0.5", "1", "2", "5", "10", "100"])
    axes.set_xticks(range(len(names)), names, rotation=50, ha="right", rotation_mode="anchor")
    axes.set_title(f"How many times as fast ndgpu runs the same code, on {options.card}")
    axes.grid(alpha=0.25)
    axes.legend(ncols=len(PEERS))
    figure.savefig(options.chart, metadata={"Date": None})


if __name__ == "__main__":
    main()
