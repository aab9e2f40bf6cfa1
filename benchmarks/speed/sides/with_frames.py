"""The Python API on pandas frames. Arguments: the model file, launch, then months."""

import sys

import pandas as pd

import monitor

baseline = monitor.Baseline.fit(monitor.Spec.load(sys.argv[1]), pd.read_parquet(sys.argv[2]))
for path in sys.argv[3:]:
    print(baseline.evaluate(pd.read_parquet(path), only=["stability", "ranking"]).status)
