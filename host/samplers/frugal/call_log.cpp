#include "host/samplers/frugal/call_log.hpp"

#include <algorithm>

namespace tercet::frugal {

CallLog::CallLog(RunContext& context)
    : context(context), stage_(context, "frugal", [this](Fields& fields) {
        fields("quantiles", quantiles_);
        fields("log_like", log_like_);
        fields.require(quantiles_.size() == log_like_.size() * this->context.dim());
      }) {}

std::vector<double> CallLog::evaluate(std::span<const double> quantiles) {
  const std::size_t dim = context.dim();
  const std::size_t first = next_;
  // A raised target or another version may ask for other points, and the rest of the log is
  // dropped.
  while (
      !quantiles.empty() && next_ < log_like_.size() &&
      std::ranges::equal(quantiles.first(dim), std::span(quantiles_).subspan(next_ * dim, dim))) {
    quantiles = quantiles.subspan(dim);
    ++next_;
  }
  if (!quantiles.empty()) {
    Evaluations at = context.allocate_points(Space::unit, static_cast<int>(quantiles.size() / dim));
    std::ranges::copy(quantiles, at.points.begin());
    context.evaluate(at);
    quantiles_.resize(next_ * dim);
    quantiles_.insert(quantiles_.end(), quantiles.begin(), quantiles.end());
    log_like_.resize(next_);
    log_like_.insert(log_like_.end(), at.log_like.begin(), at.log_like.end());
    next_ = log_like_.size();
  }
  context.safe_point();
  return {log_like_.data() + first, log_like_.data() + next_};
}

std::optional<Finding> CallLog::limit_reached() const {
  return next_ < log_like_.size() ? std::nullopt : context.limit_reached();
}

}  // namespace tercet::frugal
