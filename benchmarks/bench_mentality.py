"""GA-BP beside scikit-learn's MLPClassifier, with the same hidden layer."""

import tracemalloc
import warnings
from functools import partial

from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import roc_auc_score
from sklearn.neural_network import MLPClassifier

from benchmarks import harness
from benchmarks.synthetic_survey import MENTALITY, survey
from entreval import GABPClassifier


def _data(rows: int, seed: int):
    frame = survey(1, rows, seed, MENTALITY, "M")
    return (frame.filter(like="M").to_numpy(float) - 3) / 2, frame["outcome"].to_numpy()


def _measured(model, rows: int) -> tuple[float, str]:
    (X, y), (fresh, truth) = _data(rows, 1), _data(20_000, 2)
    seconds = harness.seconds(partial(model.fit, X, y), 3 if rows < 1000 else 1)
    area = roc_auc_score(truth, model.predict_proba(fresh)[:, 1])
    return seconds, f"{seconds:.2f} s, AUC {area:.4f}"


def _ratio(theirs: float, ours: float) -> str:
    return f"{theirs / ours:.1f}×" if theirs >= ours else f"{ours / theirs:.1f}× slower"


def memory() -> harness.Figure:
    X, y = _data(50_000, 1)
    tracemalloc.start()
    GABPClassifier(generations=2, max_iter=2, random_state=0).fit(X, y)
    peak, whole = tracemalloc.get_traced_memory()[1] / 2**20, len(X) * 351 * 8 / 2**20
    tracemalloc.stop()
    work, peer = "GA-BP's peak memory, 50,000 × 23", "The whole Jacobian in doubles, calculated"
    return harness.Figure(work, peer, f"{whole:.0f} MB", f"{peak:.0f} MB", _ratio(whole, peak))


def main() -> None:
    warnings.simplefilter("ignore", ConvergenceWarning)
    figures = []
    for rows in (528, 50_000):
        ours = {
            "GA-BP": _measured(GABPClassifier(random_state=0), rows),
            "Plain BP": _measured(GABPClassifier(generations=0, random_state=0), rows),
        }
        for solver in ("adam", "lbfgs"):
            mlp = MLPClassifier(
                (14,),
                "tanh",
                solver=solver,
                alpha=1.0 if solver == "lbfgs" else 1e-4,
                random_state=0,
            )
            peer, theirs = (
                harness.peer("scikit-learn", f"MLPClassifier, {solver}"),
                _measured(mlp, rows),
            )
            for name, (seconds, shown) in ours.items():
                if name == "GA-BP" or solver == "adam":
                    work, ratio = f"{name}, {rows:,} × 23", _ratio(theirs[0], seconds)
                    lost = seconds > theirs[0]
                    figures.append(harness.Figure(work, peer, theirs[1], shown, ratio, lost=lost))
    method = (
        "Synthetic answers, 14 tanh units, and AUC on 20,000 fresh rows. GA-BP's time includes the "
        "whole GA (50 networks for 100 generations, scored on 600 rows at most) and the choice of "
        "weight decay; plain BP is the same without the GA. MLPClassifier has its defaults, but "
        "for a penalty of 1 under L-BFGS. There is no speed target."
    )
    harness.record("mentality", "GA-BP", method, [*figures, memory()])


if __name__ == "__main__":
    main()
