#include "python/bindings/function.hpp"

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <cmath>

#include "host/base/input_error.hpp"
#include "host/models/function/function_setup.hpp"
#include "host/models/graph/traced_likelihood.hpp"
#include "python/bindings/callables.hpp"

namespace tercet::python {
namespace {

// The evaluator has checked its shape, type and device.
ForeignArray foreign(nb::handle array) {
  const auto held = share(nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(array, false));
  return {held->data(), held->dtype() == nb::dtype<float>(), held};
}

void add_gpu_calls(UserFunction& function, const std::shared_ptr<nb::object>& evaluator) {
  function.is_vectorized = nb::cast<bool>(evaluator->attr("vectorized"));
  function.has_pool = nb::cast<bool>(evaluator->attr("has_pool"));
  function.evaluate_on_gpu = [evaluator, size = function.names.size()](
                                 double* points, i64 count, DlDevice device, bool with_gradient) {
    const nb::gil_scoped_acquire gil;
    const auto rows = static_cast<std::size_t>(count);
    const nb::ndarray<nb::array_api, double> lent(points, {rows, size}, {}, {}, nb::dtype<double>(),
                                                  device.type, device.id);
    const nb::object answer =
        call(evaluator->attr("on_gpu"), nb::cast(lent, nb::rv_policy::reference),
             nb::make_tuple(rows, size), with_gradient);
    return GpuAnswer{foreign(answer[0]), with_gradient ? foreign(answer[1]) : ForeignArray()};
  };
  function.call_profile = [evaluator] {
    const nb::gil_scoped_acquire gil;
    return CallProfile{nb::cast<i64>(evaluator->attr("batch_size")),
                       nb::cast<bool>(evaluator->attr("wants_few_shapes")),
                       nb::cast<bool>(evaluator->attr("answers_on_gpu"))};
  };
  function.has_gpu_library = [] {
    const nb::gil_scoped_acquire gil;
    return nb::cast<bool>(call(nb::module_::import_("tercet._frameworks").attr("gpu_is_in_use")));
  };
}

void copy_out(nb::handle array, std::span<double> to) {
  const auto from = nb::cast<InArray>(array);
  if (from.size() != to.size()) throw InputError("the pool's map must give one answer per item.");
  std::ranges::copy(values_of(from), to.begin());
}

std::function<void(std::span<double>)> in_place(nb::object transform, std::size_t size) {
  if (transform.is_none()) return {};
  return [size, callable = share(std::move(transform))](std::span<double> points) {
    const nb::gil_scoped_acquire gil;
    if (!points.empty()) copy_out(call_on(*callable, points, size), points);
  };
}

ValuesAtPoints values_from(nb::object callable, std::size_t size) {
  return [size, held = share(std::move(callable))](std::span<const double> points,
                                                   std::span<double> values) {
    const nb::gil_scoped_acquire gil;
    if (!points.empty()) copy_out(call_on(*held, points, size), values);
  };
}

Quantities quantities_of(const std::shared_ptr<nb::object>& found, std::size_t size) {
  return {nb::cast<std::vector<std::string>>(found->attr("names")),
          values_from(found->attr("derive"), size),
          nb::cast<std::size_t>(found->attr("observations")),
          values_from(found->attr("pointwise"), size),
          [found](const std::vector<std::string>& undefined) {
            const nb::gil_scoped_acquire gil;
            return nb::cast<std::vector<std::string>>(call(found->attr("notes"), undefined));
          },
          nb::cast<u64>(found->attr("first_calls")),
          [found] {
            const nb::gil_scoped_acquire gil;
            return nb::cast<u64>(found->attr("later_calls"));
          }};
}

void find_quantities_with(UserFunction& function, nb::object find) {
  function.find_quantities = [size = function.names.size(), held = share(std::move(find))] {
    const nb::gil_scoped_acquire gil;
    return quantities_of(share(call(*held)), size);
  };
}

void make_function(UserFunction* self, std::vector<std::string> names,
                   std::vector<std::string> priors, const std::optional<InArray>& starts,
                   nb::object evaluator, bool has_gradient, nb::object transform,
                   nb::object exact_transform) {
  UserFunction& function = *new (self) UserFunction();
  const std::size_t size = names.size();
  function.names = std::move(names);
  function.priors = std::move(priors);
  if (starts) function.starts.assign(starts->data(), starts->data() + starts->size());
  function.has_gradient = has_gradient;
  const auto shared = share(std::move(evaluator));
  function.evaluate = [=](std::span<const double> points, std::span<double> values,
                          std::span<double> gradients) {
    const nb::gil_scoped_acquire gil;
    const nb::object answer = call_on(*shared, points, size, !gradients.empty());
    copy_out(answer[0], values);
    if (!gradients.empty()) copy_out(answer[1], gradients);
  };
  function.is_single_precision = [=] {
    const nb::gil_scoped_acquire gil;
    return nb::cast<bool>(shared->attr("single_precision"));
  };
  add_gpu_calls(function, shared);
  function.transform = in_place(std::move(transform), size);
  function.exact_transform = in_place(std::move(exact_transform), size);
}

}  // namespace

void bind_function(nb::module_& module) {
  nb::class_<UserFunction>(module, "Function")
      .def("__init__", make_function, nb::arg("names"), nb::arg("priors"), nb::arg("starts").none(),
           nb::arg("evaluator"), nb::arg("has_gradient"), nb::arg("transform").none(),
           nb::arg("exact_transform").none())
      .def("find_quantities_with", find_quantities_with)
      .def_rw("traced", &UserFunction::traced, nb::arg().none())
      .def_rw("note", &UserFunction::note);
  module.def("prior_draws", [](std::vector<std::string> names, std::vector<std::string> priors,
                               const InArray& starts, std::size_t count) {
    const std::size_t size = names.size();
    UserFunction function;
    function.names = std::move(names);
    function.priors = std::move(priors);
    function.starts.assign(starts.data(), starts.data() + starts.size());
    return to_numpy(prior_draws(function, static_cast<int>(count)), {count, size});
  });
}

}  // namespace tercet::python
