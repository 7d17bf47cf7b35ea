"""The short version of `make year`."""

import pytest

from benchmarks.bench_year import PROCESSES, both_years, zipped
from entreval.synthetic.province import write_example
from scripts.cluster import lacking


@pytest.mark.cluster
@pytest.mark.spark
@pytest.mark.timeout(1500)
def test_a_scheduled_province_writes_the_same_bytes_while_its_processes_are_killed(
    tmp_path, missing
):
    if absent := lacking(PROCESSES):
        missing(f"{' and '.join(absent)} not found: run `make programs`")
    write_example(tmp_path / "study", 6, 100, random_state=2)
    calm, killed = both_years(zipped(tmp_path / "study"), kills=6, seed=0)
    assert killed.kills["worker"] >= 2
    assert killed.kills["broker"] >= 1
    assert {name.partition("/")[0] for name in calm.hashes} >= {
        "quality",
        "mentality",
        "recommend",
        "tree",
        "cluster",
        "scores.csv",
    }
    assert killed.hashes == calm.hashes
    assert killed.reports == 12
