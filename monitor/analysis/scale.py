"""Points and probabilities of default. `line` is `Scale.line`."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit


def to_pd(points: NDArray[np.float64], line: tuple[float, float]) -> NDArray[np.float64]:
    offset, factor = line
    return np.asarray(expit((offset - points) / factor))


def to_points(pds: NDArray[np.float64], line: tuple[float, float]) -> NDArray[np.float64]:
    offset, factor = line
    return np.asarray(offset - factor * logit(pds))


def round_steps(low: float, high: float, most: int) -> NDArray[np.float64]:
    """Round scores at even steps that cover `low` to `high`, in about `most` steps or fewer."""
    least = (high - low) / most
    power = 10.0 ** np.floor(np.log10(least))
    step = next(power * times for times in (1, 2, 5, 10) if power * times >= least)
    return np.asarray((np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step).round(9))
