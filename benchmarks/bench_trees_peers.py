"""C4.5 beside Weka's J48 and Quinlan's C5.0."""

import re
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.harness import Figure, record, seconds
from benchmarks.peers import c50, weka
from benchmarks.tree_data import answers, measurements
from entreval import C45Classifier

_C50 = """
files <- commandArgs(TRUE)
train <- read.csv(files[1]); test <- read.csv(files[2]); last <- ncol(train)
model <- C50::C5.0(train[-last], factor(train[[last]]))
cat(sub(" secs.*", "", sub(".*Time: ", "", model$output)), "",
    mean(predict(model, test[-last]) == test[[last]]), "", format(packageVersion("C50")))
"""


def _write(x, y, path):
    """As CSV, and as ARFF beside it."""
    x.assign(label=y).to_csv(path, index=False)
    classes = ",".join(map(str, range(y.max() + 1)))
    header = ["@relation synthetic", *(f"@attribute {name} numeric" for name in x)]
    header += [f"@attribute label {{{classes}}}", "@data", path.read_text().split("\n", 1)[1]]
    path.with_suffix(".arff").write_text("\n".join(header))


def _j48(train, test):
    java = ["java", "-Xmx12g", "-cp", weka()]
    files = ["-t", train.with_suffix(".arff"), "-T", test.with_suffix(".arff")]
    text = subprocess.check_output([*java, "weka.classifiers.trees.J48", *files, "-o"], text=True)
    version = subprocess.check_output([*java, "weka.core.Version"], text=True).split()[0]
    time = re.search(r"Time taken to build model: ([\d.]+)", text)[1]
    accuracy = re.findall(r"Correctly Classified Instances +\d+ +([\d.]+)", text)[-1]
    return f"Weka {version} J48", float(time), float(accuracy) / 100


def _c50(train, test):
    output = subprocess.check_output([c50(), "-e", _C50, train, test], text=True)
    time, accuracy, version = output.split()
    return f"C5.0 (R C50 {version})", float(time), float(accuracy)


def _figures(work, generate, rows, peers):
    known, new, ours = generate(rows, 0), generate(100_000, 1), C45Classifier()
    our_time, our_accuracy = seconds(partial(ours.fit, *known)), ours.score(*new)
    with tempfile.TemporaryDirectory() as folder:
        train, test = Path(folder, "train.csv"), Path(folder, "test.csv")
        _write(*known, train)
        _write(*new, test)
        results = [run(train, test) for run in peers]
    return [
        Figure(
            f"Fit {work}",
            name,
            f"{time:.1f} s, {accuracy:.1%} right",
            f"{our_time:.2f} s, {our_accuracy:.1%} right",
            f"{time / our_time:.1f}×, {100 * (our_accuracy - accuracy):+.1f} points",
            lost=accuracy - our_accuracy > 0.001,
        )
        for name, time, accuracy in results
    ]


def main():
    figures = [
        *_figures("1M × 28 answers from 1 to 5", answers, 1_000_000, [_c50]),
        *_figures("100k × 28 answers from 1 to 5", answers, 100_000, [_j48, _c50]),
        *_figures("200k × 20 continuous", measurements, 200_000, [_c50]),
        *_figures("50k × 20 continuous", measurements, 50_000, [_j48, _c50]),
    ]
    method = (
        "Synthetic tables with noisy labels; every tree has its defaults. The peers use one core, "
        "and their times are those that they report, from one run: J48's leaves out reading, and "
        "C5.0's is its C core's, without R. Accuracy is on 100,000 new rows. J48 runs on the "
        "smaller tables alone, to keep the benchmark to a few minutes."
    )
    record("trees_peers", "C4.5 beside J48 and C5.0", method, figures)


if __name__ == "__main__":
    main()
