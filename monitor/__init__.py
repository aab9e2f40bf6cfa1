"""Monthly validation of credit scorecards. `Spec`, `Baseline` and `Result` are the Python API."""

from importlib import import_module
from typing import TYPE_CHECKING

from monitor.errors import InputError, MonitorError
from monitor.version import VERSION as __version__

if TYPE_CHECKING:
    from monitor.api import Baseline, Result
    from monitor.spec import Spec

__all__ = ["Baseline", "InputError", "MonitorError", "Result", "Spec", "__version__"]

# Imported on first use, so that `monitor --help` does not wait for numpy.
_HOMES = {"Spec": "monitor.spec", "Baseline": "monitor.api", "Result": "monitor.api"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'monitor' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
