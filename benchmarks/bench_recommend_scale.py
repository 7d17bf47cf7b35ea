"""The `recommend` job on a million students, from CSV files: its time and peak memory."""

import tempfile

import pyarrow as pa
from pyarrow import csv

from benchmarks.harness import Figure, command, record
from benchmarks.recommend_data import FOLDER, synthetic

SIZES = (250_000, 1_000_000)
COURSES, RATINGS_EACH = 5000, 20


def files(students):
    paths = FOLDER / f"ratings-{students}.csv", FOLDER / f"students-{students}.csv"
    if not paths[1].exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        tables = synthetic(students, COURSES, RATINGS_EACH * students)
        for rows, path in zip(tables, paths, strict=True):
            rows["student"] += 2_027_000_000
            csv.write_csv(pa.Table.from_pandas(rows), path, csv.WriteOptions(quoting_style="none"))
    return paths


def measured(students):
    ratings, attributes = files(students)
    with tempfile.TemporaryDirectory(dir=FOLDER) as out:
        seconds, gigabytes = command("recommend", ratings, "--students", attributes, "--out", out)
    work = (
        f"`auto`: {students:,} students, {RATINGS_EACH * students:,} ratings, {COURSES:,} courses"
    )
    target = ("under 4 GB", gigabytes < 4) if students == SIZES[-1] else ()
    return Figure(work, "", "", f"{seconds:.0f} s", f"{gigabytes:.1f} GB at peak", *target)


def main():
    record(
        "recommend_scale",
        "Recommender: a million students",
        "The whole command, from synthetic CSV files to the saved model and ten courses for each "
        "student. Memory is the process's peak resident size.",
        [measured(students) for students in SIZES],
    )


if __name__ == "__main__":
    main()
