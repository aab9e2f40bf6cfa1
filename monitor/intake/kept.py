"""Columns that were stored as one kind, and are now monitored as the other."""

import numpy as np
import pyarrow as pa

from monitor.intake.numbers import Numbers
from monitor.intake.problems import Column, Problems
from monitor.spec import Field, Spec


def convert(spec: Spec, field: Field, stored: pa.Array) -> pa.Array:
    if not field.is_number:
        return stored.cast(pa.string())
    problems = Problems(f"the stored loans of {spec.name}", "row")
    reader = Numbers(spec.input.decimal, [], False, True)
    numbers = reader(Column(field.column, stored, np.arange(len(stored)) + 1, problems))
    reader.convention.conclude()
    if reader.convention.is_open and reader.convention.doubt:
        template, line, name, values = reader.convention.doubt
        problems.add(template, line, name, **values)
    problems.check()
    return numbers
