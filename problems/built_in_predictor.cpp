#include "problems/built_in_predictor.hpp"

#include <Eigen/Cholesky>
#include <algorithm>

#include "host/io/table/cell_text.hpp"
#include "host/models/open_table.hpp"
#include "problems/built_in_model.hpp"
#include "problems/fitted_curve.hpp"
#include "problems/roles.hpp"

namespace tercet {
namespace {

// A choice of column that was made for the fitted table holds only if the new one has that column.
std::string choices_for(const table::Table& table, std::span<const Role> roles,
                        const std::string& all) {
  std::string choices;
  for (const auto& [role, column] : parse_assignments(all)) {
    const double number = table::parse_number(column).value_or(infinity());
    if (std::ranges::count(roles, role, &Role::name) > 0 &&
        (column == "none" || number <= static_cast<double>(table.width()) ||
         !table.columns_named(column).empty()))
      choices += fmt::format("{}={},", role, column);
  }
  return choices;
}

// Roles are cast beside the observed value. Without one, each is cast beside the predictor alone.
Data read_new_data(const ModelRequest& request, const Problem& problem,
                   std::vector<std::string>& notes) {
  const table::Table table = open_table(request, role_names(problem.name));
  notes = table.reading.notes;
  std::vector<Role> roles = problem.roles;
  for (Role& role : std::span(roles).subspan(1)) role.required = false;
  Data data;
  std::vector<std::size_t> kept_rows;
  const auto read = [&](const std::vector<Role>& some) {
    table::Selection selection =
        select_columns(table, some, choices_for(table, some, request.columns), request.where);
    data.columns.merge(selection.columns);
    kept_rows = std::move(selection.kept_rows);
  };
  try {
    read({roles[0], roles[1]});
  } catch (const InputError& fault) {
    read({roles[0]});  // It throws again unless the fault is the observed value's.
    notes.push_back(
        fmt::format("There is no check, since {} cannot be read: {}", roles[1].name, fault.what()));
  }
  if (data.columns.contains(roles[1].name)) {
    read(roles);
  } else {
    for (const Role& role : std::span(roles).subspan(2)) read({roles[0], role});
  }
  if (!request.covariance_file.empty()) data.columns.erase(roles[2].name);
  data.covariance = read_covariance(request, table.row_count(), kept_rows);
  return data;
}

// The quoted errors of some rows, with the lower Cholesky factor in their place if they are tied.
struct QuotedErrors {
  Eigen::ArrayXd variances;
  Eigen::MatrixXd factor = {};
};

QuotedErrors quoted_errors(const Data& data, const std::string& role, Eigen::Index rows) {
  QuotedErrors errors = {Eigen::ArrayXd::Zero(rows)};
  if (data.columns.contains(role))
    errors.variances = Eigen::ArrayXd::Map(data.columns.at(role).data(), rows).square();
  if (data.covariance.empty()) return errors;
  errors.factor = Eigen::MatrixXd::Map(data.covariance.data(), rows, rows);
  errors.factor.diagonal().array() += errors.variances;
  if (Eigen::LLT<Eigen::Ref<Eigen::MatrixXd>>(errors.factor).info() != Eigen::Success)
    refuse("the covariance is not positive definite. Check that it belongs to these rows.");
  return errors;
}

}  // namespace

Predictor built_in_predictor(const Setup& fitted, const ModelRequest* fresh) {
  const Problem& problem = find_problem(fitted.request.model);
  Predictor predictor;
  const Data data = fresh != nullptr ? read_new_data(*fresh, problem, predictor.notes)
                                     : *fitted.model->fitted_data();
  const std::string& name = problem.roles[1].name;
  const std::string& error = problem.roles[2].name;
  const Eigen::Index rows = std::ssize(data.columns.at(problem.roles[0].name));
  predictor.responses.push_back(response_of(
      name, rows, data.columns.contains(name) ? data.columns.at(name) : std::vector<double>()));
  if (fresh != nullptr && data.covariance.empty()) {
    if (!data.columns.contains(error)) {
      predictor.notes.push_back(fmt::format(
          "The new data have no {}, so the draws leave out errors of measurement.", error));
    } else if (!fitted.model->fitted_data()->covariance.empty()) {
      predictor.notes.emplace_back(
          "The new rows have no covariance, so their errors are taken as independent.");
    }
  }
  predictor.simulate = [fitted, rows, means_at = problem.row_means(fitted, data.columns),
                        errors = quoted_errors(data, error, rows)](const DrawBlock& block) {
    const std::size_t dim = fitted.target.parameters.size();
    auto values = Eigen::MatrixXd::Map(block.values, rows, std::ssize(block.randoms));
    Eigen::MatrixXd noise(rows, values.cols());
    for (Eigen::Index k = 0; k < values.cols(); ++k) {
      const double scatter =
          means_at(point_at(fitted, {block.points + k * dim, dim}), values.col(k).data());
      block.randoms[k].fill_normal(noise.col(k).data(), static_cast<int>(rows));
      if (errors.factor.size() == 0)
        values.col(k).array() +=
            noise.col(k).array() * (errors.variances + scatter * scatter).sqrt();
    }
    if (errors.factor.size() > 0) values += errors.factor.triangularView<Eigen::Lower>() * noise;
  };
  predictor.prior = [parameters = fitted.target.parameters]() -> PriorSampler {
    for (const Parameter& each : parameters) {
      if (each.prior.kind == PriorKind::flat) refuse_improper(each.name);
    }
    return [parameters](Random& random, double* point) {
      for (const Parameter& each : parameters) *point++ = quantile_of(each.prior, random.uniform());
      return 0.0;
    };
  };
  return predictor;
}

}  // namespace tercet
