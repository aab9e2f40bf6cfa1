"""Drift on the score and each feature, and AUC, with Evidently. Arguments: launch, then months."""

import json
import sys

from evidently import BinaryClassification, DataDefinition, Dataset, Report
from evidently.metrics import RocAuc, ValueDrift
from frames import NOT_MONITORED, read

launch = read(sys.argv[1])
columns = launch.columns.drop(NOT_MONITORED)
numeric = launch[columns].select_dtypes("number").columns
definition = DataDefinition(
    numerical_columns=list(numeric),
    categorical_columns=[*columns.drop(numeric), "bad"],
    classification=[BinaryClassification(target="bad", prediction_probas="pd")],
)
reference = Dataset.from_pandas(launch, data_definition=definition)
answers = []
for source in sys.argv[2:]:
    month = Dataset.from_pandas(read(source), data_definition=definition)
    drift = Report([ValueDrift(column=name, method="psi") for name in columns]).run(
        month, reference
    )
    # Given the reference too, it would work out launch's AUC again for each month.
    (auc,) = Report([RocAuc()]).run(month).dict()["metrics"]
    psi = drift.dict()["metrics"][columns.get_loc("purpose")]
    answers.append({"psi": psi["value"], "auc": auc["value"]})
print(json.dumps(answers))
