// Compares with the figures that arviz_reference.py recorded, which also defines the inputs.
#include <gtest/gtest.h>

#include <cmath>
#include <cstdint>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "host/stats/chains.hpp"
#include "host/stats/weighted.hpp"

namespace tercet {
namespace {

using nlohmann::json;

class Noise {
 public:
  std::int64_t next() {
    state_ = state_ * 6364136223846793005U + 1442695040888963407U;
    return static_cast<std::int64_t>(state_ >> 40);
  }

 private:
  std::uint64_t state_ = 1;
};

std::int64_t floor_divide(std::int64_t a, std::int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }

json cases_of(const char* kind) {
  std::ifstream file(TERCET_SOURCE_DIR "/tests/stats/arviz_reference.json");
  return json::parse(file).at(kind);
}

std::vector<double> make_chains(const json& input) {
  const auto field = [&](const char* name) { return input.at(name).get<std::int64_t>(); };
  Noise noise;
  std::vector<double> draws;
  for (std::int64_t chain = 0; chain < field("chains"); ++chain) {
    std::int64_t state = 0;
    for (std::int64_t t = 0; t < field("length"); ++t) {
      state = floor_divide(state * field("memory"), 1024) + noise.next() - (1 << 23);
      const std::int64_t grains = floor_divide(state + chain * field("offset"), field("grain"));
      draws.push_back(static_cast<double>(grains * field("grain")));
    }
  }
  return draws;
}

std::vector<double> make_weights(const json& input) {
  Noise noise;
  std::vector<double> weights;
  for (int i = 0; i < input.at("count").get<int>(); ++i) {
    const double uniform = (static_cast<double>(noise.next()) + 0.5) / (1 << 24);
    const double weight = std::pow(uniform, -input.at("power").get<double>());
    weights.push_back(i % input.at("stride").get<int>() == 0 ? weight : 0);
  }
  return weights;
}

TEST(Arviz, ChainFiguresAgree) {
  const json cases = cases_of("chains");
  ASSERT_FALSE(cases.empty());
  for (const auto& entry : cases.items()) {
    const json& input = entry.value().at("input");
    const Marginal m = summarize_chains(make_chains(input), input.at("chains").get<int>());
    const std::map<std::string, double> figures{
        {"mean", m.mean},         {"sd", m.sd},     {"mcse", m.mcse}, {"mcse_sd", m.mcse_sd},
        {"q05", m.q05},           {"q50", m.q50},   {"q95", m.q95},   {"ess_bulk", m.ess_bulk},
        {"ess_tail", m.ess_tail}, {"rhat", m.rhat}, {"tau", m.tau}};
    for (const auto& figure : entry.value().at("expected").items()) {
      const double expected = figure.value().get<double>();
      EXPECT_NEAR(figures.at(figure.key()), expected, 1e-8 * std::abs(expected))
          << entry.key() << ' ' << figure.key();
    }
  }
}

TEST(Arviz, ParetoKAgrees) {
  const json cases = cases_of("weights");
  ASSERT_FALSE(cases.empty());
  for (const auto& entry : cases.items()) {
    EXPECT_NEAR(pareto_k(make_weights(entry.value().at("input"))),
                entry.value().at("expected").at("pareto_k").get<double>(), 1e-8)
        << entry.key();
  }
}

}  // namespace
}  // namespace tercet
