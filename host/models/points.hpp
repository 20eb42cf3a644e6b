// For models that take arrays of whole points, as [point][parameter] with the fixed parameters.
#pragma once

#include "host/models/setup.hpp"

namespace tercet {

std::vector<double> points_of(std::span<const Prior> priors, const Draws& draws,
                              std::span<const std::size_t> picks);

// Makes the target record its outputs through a function from points to [point][output].
void record_through(Setup& setup,
                    const std::function<std::vector<double>(std::vector<double>)>& outputs_at);

// Such a model has no data options. Throws InputError if the request has any.
ModelRequest bare_request(const ModelRequest& request);

}  // namespace tercet
