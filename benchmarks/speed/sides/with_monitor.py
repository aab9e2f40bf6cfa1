"""The Python API. Arguments: the parts or `all`, the model file, launch, then months."""

import json
import sys

import monitor

only = None if sys.argv[1] == "all" else sys.argv[1].split(",")
baseline = monitor.Baseline.fit(monitor.Spec.load(sys.argv[2]), sys.argv[3])
answers = []
for path in sys.argv[4:]:
    result = baseline.evaluate(path, only=only).evaluation
    psi, performance = result.stability.features["purpose"].psi, result.performance
    answers.append({"psi": psi, "auc": performance.auc, "ks": performance.ks})
print(json.dumps(answers))
