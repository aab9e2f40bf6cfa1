"""The Spark session of a command, which Spark's own settings point at a cluster."""

from collections.abc import Sequence

from monitor.errors import MonitorError
from monitor.spark import cluster
from monitor.spark.cluster import Frame


def frames(queries: Sequence[str]) -> list[Frame]:
    try:
        from pyspark.sql import SparkSession
    except ImportError as error:
        raise MonitorError(
            'This model reads from Spark. In a checkout, install it with: pip install ".[spark]"'
        ) from error

    with cluster.plain_errors():
        builder = SparkSession.builder.appName("scorecard-monitor")
        # Spark's pages would show the queries to anyone who can reach this machine.
        builder = builder.config("spark.ui.enabled", "false")
        builder = builder.config("spark.ui.showConsoleProgress", "false")
        # A session remembers which files a table had, so a server must not use one twice.
        session = (SparkSession.getActiveSession() or builder.getOrCreate()).newSession()
        # Spark runs a command such as DROP at once. As a subquery it is a syntax error.
        return [session.sql(f"SELECT * FROM (\n{query}\n)") for query in queries]
