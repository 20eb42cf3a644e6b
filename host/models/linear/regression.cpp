#include "host/models/linear/regression.hpp"

#include <algorithm>
#include <cmath>

#include "host/base/refuse.hpp"
#include "host/io/table/cell_text.hpp"
#include "kernels/priors.hpp"

namespace tercet::linear {
namespace {

constexpr double published_sd = 100;
constexpr ScalePrior published_noise = {.shape = 5e-5, .scale = 5e-5};
// The widths of the default priors are in sds of the response.
constexpr double weak_width = 10;
constexpr double slab_width = 2;
constexpr double flat_width = 1e12;
constexpr double rounding = 1e-14;

// So that a printed prior is exactly the one in force.
double rounded(double value, int digits = 3) {
  return std::stod(fmt::format("{:.{}g}", value, digits));
}

// Moves the terms of fixed coefficients from each row's predictors into its response.
std::vector<double> without_fixed(std::vector<double> rows,
                                  std::span<const std::optional<double>> fixed) {
  std::size_t kept = 0;
  for (std::size_t first = 0; first < rows.size(); first += fixed.size() + 1) {
    double response = rows[first + fixed.size()];
    for (std::size_t j = 0; j < fixed.size(); ++j) {
      if (fixed[j]) {
        response -= *fixed[j] * rows[first + j];
      } else {
        rows[kept++] = rows[first + j];
      }
    }
    rows[kept++] = response;
  }
  rows.resize(kept);
  return rows;
}

bool chosen(bool on, bool off, bool otherwise, std::string_view names) {
  if (on && off) refuse("{} contradict each other. Give one of them.", names);
  return on || (otherwise && !off);
}

class Builder {
 public:
  Builder(Dataset data, const Options& options, const PriorChoices& choices)
      : data_(std::move(data)), family_(options.family), choices_(choices) {
    const bool is_ours = family_ == Family::scaled || family_ == Family::horseshoe;
    if (!shrinks() && (options.standardize || options.no_standardize ||
                       options.unshrunk_intercept || options.shrunk_intercept))
      refuse(
          "only --family lasso and horseshoe choose whether to standardise, or to shrink the "
          "intercept. Leave those options out.");
    model_.is_standardized = chosen(options.standardize, options.no_standardize, is_ours,
                                    "--standardize and --no-standardize");
    frees_intercept_ = chosen(options.unshrunk_intercept, options.shrunk_intercept, is_ours,
                              "--unshrunk-intercept and --shrunk-intercept");
  }

  Regression build() && {
    model_.rows = data_.rows;
    model_.columns = std::move(data_.columns);
    take_out_fixed();
    // An intercept with the user's own prior must stay the user's intercept.
    const bool centers = has_intercept_ && !own_[0] && (model_.is_standardized || frees_intercept_);
    measure_response();
    if (centers) model_.shifts.resize(own_.size());
    model_.units.assign(own_.size(), 1);
    for (int j = has_intercept_ ? 1 : 0; j < std::ssize(own_); ++j) transform_predictor(j);
    set_coefficient_priors();
    if (family_ == Family::scaled && model_.is_tall()) allow_for_collinearity();
    set_noise_prior();
    if (data_.repeated_rows > 0 && model_.size() >= model_.rows - data_.repeated_rows)
      require_scatter(model_, 0);
    if (model_.structure == Structure::shrinkage) set_shrinkage();
    if (model_.noise.is_free()) model_.names.emplace_back("sigma");
    if (model_.has_global())
      model_.names.emplace_back(model_.shrinkage.is_horseshoe ? "tau" : "lambda2");
    return std::move(model_);
  }

 private:
  bool shrinks() const { return family_ == Family::lasso || family_ == Family::horseshoe; }
  std::span<double> response() { return model_.columns.column(model_.columns.columns() - 1); }

  void take_out_fixed() {
    if (data_.has_intercept) data_.names.insert(data_.names.begin(), "intercept");
    for (const auto& [name, prior] : choices_.each) {
      if (std::ranges::count(data_.names, name) == 0)
        refuse(
            "--prior: the model has no coefficient beta[{}]. It has {} from beta[{}] to beta[{}].",
            name, data_.names.size(), data_.names.front(), data_.names.back());
    }
    Matrix& columns = model_.columns;
    const auto keep = [&](i64 j) {
      if (j != std::ssize(own_))
        std::ranges::copy(columns.column(j), columns.column(std::ssize(own_)).begin());
    };
    std::vector<std::optional<double>> fixed(data_.names.size());
    for (i64 j = 0; j < std::ssize(data_.names); ++j) {
      const auto named = choices_.each.find(data_.names[j]);
      const Prior* own = named != choices_.each.end() ? &named->second
                         : choices_.all               ? &*choices_.all
                                                      : nullptr;
      if (own != nullptr && !own->is_free()) {
        add_multiple(-own->center, columns.column(j), response());
        fixed[j] = own->center;
        continue;
      }
      has_intercept_ |= j == 0 && data_.has_intercept;
      keep(j);
      own_.push_back(own);
      model_.names.push_back("beta[" + data_.names[j] + ']');
    }
    if (own_.empty()) refuse("--prior fixes every coefficient. Free at least one.");
    keep(std::ssize(data_.names));
    model_.given_rows = without_fixed(std::move(data_.given_rows), fixed);
    columns.keep_columns(std::ssize(own_) + 1);
    const bool is_triangle = columns.rows() < data_.rows && own_.size() == data_.names.size();
    if (!is_triangle && columns.rows() >= columns.columns()) triangularize(columns.all());
  }

  struct Moments {
    double mean;
    double sd;  // 0 if it is only rounding.
  };

  // Without an intercept, about zero. The intercept's column stands for ones, however the rows were
  // rotated.
  Moments moments_of(std::span<const double> column) {
    const std::span<const double> ones = model_.columns.column(0);
    const double mean = has_intercept_ ? dot(ones, column) / squared_norm(ones) : 0;
    work_.assign(column.begin(), column.end());
    add_multiple(-mean, ones, work_);
    const double sd = std::sqrt(squared_norm(work_) / (model_.rows - 1));
    return {mean, sd > rounding * std::abs(mean) ? sd : 0};
  }

  void measure_response() {
    const auto [mean, sd] = moments_of(response());
    if (sd == 0)
      refuse(
          "the response is the same in every row, so there is nothing to fit. Check --response.");
    model_.response_sd = rounded(sd);
    response_mean_ = rounded(mean, 3 + static_cast<int>(std::log10(1 + std::abs(mean) / sd)));
  }

  void transform_predictor(int j) {
    const std::span<double> column = model_.columns.column(j);
    const auto [mean, sd] = moments_of(column);
    if (!model_.shifts.empty())
      add_multiple(-(model_.shifts[j] = mean), model_.columns.column(0), column);
    if (model_.is_standardized && own_[j] == nullptr) {
      if (sd == 0)
        refuse(
            "the predictor of {} is constant, so it has no scale for a prior. Leave it out with "
            "--exclude.",
            model_.names[j]);
      model_.units[j] = sd;
      for (double& value : column) value /= sd;
    }
    predictor_variance_ +=
        std::pow(sd / model_.units[j], 2) / (std::ssize(own_) - (has_intercept_ ? 1 : 0));
  }

  void set_coefficient_priors() {
    model_.usual_sd = family_ == Family::scaled      ? weak_width * model_.response_sd
                      : family_ == Family::conjugate ? choices_.scale.value_or(1)
                      : shrinks()                    ? 0
                                                     : published_sd;
    int usual = 0;
    for (int j = 0; j < std::ssize(own_); ++j) {
      Prior prior = {.center = 0, .scale = model_.usual_sd};
      if (own_[j] != nullptr) {
        prior = own_prior(j);
      } else if (j == 0 && has_intercept_ && frees_intercept_) {
        prior = normal(response_mean_, weak_width * model_.response_sd);
        model_.has_unshrunk_intercept = true;
      } else {
        ++usual;
      }
      model_.means.push_back(prior.center);
      model_.sds.push_back(prior.scale);
    }
    if (usual > 0 && family_ == Family::conjugate && usual < model_.size())
      refuse(
          "--family conjugate ties every coefficient to sigma. Give a prior to all with --prior "
          "beta=..., or choose another family.");
    if (usual > 0 && shrinks() && model_.structure == Structure::other)
      refuse("beside shrunk coefficients, the others need normal or flat priors.");
    if (usual > 0 && shrinks()) model_.structure = Structure::shrinkage;
    if (usual > 0 && family_ == Family::conjugate) model_.structure = Structure::conjugate;
    if (usual == 0 && (choices_.global || choices_.scale))
      refuse("--prior leaves no coefficient to the family, so its own parameters do not apply.");
    const auto flat = std::ranges::count_if(
        model_.other_priors, [](const auto& each) { return each.second.kind == PriorKind::flat; });
    if (flat > 0 && flat + 4 > model_.rows)
      refuse("{} coefficients with flat priors need at least {} rows. Give them normal priors.",
             flat, flat + 4);
  }

  // A least-squares coefficient is at most the response's sd over the sd of what the other
  // predictors leave of its own. On that scale a prior cannot overrule the data, as it would for a
  // year and its square. Exactly collinear predictors keep their plain scale.
  void allow_for_collinearity() {
    constexpr double ridge = 1e-12;
    const int size = model_.size();
    Matrix stack(i64{2} * size, size);
    copy(model_.x().rows_from(0, size), stack.all().rows_from(0, size));
    for (int j = 0; j < size; ++j)
      stack(size + j, j) = ridge * std::sqrt(squared_norm(stack.column(j))) + 1e-100;
    const Matrix floors(stack.all().rows_from(size, size));
    triangularize(stack.all());
    const Matrix inverse = inverse_of_upper(stack.all());
    for (int j = has_intercept_ ? 1 : 0; j < size; ++j) {
      double variance = 0;
      for (int k = j; k < size; ++k) variance += inverse(j, k) * inverse(j, k);
      if (own_[j] == nullptr && std::sqrt(variance) * floors(j, j) < 1e-3)
        model_.sds[j] *= std::sqrt(variance * (model_.rows - 1));
    }
    model_.allows_for_collinearity = true;
  }

  Prior own_prior(int j) {
    const Prior& own = *own_[j];
    if (own.kind != PriorKind::normal || own.logarithmic || own.has_low() || own.has_high()) {
      model_.other_priors[j] = own;
      if (own.kind != PriorKind::flat) model_.structure = Structure::other;
    }
    if (own.kind != PriorKind::flat) return own;
    const double size = std::sqrt(squared_norm(response()) /
                                  std::max(squared_norm(model_.columns.column(j)), 1e-100));
    return normal(0, flat_width * size);
  }

  void set_noise_prior() {
    model_.noise = choices_.noise            ? *choices_.noise
                   : family_ == Family::weak ? ScalePrior{half_student(1, 2.5)}
                   : family_ == Family::flat ? ScalePrior{uniform(0, 1000)}
                   : family_ == Family::conjugate || family_ == Family::lasso
                       ? published_noise
                       : ScalePrior{gamma_prior(1, rounded(1 / model_.response_sd))};
  }

  // The horseshoe's tau is that of Piironen and Vehtari, for a guess of up to ten effects.
  void set_shrinkage() {
    Shrinkage& shrinkage = model_.shrinkage;
    shrinkage.is_horseshoe = family_ == Family::horseshoe;
    const double unit =
        model_.response_sd / (predictor_variance_ > 0 ? std::sqrt(predictor_variance_) : 1);
    const double effects = std::min(10.0, model_.size() / 2.0);
    const double tau = rounded(unit * effects / (model_.size() - effects) / std::sqrt(model_.rows));
    shrinkage.global = {choices_.global.value_or(shrinkage.is_horseshoe ? half_student(1, tau)
                                                                        : gamma_prior(1, 0.1))};
    if (shrinkage.is_horseshoe)
      shrinkage.slab_precision = std::pow(choices_.scale.value_or(rounded(slab_width * unit)), -2);
  }

  Dataset data_;
  Family family_;
  const PriorChoices& choices_;
  bool frees_intercept_ = false;
  bool has_intercept_ = false;  // A free one.
  std::vector<const Prior*> own_;
  double response_mean_ = 0;
  double predictor_variance_ = 0;
  std::vector<double> work_;
  Regression model_;
};

}  // namespace

bool Regression::is_proper() const {
  return noise.prior.kind != PriorKind::flat &&
         std::ranges::none_of(other_priors,
                              [](const auto& each) { return each.second.kind == PriorKind::flat; });
}

BackTransform Regression::back_transform() const {
  return {size(), is_standardized ? units.data() : nullptr,
          shifts.empty() ? nullptr : shifts.data(), noise.is_free(), has_global()};
}

Regression make_regression(Dataset data, const Options& options, const PriorChoices& choices) {
  Regression model = Builder(std::move(data), options, choices).build();
  model.options = options;
  return model;
}

void require_scatter(const Regression& model, double least_squares) {
  if (least_squares > rounding * rounding * squared_norm(model.y()) ||
      model.noise.is_inverse_gamma() || model.noise.lowest() > -100)
    return;
  refuse(
      "the predictors fit the response exactly, so sigma has no posterior. Check that none is a "
      "copy of it, and with few rows that none is repeated; or fix sigma with --prior sigma=1.");
}

}  // namespace tercet::linear
