"""One month in local Spark, against a local baseline. Arguments: the model file, launch, month."""

import os
import sys

from pyspark.sql import SparkSession

import monitor

os.environ["PYSPARK_PYTHON"] = sys.executable
settings = {"spark.ui.enabled": "false", "spark.driver.memory": "8g"}
spark = SparkSession.builder.master("local[*]").config(map=settings).getOrCreate()
baseline = monitor.Baseline.fit(monitor.Spec.load(sys.argv[1]), sys.argv[2])
print(baseline.evaluate(spark.read.parquet(sys.argv[3])).status)
spark.stop()
