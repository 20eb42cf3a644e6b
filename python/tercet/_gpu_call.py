"""Calls a vectorised function on points that lie on a GPU, and leaves its answers there."""

from typing import Any

from ._arrays import as_doubles
from ._blobs import without_blobs
from ._call import Call, require_shape
from ._core import InputError
from ._frameworks import DLPACK_CPU, Framework, GpuRefusal, framework_named, library_of


class GpuCall:
    """`library` is the one in which the function has answered for points from the host."""

    def __init__(self, library: str) -> None:
        self._library = library
        self._framework: Framework = framework_named(library)
        self._has_worked = False
        self.single_precision = False

    def __call__(self, call: Call, lent: Any, shape: tuple[int, int]) -> tuple[Any, Any]:
        """The points are lent through DLPack, until this returns."""
        device = tuple(lent.__dlpack_device__())
        if type(self._framework) is Framework and device[0] != DLPACK_CPU:
            raise GpuRefusal("the function does not answer in JAX, PyTorch or CuPy")
        try:
            value, gradient = call.results(lambda: self._framework.adopt(lent))
            value = without_blobs(value, shape[0], call.by_column)
            answer = (
                self._taken("function", value, shape[:1], device),
                self._taken("gradient", gradient, shape, device) if call.with_gradient else None,
            )
        except GpuRefusal:
            raise
        except Exception as error:
            if not self._has_worked:
                raise GpuRefusal(f"the function fails for points on the GPU: {error!r}") from error
            call.add_point(error, as_doubles(self._framework.adopt(lent)))
            raise
        self._has_worked = True
        self.single_precision |= self._framework.is_single(value)
        return answer

    def _taken(self, what: str, array: Any, shape: tuple[int, ...], device: Any) -> Any:
        is_own = library_of(array) == self._library and hasattr(array, "__dlpack_device__")
        if not is_own or tuple(array.__dlpack_device__()) != device:
            raise GpuRefusal(f"the {what} does not answer with an array on the GPU of its points")
        if not self._framework.is_real(array):
            raise InputError(f"the {what} returned {array.dtype}. Return real numbers.")
        require_shape(what, tuple(array.shape), shape)
        return self._framework.ready(self._framework.packed(array))
