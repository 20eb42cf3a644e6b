from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass
class Case:
    """A function, the keywords that `tercet.sample` takes with it, and what made its data."""

    function: Callable
    arguments: dict
    truth: np.ndarray
