#pragma once

#include "host/models/linear/general_form.hpp"

namespace tercet {
class Gpu;
}

namespace tercet::linear {

// Evaluates the density for the general samplers on a GPU. The form's model must outlive it.
std::unique_ptr<Backend> make_density_backend(std::shared_ptr<Gpu> gpu, const GeneralForm& form);

}  // namespace tercet::linear
