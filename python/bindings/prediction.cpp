#include "python/bindings/prediction.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "host/app/cli/run_options.hpp"
#include "host/app/prediction/output.hpp"
#include "host/base/prior_text.hpp"
#include "host/io/results/summary_json.hpp"
#include "python/bindings/ctrl_c.hpp"
#include "python/bindings/data.hpp"

namespace tercet::python {
namespace {

using NamedOptions = std::map<std::string, std::vector<OptionValue>>;
// A name, its rows, its columns or 0, whether the values are whole, and the observed ones if any.
using GivenResponse = std::tuple<std::string, std::size_t, int, bool, InArray>;

void hold_data(const MemoryData* data, ModelRequest& request) {
  if (data == nullptr) return;
  request.data_file = "<data>";
  request.table = data->table;
  request.arrays = data->arrays;
}

void make_request(PredictionRequest* self, const NamedOptions& values, const MemoryData* fresh,
                  const MemoryData* fitted) {
  PredictionRequest request;
  std::vector<Option> options;
  add_prediction_options(Options(options), request);
  set_options(options, values);
  hold_data(fresh, request.fresh);
  hold_data(fitted, request.moved);
  new (self) PredictionRequest(std::move(request));
}

void recall_call(PredictionRequest& request, const NamedOptions& values, const MemoryData* data,
                 const std::filesystem::path& working_folder) {
  RunRequest run;
  std::vector<Option> options;
  add_run_options(Options(options), run);
  set_options(options, values);
  hold_data(data, request.original.emplace(run.model));
  request.working_folder = working_folder;
}

Prediction predict_saved(const RunRecord& loaded, const std::filesystem::path& folder,
                         const PredictionRequest& request, bool hears_ctrl_c) {
  const RunRecord run = load_run(folder);
  if (to_line(write_marginals(run.names, run.marginals)) !=
      to_line(write_marginals(loaded.names, loaded.marginals)))
    refuse("the run in {} has changed since it was loaded. Load it again.", run.folder);
  std::atomic<bool> is_stopped = false;
  std::optional<CtrlC> ctrl_c;
  if (hears_ctrl_c) ctrl_c.emplace(is_stopped);
  return predict(run, request, {&is_stopped});
}

// Of draws that Python made.
Prediction gather_prediction(const RunRecord& run, const DrawPlan& plan, bool is_prior, bool is_new,
                             const std::vector<GivenResponse>& responses,
                             const std::vector<std::string>& names, const InArray& points,
                             const InArray& values) {
  Prediction prediction = {is_prior, is_new, run.verdict.is_ok(), plan, {}, {}, names};
  for (const auto& [name, rows, width, is_whole, observed] : responses) {
    Response& response = prediction.responses.emplace_back(
        response_of(name, rows, {observed.data(), observed.data() + observed.size()}));
    response.width = width;
    response.is_whole = is_whole;
  }
  prediction.points.assign(points.data(), points.data() + points.size());
  prediction.values.assign(values.data(), values.data() + values.size());
  return prediction;
}

nb::list responses_of(const Prediction& prediction) {
  nb::list all;
  for (const Response& each : prediction.responses) {
    all.append(nb::make_tuple(each.name, each.rows, each.width, each.is_whole,
                              to_numpy(each.observed, {each.observed.size()}),
                              to_numpy(each.compared(), {each.compared().size()})));
  }
  return all;
}

// A view of one of its arrays, as [chain, draw, column].
template <std::vector<double> Prediction::*field>
nb::ndarray<nb::numpy, const double> by_chain(const Prediction& prediction) {
  const std::size_t chains = prediction.plan.chains;
  const std::size_t count = prediction.count();
  const std::vector<double>& all = prediction.*field;
  return {all.data(), {chains, count / chains, all.size() / count}, nb::find(prediction)};
}

// `units` has a column for each prior. Those without a text keep their units.
nb::object prior_quantiles(const std::vector<std::string>& names,
                           const std::vector<std::string>& texts, const InArray& units) {
  std::vector<double> points(units.data(), units.data() + units.size());
  for (std::size_t i = 0; i < texts.size(); ++i) {
    if (texts[i].empty()) continue;
    const Prior prior = parse_prior(texts[i], {names[i], normal(0, 1)});
    if (prior.kind == PriorKind::flat) refuse_improper(names[i]);
    for (std::size_t at = i; at < points.size(); at += texts.size())
      points[at] = quantile_of(prior, points[at]);
  }
  return to_numpy(std::move(points), {units.shape(0), texts.size()});
}

template <std::string (PredictionOutput::*form)() const>
std::string output_in(const Prediction& prediction) {
  ThreadPool pool(available_threads());
  return (PredictionOutput(prediction, pool).*form)();
}

}  // namespace

void bind_prediction(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<DrawPlan>(module, "DrawPlan")
      .def_ro("seed", &DrawPlan::seed)
      .def_ro("picks", &DrawPlan::picks);
  nb::class_<PredictionRequest>(module, "PredictionRequest")
      .def("__init__", make_request, nb::arg("options"), nb::arg("fresh").none(),
           nb::arg("fitted").none())
      .def("recall", recall_call, nb::arg("options"), nb::arg("data").none(), nb::arg("folder"))
      .def("plan", plan_draws)
      .def_rw("most_values", &PredictionRequest::most_values);
  nb::class_<Prediction>(module, "Prediction")
      .def_ro("is_prior", &Prediction::is_prior)
      .def_ro("is_new", &Prediction::is_new)
      .def_ro("plan", &Prediction::plan)
      .def_ro("names", &Prediction::names)
      .def("notes", notes_of)
      .def("responses", responses_of)
      .def("points", by_chain<&Prediction::points>)
      .def("values", by_chain<&Prediction::values>)
      .def("text", output_in<&PredictionOutput::text>, without_gil)
      .def("json", output_in<&PredictionOutput::json>, without_gil);
  module.attr("MOST_PLOTTED_VALUES") = most_plotted_values;
  module.def("predict", predict_saved, without_gil);
  module.def("gather_prediction", gather_prediction);
  module.def("prior_quantiles", prior_quantiles);
}

}  // namespace tercet::python
