"""User-based CF at the paper's size, beside Surprise and LensKit."""

from benchmarks.harness import Figure, record, seconds
from benchmarks.recommend_data import ask_peer, synthetic
from entreval import Recommender

WORK = "1,963 × 3,524, 196,352 ratings: fit, and top 10 for all"


def main():
    rows, _students = synthetic(1963, 3524, 196_352)
    assert len(rows) == 196_352

    def fit_and_list(method):
        return seconds(lambda: Recommender(method).fit(rows).recommend(top=10))

    ours = fit_and_list("user-cf")
    figures = []
    for peer, what, times in (("surprise", "KNNWithMeans", 20), ("lenskit", "user kNN", 2)):
        outcome = ask_peer(f"{peer}_time", rows, rows[:0])
        theirs, ratio = outcome["seconds"], outcome["seconds"] / ours
        figures.append(
            Figure(
                f"User CF, {WORK}",
                f"{peer} {outcome['version']} {what}",
                f"{theirs:.1f} s",
                f"{ours:.2f} s",
                f"{ratio:.1f}× as fast",
                f"{times}×",
                ratio >= times,
            )
        )
    figures.append(Figure(f"`auto`, {WORK}", "", "", f"{fit_and_list('auto'):.1f} s", ""))
    record(
        "recommend",
        "Recommender: speed",
        "Synthetic ratings, from a DataFrame to every student's list. Each library scores every "
        "course from the 30 nearest students who rated it. Surprise's lists are timed on every "
        "40th student and scaled up; LensKit has the better of one process and one a core.",
        figures,
    )


if __name__ == "__main__":
    main()
