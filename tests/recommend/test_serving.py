"""Lists over HTTP, and students' choices, on real servers."""

import io
import shutil
from pathlib import Path

import pandas as pd
import pytest

from entreval.synthetic.province import write_example
from scripts.cluster import CORE, lacking
from tests.recommend.campus import campus, province, written
from tests.service.servers import embedded, expect, running


@pytest.fixture(scope="module")
def single():
    with embedded() as server:
        yield server


def trained(api, folder, tables, **params):
    inputs = {name: api.upload(path) for name, path in written(folder, tables).items()}
    return again(api, inputs | params)


def again(api, params):
    job = api.submit("recommend", **params)
    api.result(job)
    return f"/jobs/{job['id']}", params


def saved_lists(api, job):
    return pd.read_csv(io.BytesIO(api.get(f"{job}/files/recommendations.csv").content))


def courses(answer):
    return [item["course"] for item in expect(answer)["items"]]


@pytest.fixture(scope="module")
def provincial(single, tmp_path_factory):
    analyst = single.client()
    return trained(analyst, tmp_path_factory.mktemp("province"), province(), by="institution")


@pytest.fixture(scope="module")
def own(single, tmp_path_factory):
    api = single.client("university", "U")
    return api, *trained(api, tmp_path_factory.mktemp("own"), campus(prefix="2027/"))


def test_a_students_list_is_the_one_that_the_job_wrote(own):
    api, job, _params = own
    lists = saved_lists(api, job).query("student == '2027/4'").drop(columns="student")
    items = expect(api.get(f"{job}/recommendations/2027/4", params={"top": 4}))["items"]
    assert pd.DataFrame(items)[list(lists)].to_dict("list") == lists[:4].to_dict("list")
    assert items[0]["name"].startswith("Art part")
    assert len(courses(api.get(f"{job}/recommendations/2027/4", params={"top": 25}))) == 25
    assert {item["basis"] for item in api.items(f"{job}/recommendations/99")} == {"fallback"}
    for wrong in ("2027/4?top=0", "2027/4?top=101", "%20", "x" * 300):
        expect(api.get(f"{job}/recommendations/{wrong}"), 422)


def test_a_new_student_is_served_from_attributes_alone(own):
    api, job, _params = own

    def ask(**attributes):
        return api.post(f"{job}/recommendations", json={"attributes": attributes, "top": 3})

    assert api.items(f"{job}/student-attributes") == [
        {"name": "major", "values": ["Art", "Law", "Science"]}
    ]
    assert all(course.startswith("Law") for course in courses(ask(major="law", shoe=40, hall="N")))
    assert expect(ask())["items"][0]["basis"] == "fallback"
    assert expect(ask(major=None, shoe="big"), 422)["errors"][0]["field"] == "attributes.shoe"
    assert "major" in expect(ask(mayor="Law"), 422)["detail"]


def test_a_university_reaches_its_own_students_alone(single, provincial, own):
    job, analyst = provincial[0], single.client()
    a, b, c = (single.client("university", name) for name in "ABC")
    assert {course[0] for course in courses(a.get(f"{job}/recommendations/s1"))} == {"A"}
    # Only A has a student s80: to B they are a stranger.
    assert expect(analyst.get(f"{job}/recommendations/s80"))["institution"] == "A"
    strangers = b.items(f"{job}/recommendations/s80")
    assert {(item["course"][0], item["basis"]) for item in strangers} == {("B", "fallback")}
    expect(analyst.get(f"{job}/recommendations/s1"), 422)
    assert courses(analyst.get(f"{job}/recommendations/s1?institution=B"))[0][0] == "B"
    expect(analyst.get(f"{job}/recommendations/s1?institution=C"), 404)

    expect(b.get(f"{job}/recommendations/s80?institution=A"), 403)
    expect(b.post(f"{job}/recommendations", json={"institution": "A"}), 403)
    expect(b.get(f"{job}/student-attributes?institution=A"), 403)
    expect(b.delete("/students/s80?institution=A"), 403)
    expect(b.put("/opt-outs/s80?institution=A"), 403)
    expect(c.get(f"{job}/recommendations/s1"), 404)
    expect(a.get(f"{own[1]}/recommendations/2027/4"), 404)
    expect(a.get(f"{job}/files/recommendations.csv"), 404)


def test_opting_out_holds_at_once_and_can_be_undone(own):
    api, job, _params = own
    path = f"{job}/recommendations/2027/5"
    personal = expect(api.get(path))
    expect(api.put("/opt-outs/2027/5"), 204)
    assert all("opted out" in item["reason"] for item in api.items(path))
    expect(api.delete("/opt-outs/2027/5"), 204)
    assert expect(api.get(path)) == personal


def test_opting_back_in_holds_on_a_model_trained_meanwhile(own):
    api, _job, params = own
    expect(api.put("/opt-outs/2027/6"), 204)
    job = again(api, params)[0]
    assert set(saved_lists(api, job).query("student == '2027/6'").basis) == {"fallback"}
    expect(api.delete("/opt-outs/2027/6"), 204)
    assert api.items(f"{job}/recommendations/2027/6")[0]["basis"] != "fallback"


def test_a_deleted_student_is_gone_from_the_next_model_at_their_university_alone(
    single, provincial
):
    (job, params), analyst, b = provincial, single.client(), single.client("university", "B")
    expect(b.delete("/students/s2"), 204)
    expect(analyst.get(f"{job}/recommendations/s2?institution=B"), 404)
    expect(analyst.get(f"{job}/recommendations/s2?institution=A"))
    expect(b.delete("/opt-outs/s2"), 409)

    given = analyst.upload(b"institution,student,choice\nA,s3,deleted\n", "choices.csv")
    later = again(analyst, params | {"choices": given})[0]
    homes = saved_lists(analyst, later).groupby("student").institution.agg(set)
    assert (homes["s2"], homes["s3"], homes["s4"]) == ({"A"}, {"B"}, {"A", "B"})
    assert '"s2"' not in analyst.get(f"{later}/files/universities/B/model.json").text
    assert "s2" not in [entry["subject"] for entry in single.client("admin").items("/audit")]
    expect(b.put("/students/s2"), 204)
    expect(b.get(f"{job}/recommendations/s2"))


@pytest.mark.cluster
def test_lists_come_from_redis_leave_it_on_deletion_and_outlive_it(tmp_path, missing):
    if lacking(CORE):
        missing("Redis or PostgreSQL is not installed")
    with running() as server, server.redis("cache") as redis:
        api = server.client("university", "U")
        job, params = trained(api, tmp_path, campus(60))
        first = courses(api.get(f"{job}/recommendations/s41"))

        def cached():
            return [(n, f) for n in redis.keys("run:*") for f in redis.hkeys(n) if b'"s41"' in f]

        ((name, field),) = cached()
        redis.hset(name, field, redis.hget(name, field).replace(first[0].encode(), b"Marked"))
        assert courses(api.get(f"{job}/recommendations/s41"))[0] == "Marked"
        expect(api.delete("/students/s41"), 204)
        assert not cached()
        assert "s41" not in set(saved_lists(api, again(api, params)[0]).student)

        other = courses(api.get(f"{job}/recommendations/s40"))
        server.kill("cache")
        assert courses(api.get(f"{job}/recommendations/s40")) == other
        expect(api.delete("/students/s40"), 204)
        expect(api.get(f"{job}/recommendations/s40"), 404)


def test_a_province_job_serves_lists_and_the_next_one_lacks_a_deleted_student(single, tmp_path):
    write_example(study := tmp_path / "study", 3, 40)
    (study / "study.toml").write_text("")
    home, gone = pd.read_csv(study / "ratings.csv").iloc[0][["institution", "student"]]
    analyst, own = single.client(), single.client("university", home)
    dataset = analyst.upload(Path(shutil.make_archive(str(study), "zip", study)))

    def drafted():
        job = analyst.submit("province", study=dataset, reports=False, draws=100)
        analyst.result(job)
        files = ("recommend/recommendations.csv", "cluster/clusters.csv")
        texts = [analyst.get(f"/jobs/{job['id']}/files/{name}").text for name in files]
        return job, [set(pd.read_csv(io.StringIO(text)).student) for text in texts]

    job, before = drafted()
    assert all(gone in students for students in before)
    assert len(courses(own.get(f"/jobs/{job['id']}/recommendations/{gone}"))) == 10
    expect(own.delete(f"/students/{gone}"), 204)
    assert drafted()[1] == [students - {gone} for students in before]
