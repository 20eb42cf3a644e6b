"""Numbers from NumPy, JAX, PyTorch and CuPy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]


def as_numpy(value: Any) -> NDArray[Any]:
    """Keeps the precision. Masked entries become NaN."""
    if hasattr(value, "detach"):
        value = value.detach().cpu()
    elif hasattr(value, "__cuda_array_interface__") and hasattr(value, "get"):
        value = value.get()
    if isinstance(value, np.ma.MaskedArray) and value.dtype.kind in "biuf":
        value = np.where(value.mask, np.nan, value.data)
    return np.asarray(value)


def as_doubles(value: Any) -> Array:
    return np.array(as_numpy(value), dtype=np.float64, order="C")
