"""What `--engine auto` chooses, and what is said when Spark cannot start."""

import subprocess
import sys
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
import pytest
from pydantic import ValidationError

from entreval import InputError
from entreval.tables import limits
from entreval_jobs.engines import EngineParams, chosen_engine, engine_queue
from entreval_jobs.kind import Source
from entreval_spark import session


class Params(EngineParams):
    table: Annotated[Path, Source()] = Path("absent.csv")


def test_auto_streams_only_what_does_not_fit_and_takes_spark_only_with_a_master(
    tmp_path, monkeypatch
):
    path = tmp_path / "large.parquet"
    pd.DataFrame(np.zeros((1_000_000, 10), np.int8)).rename(columns=str).to_parquet(path)
    fits, exceeds = Params(table=path), Params(table=path, memory="128MB")
    monkeypatch.delenv(session.MASTER_SETTING, raising=False)
    assert [chosen_engine(fits), chosen_engine(exceeds)] == ["memory", "local"]
    monkeypatch.setenv(session.MASTER_SETTING, "local[2]")
    assert [chosen_engine(fits), chosen_engine(exceeds)] == ["memory", "spark"]
    assert [engine_queue(fits), engine_queue(exceeds)] == ["default", "spark"]


@pytest.mark.parametrize("limit", ["FILE_BYTES", "TABLE_CELLS"])
def test_auto_streams_what_fits_in_memory_but_would_be_refused_whole(tmp_path, monkeypatch, limit):
    pd.DataFrame({"x": range(200)}).to_parquet(tmp_path / "table.parquet")
    monkeypatch.delenv(session.MASTER_SETTING, raising=False)
    monkeypatch.setattr(limits, limit, 100)
    assert chosen_engine(Params(table=tmp_path / "table.parquet")) == "local"


@pytest.mark.parametrize(("size", "megabytes"), [("1GB", 1024), ("1.5 g", 1536), ("512MiB", 512)])
def test_memory_is_a_size(size, megabytes):
    assert Params(memory=size).memory_bytes == megabytes * 2**20


@pytest.mark.parametrize("size", ["", "1024", "-1GB", "1MB", "lots"])
def test_other_memory_is_refused(size):
    with pytest.raises(ValidationError, match="at least 128MB"):
        Params(memory=size)


def test_the_lack_of_java_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    monkeypatch.setattr(session, "find_spec", lambda _name: object())
    with pytest.raises(InputError, match="Java 17"), session.spark_context():
        pass


def test_the_lack_of_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(InputError, match=r"entreval\[spark\]"), session.spark_context():
        pass


def test_the_parameters_load_without_the_heavy_libraries():
    code = "import sys, entreval_jobs.engines; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
