// The large products of a user's model, computed for all points at once by Device::multiply.
#pragma once

#include <span>
#include <vector>

#include "host/base/buffer.hpp"
#include "kernels/model/known_product.hpp"

namespace tercet {

class Gpu;
struct ProgramCall;

// A data matrix times a run of latents.
struct LargeProduct {
  ProductKind kind;
  int rows;
  int columns;
  int first_latent;
  i64 offset;  // Of the matrix in the model's table.
};

class LargeProducts {
 public:
  LargeProducts(Gpu& gpu, std::span<const LargeProduct> products);

  i64 bytes_per_point() const;

  // Makes room for the call's products, and tells it where they lie.
  void prepare(ProgramCall& call);
  // Before the model's kernel.
  void multiply(const ProgramCall& call);
  // After the gradient's kernel.
  void multiply_back(const ProgramCall& call);

 private:
  Gpu& gpu_;
  std::vector<LargeProduct> products_;
  std::vector<Buffer<double>> entries_;
  Buffer<double> slopes_;
};

}  // namespace tercet
