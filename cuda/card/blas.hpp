#pragma once

#include "cuda/card/driver.hpp"
#include "host/base/buffer.hpp"

struct cublasContext;

namespace tercet::card {

// cuBLAS on one stream.
class Blas {
 public:
  Blas(Device& device, cudaStream_t stream);
  ~Blas();
  Blas(const Blas&) = delete;
  Blas& operator=(const Blas&) = delete;

  void multiply(const Product& product, double* result);

 private:
  Buffer<char> work_space_;  // With its own, cuBLAS allocates nothing while a graph is recorded.
  cublasContext* handle_ = nullptr;
};

}  // namespace tercet::card
