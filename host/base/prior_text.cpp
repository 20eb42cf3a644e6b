#include "host/base/prior_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <vector>

#include "host/base/input_error.hpp"

namespace tercet {
namespace {

constexpr std::string_view forms =
    "a number, uniform(a,b), loguniform(a,b), periodic(a,b), normal(m,s), truncnormal(m,s,a,b), "
    "halfnormal(s), lognormal(m,s), cauchy(m,s), halfcauchy(s), studentt(nu,m,s), "
    "halfstudentt(nu,s), exponential(rate), gamma(shape,rate), invgamma(shape,scale), "
    "weibull(shape,scale), laplace(m,s), beta(a,b) or flat";
// Beyond these sizes, squares of values and of widths leave the range of a double.
constexpr double largest = 1e100;
constexpr double narrowest = 1e-100;

void require(bool condition, std::string_view otherwise) {
  if (!condition) throw InputError(std::string(otherwise));
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t") + 1);
}

double parse_number(std::string_view text) {
  text = trimmed(text);
  const char* begin = text.data() + (text.starts_with('+') ? 1 : 0);
  double value = 0;
  const auto [end, error] = std::from_chars(begin, text.data() + text.size(), value);
  require(error == std::errc() && end == text.data() + text.size() && !std::isnan(value),
          fmt::format("'{}' is not a number. A prior is {}.", text, forms));
  return value;
}

double moderate(double value) {
  require(std::abs(value) <= largest, "this prior needs finite numbers, at most 1e100 in size.");
  return value;
}

double positive(double value) {
  require(moderate(value) >= narrowest, "its scale, rate and shapes must be positive.");
  return value;
}

Prior checked_uniform(double low, double high) {
  require(moderate(high) - moderate(low) >= narrowest, "the lower bound must be below the upper.");
  return uniform(low, high);
}

Prior checked_normal(double mean, double sd, Interval bounds, Interval domain) {
  require(moderate(sd) >= narrowest,
          "the sd must be positive. To fix a value, give just the number.");
  require(bounds.low < bounds.high, "the lower bound must be below the upper.");
  // An edge of the domain that no sampler can reach would only slow them down.
  constexpr double reach = 40;
  if (moderate(mean) - reach * sd < domain.low) bounds.low = std::max(bounds.low, domain.low);
  if (mean + reach * sd > domain.high) bounds.high = std::min(bounds.high, domain.high);
  const Prior prior = normal(mean, sd, bounds.low, bounds.high);
  require(bounds.low < bounds.high && prior.log_norm + prior.log_scale < 1e8,
          "it has no weight between its bounds, or where the parameter is defined. Move its mean.");
  return prior;
}

Prior build(std::string_view name, const std::vector<double>& x, Interval domain) {
  const auto is = [&](std::string_view form, std::string_view arguments) {
    const std::size_t count = std::ranges::count(arguments, ',') + 1;
    require(name != form || x.size() == count, fmt::format("write it as {}({}).", form, arguments));
    return name == form;
  };
  const Interval all = {-infinity(), infinity()};
  if (is("uniform", "a,b")) return checked_uniform(x[0], x[1]);
  if (is("periodic", "a,b")) return periodic(checked_uniform(x[0], x[1]).low, x[1]);
  if (is("normal", "m,s")) return checked_normal(x[0], x[1], all, domain);
  if (is("truncnormal", "m,s,a,b")) return checked_normal(x[0], x[1], {x[2], x[3]}, domain);
  if (is("halfnormal", "s")) return checked_normal(0, x[0], {0, infinity()}, domain);
  if (is("cauchy", "m,s")) return student(1, moderate(x[0]), positive(x[1]));
  if (is("halfcauchy", "s")) return half_student(1, positive(x[0]));
  if (is("studentt", "nu,m,s")) return student(positive(x[0]), moderate(x[1]), positive(x[2]));
  if (is("halfstudentt", "nu,s")) return half_student(positive(x[0]), positive(x[1]));
  if (is("exponential", "rate")) return gamma_prior(1, positive(x[0]));
  if (is("gamma", "shape,rate")) return gamma_prior(positive(x[0]), positive(x[1]));
  if (is("invgamma", "shape,scale") || is("inversegamma", "shape,scale"))
    return inverse_gamma_prior(positive(x[0]), positive(x[1]));
  if (is("weibull", "shape,scale")) return weibull_prior(positive(x[0]), positive(x[1]));
  if (is("laplace", "m,s")) return laplace_prior(moderate(x[0]), positive(x[1]));
  if (is("beta", "a,b")) return beta_prior(positive(x[0]), positive(x[1]));
  if (is("loguniform", "a,b")) {
    require(x[0] > 0 && x[1] > 0, "the bounds of loguniform must be positive.");
    return exp_of(checked_uniform(std::log(moderate(x[0])), std::log(moderate(x[1]))));
  }
  if (is("lognormal", "m,s")) {
    const Interval logs = {std::log(std::max(domain.low, 0.0)), std::log(domain.high)};
    return exp_of(checked_normal(x[0], x[1], all, logs));
  }
  throw InputError(fmt::format("'{}' is not a known prior. A prior is {}.", name, forms));
}

Prior parse_form(std::string_view text, Interval domain) {
  const std::size_t open = text.find('(');
  if (open == std::string_view::npos) return fixed_at(moderate(parse_number(text)));
  require(text.ends_with(')'), "it must end with ')'.");
  std::string name(trimmed(text.substr(0, open)));
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  std::erase_if(name, [](char c) { return c == '_' || c == '-'; });
  std::vector<double> arguments;
  for (std::size_t start = open + 1; start < text.size();) {
    const std::size_t end = std::min(text.find(',', start), text.size() - 1);
    arguments.push_back(parse_number(text.substr(start, end - start)));
    start = end + 1;
  }
  return build(name, arguments, domain);
}

}  // namespace

Prior parse_prior(std::string_view text, const Parameter& parameter) {
  const Interval domain = parameter.domain;
  if (trimmed(text) == "flat" || trimmed(text) == "flat()") {
    if (std::isfinite(domain.high - domain.low)) return uniform(domain.low, domain.high);
    require(!parameter.needs_proper_prior,
            "the likelihood does not fall off at its extremes, so there would be no posterior. "
            "Give a range.");
    const Prior& usual = parameter.prior;
    const double scale = usual.kind == PriorKind::uniform ? usual.scale / 4 : usual.scale;
    return flat(usual.center, usual.is_free() ? scale : 1, domain.low, domain.high);
  }
  const Prior prior = parse_form(trimmed(text), domain);
  // Only a normal's tails are thin enough to ignore.
  const Interval range = value_range(prior, prior.kind == PriorKind::normal ? 40 : infinity());
  require(
      range.low >= domain.low && range.high <= domain.high,
      fmt::format("the parameter is defined only from {:g} to {:g}. Keep the prior within that.",
                  domain.low, domain.high));
  return prior;
}

std::string format_prior(const Prior& prior) {
  if (!prior.is_free()) return fmt::format("{}", prior.center);
  if (prior.kind == PriorKind::flat) return "flat";
  if (prior.kind == PriorKind::beta)
    return fmt::format("beta({}, {})", prior.shape, prior.second_shape);
  if (prior.kind == PriorKind::inverse_gamma)
    return fmt::format("invgamma({}, {:.15g})", prior.shape, prior.shape * prior.scale);
  if (prior.kind == PriorKind::weibull)
    return fmt::format("weibull({}, {})", prior.shape, prior.scale);
  if (prior.kind == PriorKind::laplace)
    return fmt::format("laplace({}, {})", prior.center, prior.scale);
  if (prior.kind == PriorKind::gamma) {
    const double rate = prior.shape / prior.scale;
    return prior.shape == 1 ? fmt::format("exponential({:.15g})", rate)
                            : fmt::format("gamma({}, {:.15g})", prior.shape, rate);
  }
  if (prior.kind == PriorKind::student) {
    return fmt::format("{}{}{}{})", prior.has_low() ? "half" : "",
                       prior.shape == 1 ? "cauchy(" : fmt::format("studentt({}, ", prior.shape),
                       prior.has_low() ? "" : fmt::format("{}, ", prior.center), prior.scale);
  }
  if (prior.kind == PriorKind::uniform) {
    if (!prior.logarithmic)
      return fmt::format("{}({}, {})", prior.periodic ? "periodic" : "uniform", prior.low,
                         prior.high);
    return fmt::format("loguniform({:.13g}, {:.13g})", std::exp(prior.low), std::exp(prior.high));
  }
  // Only the domain bounds a lognormal, and does so again when the text is parsed.
  if (prior.logarithmic || !(prior.has_low() || prior.has_high())) {
    return fmt::format("{}normal({}, {})", prior.logarithmic ? "log" : "", prior.center,
                       prior.scale);
  }
  return fmt::format("truncnormal({}, {}, {}, {})", prior.center, prior.scale, prior.low,
                     prior.high);
}

}  // namespace tercet
