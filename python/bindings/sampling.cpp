#include "python/bindings/sampling.hpp"

#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "host/app/cli/run_options.hpp"
#include "host/app/figures/gather.hpp"
#include "host/app/merge/merge.hpp"
#include "host/app/run/execute.hpp"
#include "host/app/run/labels.hpp"
#include "host/app/run/run_checkpoints.hpp"
#include "host/app/run/save.hpp"
#include "host/app/run/summary.hpp"
#include "host/base/refuse.hpp"
#include "host/models/function/function_setup.hpp"
#include "host/models/graph/imported_model.hpp"
#include "python/bindings/comparison.hpp"
#include "python/bindings/ctrl_c.hpp"
#include "python/bindings/data.hpp"
#include "python/bindings/function.hpp"

namespace tercet::python {
namespace {

constexpr std::string_view memory_name = "<data>";

using OptionValues = std::map<std::string, std::vector<OptionValue>>;

std::vector<Option> options_of(RunRequest& request) {
  std::vector<Option> options;
  add_run_options(Options(options), request);
  return options;
}

class Sampling {
 public:
  Sampling(const OptionValues& options, const MemoryData* data, const UserFunction* function,
           const ImportedModel* imported) {
    request_.words = set_options(options_of(request_), options);
    request_.keeps_details = true;
    if (function != nullptr) function_ = std::make_shared<UserFunction>(*function);
    if (imported != nullptr) imported_ = std::make_shared<ImportedModel>(*imported);
    if (data == nullptr) return;
    request_.model.data_file = memory_name;
    request_.model.table = data->table;
    request_.model.arrays = data->arrays;
  }

  void run(bool hears_ctrl_c) {
    std::optional<CtrlC> ctrl_c;
    if (hears_ctrl_c) ctrl_c.emplace(interrupt_);
    RunHooks hooks;
    hooks.interrupt = &interrupt_;
    hooks.hung = [this](const std::string& message) {
      const std::lock_guard lock(mutex_);
      hang_ = message;
    };
    if (function_ && function_->find_quantities)
      function_->quantities = function_->find_quantities();
    setup_ = function_   ? set_up(request_.model, function_, !request_.out.empty())
             : imported_ ? set_up(request_.model, imported_)
                         : set_up_run(request_, hooks);
    if (function_ || imported_) add_labels(request_, setup_);
    ThreadPool pool(request_.threads);
    hooks.progress = [this](std::string_view stage, double fraction) {
      const std::lock_guard lock(mutex_);
      progress_ = {std::string(stage), fraction};
    };
    hooks.notice = [this](const std::string& text) { notices.push_back(text); };
    // A traced function itself may raise an exception at such a point, or catch one.
    const auto blame_trace = [&](const std::exception& error) {
      if (function_ && function_->traced) throw TraceFailure(error.what());
    };
    try {
      run_ = execute(request_, setup_, pool, hooks);
    } catch (const ModelError& error) {
      blame_trace(error);
      throw;
    } catch (const ModelFault& error) {
      blame_trace(error);
      throw;
    }
    if (function_) keep_terms();
  }

  // These three are for another thread, while it runs.
  std::string hang() {
    const std::lock_guard lock(mutex_);
    return hang_;
  }
  void interrupt() { interrupt_ = true; }
  std::pair<std::string, double> progress() {
    const std::lock_guard lock(mutex_);
    return progress_;
  }

  std::string summary() const { return to_text(summarize_run(setup_, run_)); }

  // The number for which a pointwise log likelihood can be had.
  std::size_t observations() const { return setup_.model->has_pointwise() ? setup_.rows : 0; }

  // The names and values, [chain][draw][column], of the file of this name; or None.
  nb::object table(const std::string& file_name) const {
    for (const RunTable& table : tables_of(setup_, run_, file_name == pointwise_file_name)) {
      if (table.file_name != file_name) continue;
      const DrawColumns& columns = table.columns;
      const std::size_t chains = std::max(columns.chains, 1);
      return nb::make_tuple(columns.names,
                            to_numpy(values_of(columns),
                                     {chains, std::size_t(columns.length), columns.names.size()}));
    }
    return nb::none();
  }

  Loo loo(const std::string& name, bool hears_ctrl_c) const {
    if (!setup_.model->has_pointwise())
      refuse("in {}, {}.", name, setup_.model->why_no_pointwise());
    RunRecord record = record_of(setup_, run_);
    record.folder = name;
    const std::vector<RunTable> tables = tables_of(setup_, run_, true);
    const auto terms = std::ranges::find(tables, pointwise_file_name, &RunTable::file_name);
    return loo_of(record, terms->columns, request_.threads, hears_ctrl_c);
  }

  void save(const std::filesystem::path& folder, bool overwrite, bool is_whole) const {
    ThreadPool pool(request_.threads);
    save_run(RunDirectory(folder, overwrite), setup_, run_, is_whole && request_.pointwise, pool);
  }

  std::vector<std::string> notices;

 private:
  // Now, before the function's data can change.
  void keep_terms() {
    try {
      tables_of(setup_, run_, true);
    } catch (const InputError& error) {
      notices.emplace_back(error.what());
    }
  }

  std::vector<double> values_of(const DrawColumns& columns) const {
    constexpr i64 rows_per_task = 4096;
    const nb::gil_scoped_release released;
    std::vector<double> values(columns.rows() * columns.names.size());
    const auto tasks = static_cast<int>((columns.rows() + rows_per_task - 1) / rows_per_task);
    ThreadPool(std::min(request_.threads, tasks)).for_each(tasks, [&](int task) {
      const i64 end = std::min((task + 1) * rows_per_task, columns.rows());
      for (i64 row = task * rows_per_task; row < end; ++row)
        columns.fill(row, &values[row * columns.names.size()]);
    });
    return values;
  }

  RunRequest request_;
  std::shared_ptr<UserFunction> function_;
  std::shared_ptr<const ImportedModel> imported_;
  Setup setup_;
  Run run_;
  std::atomic<bool> interrupt_ = false;
  std::mutex mutex_;
  std::string hang_;  // A message, once the model is found to hang.
  std::pair<std::string, double> progress_ = {"starting", 0};
};

void gather(const std::filesystem::path& folder, const std::filesystem::path& bundle,
            const std::vector<std::string>& parameters) {
  ThreadPool pool(available_threads());
  gather_figures(folder, bundle, parameters, pool);
}

void merge(const std::vector<std::filesystem::path>& folders, const std::filesystem::path& out) {
  ThreadPool pool(available_threads());
  std::vector<RunRecord> runs;
  for (const std::filesystem::path& folder : folders)
    runs.emplace_back(load_run(folder)).read_files();
  RunDirectory directory(out, false);
  merge_runs(std::move(runs), pool).save(directory, pool);
}

}  // namespace

void bind_sampling(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  nb::class_<Sampling>(module, "Sampling")
      .def(nb::init<const OptionValues&, const MemoryData*, const UserFunction*,
                    const ImportedModel*>(),
           nb::arg("options"), nb::arg("data").none(), nb::arg("function").none(),
           nb::arg("imported").none() = nb::none())
      .def("run", &Sampling::run, nb::arg("hears_ctrl_c") = false, without_gil)
      .def("hang", &Sampling::hang)
      .def("interrupt", &Sampling::interrupt)
      .def("progress", &Sampling::progress)
      .def("summary", &Sampling::summary)
      .def("observations", &Sampling::observations)
      .def("table", &Sampling::table)
      .def("loo", &Sampling::loo, without_gil)
      .def("save", &Sampling::save, nb::arg("folder"), nb::arg("overwrite"),
           nb::arg("is_whole") = true, without_gil)
      .def_ro("notices", &Sampling::notices);
  module.def("run_options", [] {
    RunRequest request;
    std::map<std::string, std::string> types;
    for (const Option& option : options_of(request)) {
      if (option.name.starts_with("--")) types[option.name.substr(2)] = option.type;
    }
    return types;
  });
  module.def("saved_facts", [](const std::filesystem::path& folder) {
    std::map<std::string, std::string> facts;
    if (!CheckpointFiles(folder).any()) return facts;
    for (const Origin::Fact& fact : read_origin(folder).facts) facts[fact.name] = fact.value;
    return facts;
  });
  module.def("merge", merge, without_gil);
  module.def("gather_figures", gather, without_gil);
}

}  // namespace tercet::python
