"""Points and probabilities of default. `line` is `Scale.line`."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit


def to_pd(points: NDArray[np.float64], line: tuple[float, float]) -> NDArray[np.float64]:
    offset, factor = line
    return np.asarray(expit((offset - points) / factor))
