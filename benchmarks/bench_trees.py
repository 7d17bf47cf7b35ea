"""C4.5 in memory, beside scikit-learn's entropy tree."""

import subprocess
import sys
from functools import partial

from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Figure, peer, record, seconds
from benchmarks.tree_data import answers, measurements
from entreval import C45Classifier

_PEER = peer("scikit-learn", "entropy tree")
_FIRST_FIT = """
import time, numpy, entreval.trees.classifier as trees
start = time.perf_counter()
trees.C45Classifier().fit(numpy.eye(9), numpy.arange(9) % 2).predict(numpy.eye(9))
print(time.perf_counter() - start)
"""


def _models():
    return DecisionTreeClassifier(criterion="entropy", random_state=0), C45Classifier()


def _ratio(work, theirs, ours, least):
    target = f"at least {least}×" if least > 1 else "no slower"
    shown = [f"{time:.2f} s" if time > 0.1 else f"{1000 * time:.1f} ms" for time in (theirs, ours)]
    return Figure(work, _PEER, *shown, f"{theirs / ours:.1f}×", target, theirs / ours >= least)


def _large(work, generate, rows, least):
    (x, y), new = generate(rows, 0), generate(1_000_000, 1)
    theirs, ours = models = _models()
    fits = seconds(partial(theirs.fit, x, y), 1), seconds(partial(ours.fit, x, y))
    accuracies = [model.score(*new) for model in models]
    gain = accuracies[1] - accuracies[0]
    shown = [f"{accuracy:.1%}" for accuracy in accuracies]
    predictions = [seconds(partial(model.predict, new[0])) for model in models]
    return [
        _ratio(f"Fit {work}", *fits, least),
        Figure("Its accuracy", _PEER, *shown, f"{100 * gain:+.1f} points", "higher", gain > 0),
        _ratio("Predict 1M rows with it", *predictions, 1),
    ]


def _small(work, generate):
    x, y = generate(1000, 2)
    return _ratio(f"Fit {work}", *(seconds(partial(m.fit, x, y), 50) for m in _models()), 1)


def main():
    C45Classifier().fit(*answers(20_000, 3)).predict(answers(9, 3)[0])
    again = float(subprocess.check_output([sys.executable, "-c", _FIRST_FIT]))
    figures = [
        *_large("1M × 28 answers from 1 to 5", answers, 1_000_000, 10),
        *_large("200k × 20 continuous", measurements, 200_000, 4),
        _small("1,000 × 28 answers", answers),
        _small("1,000 × 20 continuous", measurements),
        Figure("First fit in a later process", "", "", f"{again:.2f} s", "loads the compiled code"),
    ]
    method = (
        "Synthetic tables with noisy labels, from a DataFrame, with encoding and pruning timed. "
        "Both trees have their defaults, but for scikit-learn's criterion; its tree uses one core. "
        "Accuracy is on 1M new rows. Times are the best of several; its large fits run once."
    )
    record("trees", "C4.5 in memory", method, figures)


if __name__ == "__main__":
    main()
