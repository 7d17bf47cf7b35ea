"""The whole `tree` job on tables that are far larger than its memory."""

import tempfile

from benchmarks.harness import DATA, Figure, command, record
from benchmarks.tree_data import answers_file

_SIZES = (25_000_000, 100_000_000)
_OPTIONS = ("--target", "label", "--engine", "local", "--memory", "1GB", "--max-depth", "10")


def _run(rows):
    with tempfile.TemporaryDirectory(dir=DATA) as out:
        return command("tree", answers_file(rows), *_OPTIONS, "--out", out)


def main():
    results = {rows: _run(rows) for rows in _SIZES}
    figures = [
        Figure(
            f"{rows // 10**6}M × 28 to depth 10, `--memory 1GB`",
            "",
            "",
            f"{seconds:.0f} s",
            f"peak RSS {peak:.2f} GB",
            "under 1.5 GB",
            peak < 1.5,
        )
        for rows, (seconds, peak) in results.items()
    ]
    fewer, more = (seconds / rows for rows, (seconds, _peak) in results.items())
    shown = f"{1e6 * fewer:.2f} s, then {1e6 * more:.2f} s"
    linear = ("linear: within 1.25×", more / fewer <= 1.25)
    figures.append(Figure("Time for each 1M rows", "", "", shown, f"{more / fewer:.2f}×", *linear))
    method = (
        "`entreval tree --engine local` on synthetic answers in Parquet, from start to exit: "
        "the tree, its held-out accuracy, rules, statistics and report. One run each."
    )
    record("trees_streamed", "C4.5 out of memory", method, figures)


if __name__ == "__main__":
    main()
