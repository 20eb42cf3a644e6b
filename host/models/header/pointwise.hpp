// The log likelihood of each observation, in columns that mean the same for every draw.
#pragma once

#include <functional>
#include <set>
#include <vector>

#include "host/models/header/user_model.hpp"

namespace tercet {

// A column for each observation, in the model's order. A model that branches may make more at one
// draw than at another. Then the lines whose count varies share one last column.
class PointwiseLikelihood {
 public:
  using Latents = std::vector<double>;

  // The model must outlive it.
  PointwiseLikelihood(const UserModel& model, std::size_t draws,
                      const std::function<Latents(std::size_t)>& latents_of);

  std::size_t size() const { return size_; }

  // Fills the columns for one of the draws that the constructor saw. Thread-safe.
  void fill(const Latents& latents, double* values) const;

 private:
  const UserModel& model_;
  std::set<int> varying_lines_;
  std::size_t size_ = 0;
};

}  // namespace tercet
