#include "host/samplers/initial_values.hpp"

#include <charconv>
#include <cmath>
#include <sstream>

#include "host/base/refuse.hpp"
#include "host/stats/marginal.hpp"

namespace tercet {
namespace {

void assign(const Target& target, std::string item, std::vector<double>& values) {
  std::erase(item, ' ');
  const std::size_t equals = item.find('=');
  const std::string name = item.substr(0, equals);
  const std::string number = equals == std::string::npos ? "" : item.substr(equals + 1);
  const char* const end = number.data() + number.size();
  double value = 0;
  const auto [stop, error] =
      std::from_chars(number.data() + (number[0] == '+' ? 1 : 0), end, value);
  if (error != std::errc() || stop != end || !std::isfinite(value))
    refuse("--init '{}': write NAME=VALUE, with a number for the value.", item);
  bool is_known = false;
  for (int i = 0; i < target.dim(); ++i) {
    const Parameter& parameter = target.parameters[i];
    // A vector's name stands for all its elements.
    if (parameter.name != name && !parameter.name.starts_with(name + '[') &&
        !parameter.name.starts_with(name + " ("))
      continue;
    if (parameter.hidden) {
      refuse("--init {}: samplers see that parameter only through a standard one. Leave it out.",
             item);
    }
    const Prior& prior = parameter.prior;
    const double natural = prior.natural(value);
    if (!std::isfinite(prior.to_unconstrained(natural)))
      refuse("--init {}: that value is not inside the range of the prior.", item);
    values[i] = value;
    is_known = true;
  }
  if (!is_known) refuse("--init {}: the model has no free parameter '{}'.", item, name);
}

}  // namespace

std::vector<double> parse_initial_values(const Target& target, const Settings& settings) {
  std::vector<double> values(settings.init.empty() ? 0 : target.dim(), not_applicable);
  for (const std::string& text : settings.init) {
    std::istringstream items(text);
    for (std::string item; std::getline(items, item, ',');) assign(target, item, values);
  }
  return values;
}

void move_near(const Target& target, std::span<const double> values, Space space, double spread,
               Random random, double* point) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    const Prior& prior = target.parameters[i].prior;
    const double u =
        prior.to_unconstrained(prior.natural(values[i])) + spread * random.normal_pair().cosine;
    if (std::isnan(values[i])) continue;
    point[i] = space == Space::unconstrained ? u : prior.from_unconstrained(u).natural;
  }
}

}  // namespace tercet
