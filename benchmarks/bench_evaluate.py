"""`entreval.evaluate` against bare NumPy, and `entreval --help` against importing Click."""

import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import entreval
from benchmarks.harness import DATA, Figure, peer, python, record, seconds
from benchmarks.provinces import example

INSTITUTIONS, INDICATORS, DRAWS = 3000, 28, 10_000
METHOD = (
    "3,000 synthetic institutions, 28 indicators and 10,000 draws. The peer is "
    "`(draws @ scores.T).argsort(1).argsort(1)` on arrays that are ready. Ours reads the files, "
    "weighs, draws, ranks and grades, and builds the tables of scores and weights. Best of three; "
    "memory is the peak of a fresh process."
)
ONCE = "import entreval, sys; entreval.evaluate(sys.argv[1]).scores"


def studies() -> dict[str, Path]:
    mixed, measured = example(INSTITUTIONS, 30, seed=1), DATA / "evaluate-measured"
    if not measured.exists():
        measured.mkdir()
        scheme = pd.read_csv(mixed / "scheme.csv")
        leaves = scheme["direction"].notna()
        scheme = scheme[["code", "parent"]].assign(worst=0, best=100)
        scheme.to_csv(measured / "scheme.csv", index=False)
        figures = np.random.default_rng(0).lognormal(3.5, 0.6, (INSTITUTIONS, INDICATORS)).round(2)
        frame = pd.DataFrame(figures, columns=scheme["code"][leaves])
        frame.to_csv(measured / "indicators.csv", index_label="institution")
        shutil.copy(mixed / "experts.csv", measured)
    return {
        "28 measured indicators, a panel of 9": measured,
        "as above, but with 3 years, 225,000 reviews and 90,000 questionnaires to resample": mixed,
    }


def main() -> None:
    random = np.random.default_rng(0)
    draws = random.dirichlet(np.full(INDICATORS, 50), DRAWS)
    scores = random.uniform(0, 100, (INSTITUTIONS, INDICATORS))
    found = studies()
    peaks = [round(1000 * python("-c", ONCE, study)[1]) for study in found.values()]
    bare = seconds(lambda: (draws @ scores.T).argsort(1).argsort(1))
    figures = []
    for (work, study), peak in zip(found.items(), peaks, strict=True):

        def evaluate(study: Path = study) -> object:
            result = entreval.evaluate(study, DRAWS)
            return result.scores, result.weights

        ours = seconds(evaluate)
        figures.append(
            Figure(
                f"Evaluate: {work}",
                peer("numpy", "ranking alone"),
                f"{bare:.2f} s",
                f"{ours:.2f} s, {peak} MB",
                f"{ours / bare:.2f}× the time",
                "at most 1.5×, under 1 GB",
                ours <= 1.5 * bare and peak < 1000,
                lost=ours > bare,
            )
        )
    commands = (
        [sys.executable, "-c", "import click"],
        [Path(sys.executable).parent / "entreval", "--help"],
    )
    click, ours = (seconds(lambda c=c: subprocess.check_output(c), 20) for c in commands)
    figures.append(
        Figure(
            "`entreval --help`",
            peer("click", "import"),
            f"{1000 * click:.0f} ms",
            f"{1000 * ours:.0f} ms",
            f"{ours / click:.2f}× the time",
            "about the same",
            ours <= 1.5 * click,
        )
    )
    record("evaluate", "Evaluation", METHOD, figures)


if __name__ == "__main__":
    main()
