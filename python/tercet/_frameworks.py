"""The array libraries that a function may be written in, and arrays on a GPU through DLPack.

None is imported here: a function can only use one that its author has loaded.
"""

import sys
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from ._arrays import Array

DLPACK_CPU = 1

# What the host's points become before the function sees them.
Feed = Literal["numpy", "torch", "torch-cuda", "cupy"]


class GpuRefusal(Exception):
    """The function cannot take its points on this GPU. The core makes it a DeviceError."""


def other_feeds() -> Iterator[Feed]:
    """To try in turn, for a function that refuses NumPy's arrays."""
    if "torch" in sys.modules:
        yield "torch"
        if sys.modules["torch"].cuda.is_available():
            yield "torch-cuda"
    if "cupy" in sys.modules:
        yield "cupy"


def fed(points: Array, feed: Feed) -> Any:
    """A copy."""
    if feed == "numpy":
        return points.copy()
    if feed == "cupy":
        return sys.modules["cupy"].array(points)
    return sys.modules["torch"].tensor(points, device="cuda" if feed == "torch-cuda" else "cpu")


def library_of(array: Any) -> str:
    return type(array).__module__.partition(".")[0].removesuffix("lib")  # JAX's are of jaxlib.


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] != DLPACK_CPU


def gpu_is_in_use() -> bool:
    """Whether any library could be computing on a GPU."""
    return (
        "cupy" in sys.modules
        or ("torch" in sys.modules and sys.modules["torch"].cuda.is_available())
        or ("jax" in sys.modules and sys.modules["jax"].default_backend() == "gpu")
    )


class Framework:
    """NumPy, and what the others do as it does. Only the simulated device has arrays for NumPy."""

    def __init__(self, module: Any) -> None:
        self.module = module

    def adopt(self, lent: Any) -> Any:
        """A copy on the same device, which the function may change or keep."""
        return self.ready(self.module.from_dlpack(lent).copy())

    def is_real(self, array: Any) -> bool:
        return array.dtype.kind in "fiu"

    def is_single(self, array: Any) -> bool:
        return bool(array.dtype.kind == "f" and array.dtype.itemsize < 8)

    def packed(self, array: Any) -> Any:
        """Row by row with no gaps, in float32 or float64."""
        dtype = np.float32 if self.is_single(array) else np.float64
        return self.module.ascontiguousarray(array, dtype=dtype)

    def ready(self, array: Any) -> Any:
        """Waits until it is written, since the core reads it on a stream of its own."""
        return array


class Jax(Framework):
    def is_real(self, array: Any) -> bool:
        return array.dtype.kind not in "bc"

    def is_single(self, array: Any) -> bool:
        return bool(array.dtype.itemsize < 8)

    def packed(self, array: Any) -> Any:
        if array.dtype not in (np.float32, np.float64):
            array = array.astype(np.float32 if self.is_single(array) else np.float64)
        return array if array.ndim == 1 else array.ravel()

    def ready(self, array: Any) -> Any:
        return array.block_until_ready()


class Torch(Framework):
    def adopt(self, lent: Any) -> Any:
        return self.ready(self.module.from_dlpack(lent).clone())

    def is_real(self, array: Any) -> bool:
        return not array.is_complex() and array.dtype != self.module.bool

    def is_single(self, array: Any) -> bool:
        return bool(array.is_floating_point() and array.element_size() < 8)

    def packed(self, array: Any) -> Any:
        dtype = self.module.float32 if self.is_single(array) else self.module.float64
        return array.detach().to(dtype).contiguous()

    def ready(self, array: Any) -> Any:
        if array.is_cuda:
            self.module.cuda.synchronize(array.device)
        return array


class CuPy(Framework):
    def ready(self, array: Any) -> Any:
        array.device.synchronize()
        return array


def framework_named(library: str) -> Framework:
    if library == "jax":
        return Jax(sys.modules["jax.numpy"])
    if library == "torch":
        return Torch(sys.modules["torch"])
    return CuPy(sys.modules["cupy"]) if library == "cupy" else Framework(np)
