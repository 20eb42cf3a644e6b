// The module tercet._core. python/tercet/_core.pyi gives its types.
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <cstring>

#include "host/app/cli/cli.hpp"
#include "host/base/input_error.hpp"
#include "host/base/interrupt.hpp"
#include "host/io/results/summary_json.hpp"
#include "python/bindings/comparison.hpp"
#include "python/bindings/data.hpp"
#include "python/bindings/function.hpp"
#include "python/bindings/graph.hpp"
#include "python/bindings/prediction.hpp"
#include "python/bindings/sampling.hpp"

namespace tercet::python {
namespace {

// A message may quote a user's file, which need not be UTF-8.
void set_error(nb::handle type, const char* message) {
  const auto size = static_cast<Py_ssize_t>(std::strlen(message));
  PyErr_SetObject(type.ptr(), nb::steal(PyUnicode_DecodeUTF8(message, size, "replace")).ptr());
}

void translate(const std::exception_ptr& thrown, void* input_error) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    set_error(static_cast<PyObject*>(input_error), error.what());
  } catch (const Interrupted&) {
    // Python may not have seen the signal yet, and must not raise it twice.
    if (PyErr_CheckSignals() == 0) PyErr_SetNone(PyExc_KeyboardInterrupt);
  }
}

int run_command_line(const std::vector<nb::bytes>& arguments) {
  std::vector<std::string> words;
  words.reserve(arguments.size());
  for (const nb::bytes& word : arguments) words.emplace_back(word.c_str(), word.size());
  return run_cli(words);
}

void bind(nb::module_& module) {
  // A result that lives until the interpreter ends is no leak.
  nb::set_leak_warnings(false);
  PyObject* input_error = PyErr_NewExceptionWithDoc(
      "tercet.InputError", "A fault in the data, priors or options. It names the remedy.",
      PyExc_ValueError, nullptr);
  module.attr("InputError") = nb::handle(input_error);
  nb::register_exception_translator(translate, input_error);
  module.attr("__version__") = TERCET_VERSION;
  module.def("run_cli", run_command_line);
  module.def("load_summary",
             [](const std::filesystem::path& folder) { return to_text(load_summary(folder)); });
  bind_comparison(module);
  bind_data(module);
  bind_graph(module);
  bind_function(module);
  bind_sampling(module);
  bind_prediction(module);
}

}  // namespace
}  // namespace tercet::python

NB_MODULE(_core, module) { tercet::python::bind(module); }
