"""The recommender's peers, run by the Python of their own environment.

    python recommend_peers.py PEER TRAIN.parquet TEST.parquet

Students and courses are numbered from 0. The last line printed is the outcome, in JSON.
"""

import json
import sys
import time
from importlib.metadata import version

import numpy as np
import pandas as pd
from scipy import sparse

NEIGHBOURS, TOP = 30, 10


def _rmse(predicted, train, test):
    within = np.clip(predicted, train.rating.min(), train.rating.max())
    return float(np.sqrt(np.mean((within - test.rating) ** 2)))


def _shape(train, test):
    both = pd.concat([train, test])
    return both.student.max() + 1, both.course.max() + 1


def _surprise_set(train):
    import surprise

    reader = surprise.Reader(rating_scale=(train.rating.min(), train.rating.max()))
    return surprise.Dataset.load_from_df(train, reader).build_full_trainset()


def surprise_errors(train, test):
    """The RMSE of each of Surprise's stronger methods, at several settings."""
    import surprise

    quiet = {"verbose": False}
    methods = {"SVD++": surprise.SVDpp(n_factors=10, reg_all=0.1, random_state=0)}
    for students, courses in ((15, 10), (10, 5), (5, 5), (3, 10)):
        biases = {"reg_u": students, "reg_i": courses}
        methods[f"BaselineOnly {students}/{courses}"] = surprise.BaselineOnly(biases, **quiet)
    for shrinkage in (0.02, 0.1, 0.2):
        methods[f"SVD {shrinkage}"] = surprise.SVD(20, 30, reg_all=shrinkage, random_state=0)
    for by_user in (True, False):
        similarity = {"name": "pearson_baseline", "user_based": by_user}
        name = f"KNNBaseline by {'user' if by_user else 'item'}"
        methods[name] = surprise.KNNBaseline(60, 5, sim_options=similarity, **quiet)
    data, pairs = _surprise_set(train), list(test.itertuples(index=False, name=None))
    errors = {
        name: _rmse([guess.est for guess in method.fit(data).test(pairs)], train, test)
        for name, method in methods.items()
    }
    return {"version": version("scikit-surprise"), "rmse": errors}


def myfm_errors(train, test):
    """Bayesian factorisation by Gibbs sampling: plain, and with who rated what as features."""
    import myfm

    shape = _shape(train, test)
    taken = sparse.csr_matrix((np.ones(len(train)), (train.student, train.course)), shape)
    errors = {}
    for name, implicit in (("plain", False), ("with implicit features", True)):
        sides, groups = [], []
        for rated in (taken, taken.T.tocsr()):
            scaled = sparse.diags(np.maximum(rated.getnnz(axis=1), 1) ** -0.5) @ rated
            parts = [sparse.identity(rated.shape[0]), *([scaled] if implicit else [])]
            sides.append(sparse.hstack(parts, format="csr"))
            groups += [part.shape[1] for part in parts]

        def blocks(rows, sides=sides):
            codes = (rows.student.to_numpy(), rows.course.to_numpy())
            return [myfm.RelationBlock(*pair) for pair in zip(codes, sides, strict=True)]

        model = myfm.MyFMRegressor(rank=10, random_seed=0)
        ratings = train.rating.to_numpy(float)
        model.fit(None, ratings, blocks(train), n_iter=300, n_kept_samples=280, group_shapes=groups)
        errors[name] = _rmse(model.predict(None, blocks(test)), train, test)
    return {"version": version("myfm"), "rmse": errors}


def implicit_lists(train, test):
    """Every student's top courses, at each of a grid of settings."""
    from implicit.als import AlternatingLeastSquares
    from threadpoolctl import threadpool_limits

    shape = _shape(train, test)
    weights = (train.rating / train.rating.max()).to_numpy(np.float32)
    taken = sparse.csr_matrix((weights, (train.student, train.course)), shape)
    lists = {}
    with threadpool_limits(1, "blas"):
        for factors in (8, 32, 64):
            for shrinkage, alpha in ((1, 2), (10, 5), (30, 10)):
                model = AlternatingLeastSquares(
                    factors, shrinkage, alpha, num_threads=1, random_state=0
                )
                model.fit(taken, show_progress=False)
                courses, _scores = model.recommend(np.arange(shape[0]), taken, N=TOP)
                lists[f"{factors} factors, λ {shrinkage}, α {alpha}"] = courses.tolist()
    return {"version": version("implicit"), "lists": lists}


def surprise_time(train, _test):
    """Seconds to fit and list for all. The lists are timed on every 40th student, and scaled."""
    import surprise

    start = time.perf_counter()
    data = _surprise_set(train)
    method = surprise.KNNWithMeans(NEIGHBOURS, sim_options={"name": "pearson"}, verbose=False)
    method.fit(data)
    fitted = time.perf_counter()
    sample = range(0, data.n_users, 40)
    for student in sample:
        taken = {course for course, _rating in data.ur[student]}
        others = [course for course in data.all_items() if course not in taken]
        sorted(((method.estimate(student, course)[0], course) for course in others), reverse=True)
    listing = (time.perf_counter() - fitted) * data.n_users / len(sample)
    return {"version": version("scikit-surprise"), "seconds": fitted - start + listing}


def lenskit_time(train, _test):
    """Seconds to fit and list for all: the better of one process and one for each core."""
    import os

    from lenskit import batch, topn_pipeline
    from lenskit.data import from_interactions_df
    from lenskit.knn import UserKNNScorer

    rows = train.rename(columns={"student": "user_id", "course": "item_id"})
    timings = []
    for processes in (1, len(os.sched_getaffinity(0))):
        start = time.perf_counter()
        pipeline = topn_pipeline(UserKNNScorer(max_nbrs=NEIGHBOURS), n=TOP)
        pipeline.train(from_interactions_df(rows))
        batch.recommend(pipeline, rows.user_id.unique().tolist(), TOP, n_jobs=processes)
        timings.append(time.perf_counter() - start)
    return {"version": version("lenskit"), "seconds": min(timings)}


if __name__ == "__main__":
    work, *paths = sys.argv[1:]
    print("\n" + json.dumps(globals()[work](*map(pd.read_parquet, paths))))
