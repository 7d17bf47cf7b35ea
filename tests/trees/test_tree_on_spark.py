import pytest

from entreval.trees.model import Model
from entreval_jobs.kinds.tree import TreeParams
from entreval_jobs.local import run_job
from tests.spark_servers import local_spark  # noqa: F401
from tests.trees.tables import assert_same_tree, students

pytestmark = [pytest.mark.spark, pytest.mark.usefixtures("local_spark")]


def test_all_three_engines_write_the_same_tree_rules_and_statistics(tmp_path):
    students(250_000).drop(columns="town").to_parquet(tmp_path / "t.parquet", row_group_size=70_000)
    options = {"target": "result", "raising": False, "memory": "128MB", "max_depth": 8}
    results = {
        name: run_job(
            "tree",
            TreeParams(table=tmp_path / "t.parquet", engine=name, **options),
            tmp_path / name,
        )
        for name in ("memory", "local", "spark")
    }
    expected = Model.load(tmp_path / "memory" / "model.json").tree
    for name in ("local", "spark"):
        assert results[name]["engine"] == name
        assert results[name]["passes"] > 0
        assert results[name]["confusion"] == results["memory"]["confusion"]
        assert_same_tree(Model.load(tmp_path / name / "model.json").tree, expected)
        for file in ("rules.txt", "counts.csv"):
            assert (tmp_path / name / file).read_bytes() == (
                tmp_path / "memory" / file
            ).read_bytes()
