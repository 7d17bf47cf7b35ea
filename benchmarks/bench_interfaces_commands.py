"""The commands that are no jobs, loading each model, reading a workbook, and the first compile."""

import tempfile
from pathlib import Path

import pandas as pd

import entreval
from benchmarks.harness import DATA, Figure, command, peer, record, seconds
from benchmarks.provinces import example, model_jobs
from entreval_jobs.kinds import load_kind
from entreval_jobs.local import run_job

METHOD = (
    "Each command is a new process, so its time includes start-up. The studies are synthetic: 300 "
    "and 3,000 universities. The models are those of 12 universities, applied to their own 4,800 "
    "students and to ten times as many rows. The first `province` runs every kind of job, on three "
    "universities, and compiles every kernel that they use. Single runs."
)


def growth(work: str, usual: tuple[float, float], tenfold: tuple[float, float]) -> Figure:
    theirs, ours = (f"{time:.1f} s, {1000 * peak:.0f} MB" for time, peak in (usual, tenfold))
    ratio = tenfold[0] / usual[0]
    work, outcome = f"{work}, at ten times the usual size", f"{ratio:.1f}× the time"
    return Figure(work, "the usual size", theirs, ours, outcome, "at most 10×", ratio <= 10)


def yearly_commands(institutions: int, out: Path) -> dict[str, tuple[float, float]]:
    study, draft, edition = example(institutions, 10), out / "draft", out / "edition"
    command("evaluate", study, "--out", draft)
    lines = (
        ("example", out / "example", "--institutions", institutions, "--students", 10),
        ("check", study),
        ("goalposts", study, "--out", out / "scheme.csv"),
        ("forms", study, "--out", out / "forms"),
        ("publish", draft, "--out", edition),
        ("replay", edition),
        ("diff", edition, draft, "--out", out / "changes.xlsx"),
    )
    return {line[0]: command(*line) for line in lines}


def predictions(out: Path):
    for kind, values in model_jobs(example(12, 400)).items():
        run_job(kind, load_kind(kind).params(**values), out / kind)
        table, tenfold = next(iter(values.values())), out / "tenfold.csv"
        rows = pd.read_csv(table, dtype=str, keep_default_na=False)
        copies = [rows] * 10
        if kind == "cluster":  # it takes each student once
            copies = [rows.assign(student=rows["student"] + f"-{at}") for at in range(10)]
        pd.concat(copies).to_csv(tenfold, index=False)
        runs = (command("predict", out / kind, t, "--out", out / "p.csv") for t in (table, tenfold))
        yield growth(f"`predict` with a `{kind}` model", *runs)


def workbook() -> Figure:
    book = DATA / "survey.xlsx"
    if not book.exists():
        pd.read_csv(example(120, 400) / "survey.csv").to_excel(book, index=False)
    rows, columns = entreval.read_table(book).shape
    ours = seconds(lambda: entreval.read_table(book))
    theirs = seconds(lambda: pd.read_excel(book, engine="calamine"))
    return Figure(
        f"Reading a workbook of {rows:,} × {columns}, best of three",
        peer("pandas", "with calamine, checking nothing"),
        f"{theirs:.2f} s",
        f"{ours:.2f} s",
        f"{ours / theirs:.2f}× the time",
        lost=ours > theirs,
    )


def first_compile(out: Path) -> Figure:
    line = ("province", example(3, 200), "--out", out / "first")
    cold, warm = (command(*line, NUMBA_CACHE_DIR=str(out / "cache"))[0] for _run in range(2))
    work, outcome = "The first `province` after installing", f"{cold - warm:.0f} s to compile, once"
    return Figure(work, "the second", f"{warm:.1f} s", f"{cold:.1f} s", outcome)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder)
        usual, tenfold = (yearly_commands(size, out / str(size)) for size in (300, 3000))
        figures = [growth(f"`{name}`", usual[name], tenfold[name]) for name in usual]
        figures += [*predictions(out), workbook(), first_compile(out)]
    record("interfaces_commands", "Commands, models and start-up", METHOD, figures)


if __name__ == "__main__":
    main()
