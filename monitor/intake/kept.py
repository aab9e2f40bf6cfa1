"""Columns that were stored as one kind, and are now monitored as the other."""

import numpy as np
import pyarrow as pa

from monitor.intake.numbers import Numbers
from monitor.intake.problems import Column, Problems
from monitor.intake.texts import as_text
from monitor.spec import Field, Spec


def convert(spec: Spec, field: Field, stored: pa.Array) -> pa.Array:
    if not field.is_number:
        return as_text(stored)
    problems = Problems(f"the stored loans of {spec.name}", "row")
    reader = Numbers(spec.input.decimal, [], False, True)
    lines = np.arange(len(stored)) + 1
    numbers = reader(Column(field.column, stored, lines, problems))
    if reader.convention.doubt and not problems:
        reader.convention.conclude()
        reader.convention.report(problems)
        numbers = reader(Column(field.column, stored, lines, problems))
    problems.check()
    return numbers
