// The model graph, for the front ends in python/tercet/_tracing/.
#include "python/bindings/graph.hpp"

#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <algorithm>

#include "host/models/graph/imported_model.hpp"
#include "host/models/graph/probes.hpp"
#include "python/bindings/callables.hpp"
#include "python/bindings/cells.hpp"
#include "python/bindings/numerics.hpp"

namespace tercet::python {
namespace {

using graph::Op;

std::vector<int> nodes_of(graph::Graph& graph, std::span<const double> cells) {
  std::vector<int> nodes(cells.size());
  std::ranges::transform(cells, nodes.begin(), [&](double cell) { return node_of(graph, cell); });
  return nodes;
}

template <class Make>
nb::object make_cells(const graph::Graph& graph, std::size_t count, const Make& make) {
  std::vector<double> cells(count);
  for (std::size_t k = 0; k < count; ++k) cells[k] = cell_of(graph, make(k));
  return to_numpy(std::move(cells), {count});
}

// The arrays have one size, or a single cell.
nb::object apply_each(graph::Graph& graph, int code, const std::vector<InArray>& arrays,
                      std::size_t count) {
  std::vector<double> cells(count);
  for (std::size_t k = 0; k < count; ++k) {
    const auto at = [&](std::size_t n) {
      return n < arrays.size() ? arrays[n].data()[arrays[n].size() > 1 ? k : 0] : 0;
    };
    cells[k] = apply_to_cells(graph, code, at(0), at(1), at(2));
  }
  return to_numpy(std::move(cells), {count});
}

std::span<const double> row_of(const InArray& matrix, std::size_t row) {
  return values_of(matrix).subspan(row * matrix.shape(1), matrix.shape(1));
}

nb::object read_table(graph::Graph& graph, int code, const InArray& table, const InArray& cells) {
  const int place = graph.table(values_of(table));
  return make_cells(graph, cells.size(), [&](std::size_t k) {
    return graph.read_table(Op(code), node_of(graph, cells.data()[k]), place,
                            static_cast<int>(table.size()));
  });
}

nb::object sum_rows(graph::Graph& graph, const InArray& rows) {
  return make_cells(graph, rows.shape(0),
                    [&](std::size_t k) { return graph.sum(nodes_of(graph, row_of(rows, k))); });
}

// Of each row of `left` with each of `right`, as [right][left].
nb::object dot_rows(graph::Graph& graph, const InArray& left, const InArray& right) {
  const std::size_t count = left.shape(0);
  const bool is_data = left.size() > 0 && std::ranges::none_of(values_of(left), is_node);
  const std::vector<int> all = is_data ? std::vector<int>() : nodes_of(graph, values_of(left));
  std::vector<int> factors;
  std::vector<int> products;
  return make_cells(graph, count * right.shape(0), [&](std::size_t k) {
    if (k % count == 0) factors = nodes_of(graph, row_of(right, k / count));
    if (k % count == 0 && is_data) products = graph.multiply(values_of(left), factors);
    return is_data ? products[k % count]
                   : graph.dot(std::span(all).subspan(k % count * factors.size(), factors.size()),
                               factors);
  });
}

void bind_builder(nb::module_& module) {
  nb::class_<graph::Graph>(module, "Graph")
      .def(nb::init<>())
      .def("inputs",
           [](graph::Graph& graph, std::size_t count) {
             return make_cells(graph, count, [&](std::size_t /*k*/) { return graph.input(); });
           })
      .def("apply", apply_to_cells)
      .def("apply_each", apply_each)
      .def("read_table", read_table)
      .def("sum_rows", sum_rows)
      .def("dot_rows", dot_rows);
  nb::class_<graph::Probes>(module, "Probes")
      .def(
          "__init__",
          [](graph::Probes* self, const graph::Graph& graph, const InArray& points) {
            new (self) graph::Probes(graph, values_of(points));
          },
          nb::keep_alive<1, 2>())
      .def("values", [](graph::Probes& probes, graph::Graph& graph, const InArray& cells) {
        std::vector<double> all;
        for (const int id : nodes_of(graph, values_of(cells)))
          std::ranges::copy(probes.values(id), std::back_inserter(all));
        return to_numpy(std::move(all), {cells.size(), std::size_t(probes.count())});
      });
  module.def("has_nodes",
             [](const InArray& cells) { return std::ranges::any_of(values_of(cells), is_node); });
  module.def("is_node", is_node);
  nb::dict codes;
  for (int code = 0; const graph::OpFacts& each : graph::op_facts)
    codes[std::string(each.name).c_str()] = code++;
  module.attr("OPERATIONS") = codes;
  const nb::exception<graph::TooLarge> too_large(module, "TooLarge", PyExc_BaseException);
}

template <auto method>
nb::object at_points(const TracedLikelihood& traced, const InArray& points) {
  std::vector<double> answers = (traced.*method)(values_of(points));
  const std::size_t size = answers.size() / std::max<std::size_t>(points.shape(0), 1);
  return to_numpy(std::move(answers), {points.shape(0), size});
}

void bind_likelihood(nb::module_& module) {
  nb::class_<TracedLikelihood>(module, "Likelihood")
      .def("__init__",
           [](TracedLikelihood* self, const std::shared_ptr<graph::Graph>& graph, double log_like,
              const InArray& outputs, const InArray& pointwise) {
             new (self) TracedLikelihood(graph, node_of(*graph, log_like),
                                         nodes_of(*graph, values_of(outputs)),
                                         nodes_of(*graph, values_of(pointwise)));
           })
      .def("values", at_points<&TracedLikelihood::values>)
      .def("gradients", at_points<&TracedLikelihood::gradients>)
      .def("outputs", at_points<&TracedLikelihood::outputs>)
      .def("loops",
           [](const TracedLikelihood& traced) {
             std::vector<std::tuple<int, std::size_t>> sizes;
             for (const graph::Loop& loop : traced.program().value.loops)
               sizes.emplace_back(loop.rows, loop.body.size());
             return sizes;
           })
      .def("check_with",
           [](TracedLikelihood& traced, nb::object check) {
             traced.difference_at = [callable = share(std::move(check))](
                                        const TracedLikelihood& own,
                                        std::span<const double> points) {
               const nb::gil_scoped_acquire gil;
               return nb::cast<std::string>(call_on(*callable, points, own.program().inputs,
                                                    nb::cast(&own, nb::rv_policy::reference)));
             };
           })
      .def_rw("seconds", &TracedLikelihood::seconds);
  const nb::exception<TraceFailure> failure(module, "TraceFailure", PyExc_RuntimeError);
}

void make_imported(ImportedModel* self,
                   const std::vector<std::tuple<std::string, std::string, bool, bool>>& latents,
                   const std::vector<std::tuple<std::string, bool>>& outputs,
                   const std::vector<std::tuple<bool, int>>& order, bool is_normalized,
                   std::shared_ptr<const TracedLikelihood> traced, std::string hash,
                   nb::object centered) {
  ImportedModel& model = *new (self) ImportedModel();
  for (const auto& [name, prior, is_shown, can_be_centered] : latents)
    model.latents.push_back({name, prior, is_shown, can_be_centered});
  for (const auto& [name, is_parameter] : outputs) model.outputs.push_back({name, is_parameter});
  for (const auto& [is_output, index] : order) model.order.push_back({is_output, index});
  model.is_normalized = is_normalized;
  model.traced = std::move(traced);
  model.hash = std::move(hash);
  model.centered = [callable = share(std::move(centered))](const std::vector<bool>& which) {
    const nb::gil_scoped_acquire gil;
    return nb::cast<std::shared_ptr<const ImportedModel>>(call(*callable, which));
  };
}

}  // namespace

void bind_graph(nb::module_& module) {
  bind_builder(module);
  bind_likelihood(module);
  bind_numerics(module);
  nb::class_<ImportedModel>(module, "Imported").def("__init__", make_imported);
}

}  // namespace tercet::python
