"""Drift on the score and each feature, AUC and KS, with toad. Arguments: launch, then months."""

import json
import sys

import toad
from frames import NOT_MONITORED, read

launch = read(sys.argv[1])
columns = launch.columns.drop(NOT_MONITORED)
numeric = launch[columns].select_dtypes("number").columns
combiner = toad.transform.Combiner()
combiner.fit(launch[numeric], y=launch["bad"], method="quantile", n_bins=10, empty_separate=True)
binned = combiner.transform(launch[columns])
answers = []
for source in sys.argv[2:]:
    month = read(source)
    psi = toad.metrics.PSI(combiner.transform(month[columns]), binned)
    auc, ks = (
        toad.metrics.AUC(month["pd"], month["bad"]),
        toad.metrics.KS(month["pd"], month["bad"]),
    )
    answers.append({"psi": psi["purpose"], "auc": auc, "ks": ks})
print(json.dumps(answers))
