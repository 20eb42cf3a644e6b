// Holds and calls Python's objects from the core.
#pragma once

#include <memory>

#include "host/base/device.hpp"
#include "host/base/interrupt.hpp"
#include "python/bindings/arrays.hpp"

namespace tercet::python {

// Copies of a std::function come and go without the GIL.
template <class Held>
std::shared_ptr<Held> share(Held object) {
  return {new Held(std::move(object)), [](Held* held) {
            const nb::gil_scoped_acquire gil;
            delete held;
          }};
}

// Ctrl-C inside the function stops the run in the same way as outside it.
template <class... Arguments>
nb::object call(const nb::object& callable, const Arguments&... arguments) {
  try {
    return callable(arguments...);
  } catch (const nb::python_error& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) throw Interrupted();
    if (error.matches(nb::module_::import_("tercet._frameworks").attr("GpuRefusal")))
      throw DeviceError(nb::str(error.value()).c_str());
    throw;
  }
}

template <class... Arguments>
nb::object call_on(const nb::object& callable, std::span<const double> points, std::size_t size,
                   Arguments... arguments) {
  return call(callable, to_numpy({points.begin(), points.end()}, {points.size() / size, size}),
              arguments...);
}

}  // namespace tercet::python
