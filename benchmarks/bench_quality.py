"""The quality model and the whole quality job, beside plain scikit-learn."""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks import harness
from benchmarks.plain_quality import TOPICS, PlainModel
from benchmarks.synthetic_survey import survey
from entreval import QualityIndexModel
from entreval.threads import cores
from entreval_jobs.kinds.quality import KIND

PEER = harness.peer("scikit-learn")
AUC_ALLOWANCE = 0.005


def _figure(work: str, times: tuple[float, float], areas: tuple[float, float], target: int):
    ratio = times[0] / times[1]
    theirs, ours = (f"{t:.2f} s, AUC {area:.4f}" for t, area in zip(times, areas, strict=True))
    met = bool(ratio >= target and areas[1] >= areas[0] - AUC_ALLOWANCE)
    return harness.Figure(work, PEER, theirs, ours, f"{ratio:.1f}×", f"{target}×", met)


def pooled() -> harness.Figure:
    rows, fresh = survey(50, 2000, seed=1), survey(50, 1000, seed=2)
    ours, plain = QualityIndexModel(TOPICS, random_state=0), []
    times = (
        harness.seconds(lambda: plain.append(PlainModel(rows, cores())), 2),
        harness.seconds(lambda: ours.fit(rows, rows["outcome"])),
    )
    scores = (plain[0].probability(fresh), ours.predict_proba(fresh)[:, 1])
    areas = tuple(roc_auc_score(fresh["outcome"], each) for each in scores)
    return _figure("Pooled quality model, 100,000 answers × 17 items", times, areas, 5)


def _timed(*arguments: object) -> float:
    return harness.python("-m", *arguments)[0]


def whole_job(folder: Path) -> list[harness.Figure]:
    rows, fresh = survey(100, 2000, seed=3), survey(100, 2000, seed=4)
    fresh = fresh[fresh["institution"].str.endswith("0")].reset_index(drop=True)
    path, new, out = folder / "survey.csv", folder / "fresh.csv", folder / "out"
    rows.to_csv(path, index=False)
    fresh.to_csv(new, index=False)
    loop, pool = (_timed("benchmarks.plain_quality", path, part) for part in ("loop", "pooled"))
    ours = _timed("entreval_services", "quality", path, "--target", "outcome", "--out", out)
    predicted, areas = KIND.predict(out, new)["own_tqe"], []
    for name, test in fresh.groupby("institution"):
        plain = PlainModel(rows[rows["institution"] == name]).probability(test)
        areas.append([roc_auc_score(test["outcome"], s) for s in (plain, predicted[test.index])])
    means, work = tuple(np.mean(areas, axis=0)), "The quality job, 100 universities × 2,000 answers"
    return [
        _figure(f"{work}; the peer fits every model", (loop + pool, ours), means, 2),
        _figure(f"{work}; the peer skips the pooled model", (loop, ours), means, 2),
    ]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        figures = [pooled(), *whole_job(Path(folder))]
    method = (
        "Synthetic answers. The peer is five 100-tree forests with leaves of 20 and a logit on "
        "their out-of-bag indices, on every core; over universities, it is a joblib loop. The job "
        "and the peer's scripts are timed from the start of their processes. Only entreval's time "
        "includes cross-validation and, in the job, screening, reliability, item importance, saved "
        "models and 101 reports. Its pooled forests have 100 trees, and a university's own 20. "
        "AUC is on fresh answers; for the job, it is the mean over ten universities' own models."
    )
    harness.record("quality", "Quality indices", method, figures)


if __name__ == "__main__":
    main()
