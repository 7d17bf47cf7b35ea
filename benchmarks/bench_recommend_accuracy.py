"""The recommender's error and lists, beside Surprise, myfm, implicit and EASE. Nothing is timed."""

from collections import defaultdict

import numpy as np

from benchmarks.harness import Figure, record
from benchmarks.recommend_data import peer_accuracy, public, split, synthetic
from entreval import Recommender

SETS = ("insteval", "itm-rec")
SEEDS = (0, 1, 2)
DISCOUNTS = 1 / np.log2(np.arange(2, 12))
RELEVANCE = {"rated 4 or 5": 4, "any held-out course": 1}


def ndcg(lists, test, least):
    """Mean nDCG@10 over the students of `lists` who have a held-out rating of `least` or more."""
    scores = []
    for student, wanted in test[test.rating >= least].groupby("student").course.agg(set).items():
        if student in lists:
            hits = [course in wanted for course in lists[student]]
            scores.append(DISCOUNTS[: len(hits)] @ hits / DISCOUNTS[: len(wanted)].sum())
    return float(np.mean(scores))


def our_lists(model, ids, students=None):
    lists = model.recommend(ids, students=students).astype({"student": int, "course": int})
    return lists.groupby("student").course.agg(list).to_dict()


def ease_lists(train, shape):
    """EASE as published, on enrolments and on ratings, over a grid of ridges."""
    ratings = np.zeros(shape)
    ratings[train.student, train.course] = train.rating / 5
    for name, x in (("binary", 1.0 * (ratings > 0)), ("rating-weighted", ratings)):
        gram = x.T @ x
        for ridge in (3, 10, 30, 100, 300, 1000, 3000):
            inverse = np.linalg.inv(gram + ridge * np.eye(len(gram)))
            scores = np.where(x > 0, -np.inf, x @ (np.eye(len(gram)) - inverse / np.diag(inverse)))
            yield f"{name}, λ {ridge}", np.argsort(-scores, axis=1)[:, :10]


def known_students(name):
    rows, _students = public(name)
    found, versions = defaultdict(lambda: defaultdict(list)), {}
    for seed in SEEDS:
        train, test = split(rows, seed)
        model = Recommender(random_state=seed).fit(train)
        found["rmse", "ours"][""].append(np.sqrt(np.mean((model.predict(test) - test.rating) ** 2)))
        for peer in ("surprise", "myfm"):
            outcome = peer_accuracy(f"{peer}_errors", name, seed)
            versions[peer] = outcome["version"]
            for setting, error in outcome["rmse"].items():
                found["rmse", peer][setting].append(error)
        ours, als = our_lists(model, None), peer_accuracy("implicit_lists", name, seed)
        versions["implicit"] = als["version"]
        shape = rows.student.max() + 1, rows.course.max() + 1
        rivals = {"implicit": als["lists"], "EASE": dict(ease_lists(train, shape))}
        for relevance, least in RELEVANCE.items():
            found[relevance, "ours"][""].append(ndcg(ours, test, least))
            for peer, settings in rivals.items():
                for setting, lists in settings.items():
                    theirs = {student: lists[student] for student in ours}
                    found[relevance, peer][setting].append(ndcg(theirs, test, least))

    def best(measure, peer):
        pick = min if measure == "rmse" else max
        return pick((np.mean(values), setting) for setting, values in found[measure, peer].items())

    targets = [
        ("rmse", "surprise", "lower", lambda ratio: ratio < 1),
        ("rmse", "myfm", "within 0.5%", lambda ratio: ratio <= 1.005),
    ]
    for relevance in RELEVANCE:
        targets.append((relevance, "implicit", "higher", lambda ratio: ratio > 1))
        targets.append((relevance, "EASE", "at least 99%", lambda ratio: ratio >= 0.99))
    for measure, peer, target, meets in targets:
        (theirs, setting), (ours, _) = best(measure, peer), best(measure, "ours")
        work = f"{name}: RMSE" if measure == "rmse" else f"{name}: nDCG@10, {measure}"
        label = f"{peer} {versions.get(peer, '')}".strip() + f" ({setting})"
        yield compared(work, label, theirs, ours, target, meets)


def compared(work, peer, theirs, ours, target, meets):
    outcome = f"{ours / theirs - 1:+.1%}"
    lost = ours > theirs if "RMSE" in work else ours < theirs
    shown = f"{theirs:.4f}", f"{ours:.4f}"
    return Figure(work, peer, *shown, outcome, target, bool(meets(ours / theirs)), lost)


def new_students(work, rows, students, signal):
    """30% of the students are new. With no `signal`, attributes are dealt out at random."""
    ours, popular = [], defaultdict(list)
    for seed in SEEDS:
        random = np.random.default_rng(seed)
        if not signal:
            students = students.assign(student=random.permutation(students.student))
        new = students.student[random.random(len(students)) < 0.3]
        train, test = rows[~rows.student.isin(new)], rows[rows.student.isin(new)]
        model = Recommender(random_state=seed).fit(train, students[~students.student.isin(new)])
        ours.append(ndcg(our_lists(model, new, students), test, 4))
        for name, weigh in (("most taken", "size"), ("most taken, weighted by rating", "sum")):
            most = train.groupby("course").rating.agg(weigh).nlargest(10).index
            popular[name].append(ndcg(dict.fromkeys(new, most), test, 4))
    theirs, name = max((np.mean(values), name) for name, values in popular.items())
    target = (
        ("higher", lambda ratio: ratio > 1) if signal else ("no lower", lambda ratio: ratio >= 1)
    )
    work = f"New students, {work}: nDCG@10"
    return compared(work, name, theirs, np.mean(ours), *target)


def main():
    figures = [figure for name in SETS for figure in known_students(name)]
    figures += [
        new_students("insteval by semester", *public("insteval"), signal=True),
        new_students("synthetic majors", *synthetic(3000, 300, 45_000), signal=True),
        new_students("insteval, attributes shuffled", *public("insteval"), signal=False),
        new_students("itm-rec, attributes shuffled", *public("itm-rec"), signal=False),
    ]
    record(
        "recommend_accuracy",
        "Recommender: error and lists",
        "Means over three random 70/30 splits, each pair of student and course once. `auto` runs "
        "with its defaults. Each peer is shown at whichever of its settings did best on the test "
        "rows themselves, which favours it. For new students, 30% of the students are held out, "
        "and a hit is a course rated 4 or 5.",
        figures,
    )


if __name__ == "__main__":
    main()
