import os
import sys
from pathlib import Path

import pyarrow as pa
import pytest

from monitor.spark import blocks

PARTS = 4


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    """One local Spark for all tests. It listens on loopback alone."""
    from pyspark.sql import SparkSession

    settings = {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(Path(__file__).parents[2]), prepend=os.pathsep)
        patch.delenv("SPARK_REMOTE", raising=False)
        session = SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        yield session
        session.stop()


@pytest.fixture
def frame(spark, monkeypatch):
    """Makes a Spark frame of two partitions: the table's halves. It is read in several parts."""
    monkeypatch.setattr(blocks, "parts_for", lambda _spec, loans: PARTS if loans > 5000 else 2)

    def make(table):
        rows = pa.table(table).replace_schema_metadata()
        halves = rows[: len(rows) // 2], rows[len(rows) // 2 :]
        first, second = (spark.createDataFrame(half).coalesce(1) for half in halves)
        return first.union(second)

    return make
