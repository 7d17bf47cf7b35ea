"""The estimators on shapes that they are not made for, beside scikit-learn."""

import warnings
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.datasets import make_classification
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.tree import DecisionTreeClassifier

from benchmarks.harness import Figure, peer, record, seconds
from entreval import C45Classifier, GABPClassifier, GAKMeans

METHOD = (
    "Random rows for clustering, and scikit-learn's `make_classification` for the rest, with "
    "accuracy on as many new rows. Every method has its defaults. The best of three fits."
)


def compared(work: str, name: str, models: tuple, data: tuple, verdict) -> Figure:
    theirs, ours = (seconds(partial(model.fit, *data)) for model in models)
    shown = (f"{t:.3f} s, {verdict(m)}" for t, m in zip((theirs, ours), models, strict=True))
    outcome = f"{theirs / ours:.1f}×" if theirs >= ours else f"{ours / theirs:.1f}× the time"
    return Figure(work, peer("scikit-learn", name), *shown, outcome, lost=ours > theirs)


def clustering():
    random = np.random.default_rng(7)
    cases = {
        "150 × 4": (random.normal(size=(150, 4)), 3),
        "100 × 20,000": (random.normal(size=(100, 20_000)), 5),
        "2,000 × 8": (random.normal(size=(2000, 8)), 500),
        "2,000 × 50,000, five values a row": (
            sparse.random_array((2000, 50_000), density=1e-4, format="csr", rng=random),
            10,
        ),
    }
    for shape, (x, k) in cases.items():
        models = KMeans(k, n_init=10, random_state=0), GAKMeans(k, random_state=0)
        work = f"GA-K-means, {shape}, K = {k}"
        yield compared(work, "KMeans(n_init=10)", models, (x,), lambda m: f"SSE {m.inertia_:,.0f}")


def classifying():
    pairs = {
        "C4.5": ("entropy tree", DecisionTreeClassifier(criterion="entropy"), C45Classifier()),
        "GA-BP": ("MLPClassifier", MLPClassifier((14,), "tanh"), GABPClassifier(random_state=0)),
    }
    for method, (name, theirs, ours) in pairs.items():
        for rows, columns, classes in ((200, 3000, 2), (1000, 20, 20)):
            x, y = make_classification(
                2 * rows, columns, n_informative=10, n_classes=classes, random_state=7
            )
            yield compared(
                f"{method}, {rows:,} × {columns:,}, {classes} classes",
                name,
                (theirs.set_params(random_state=0), ours),
                (x[:rows], y[:rows]),
                lambda model, new=(x[rows:], y[rows:]): f"{model.score(*new):.1%} right",
            )


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    record("shapes", "Awkward shapes", METHOD, [*clustering(), *classifying()])


if __name__ == "__main__":
    main()
