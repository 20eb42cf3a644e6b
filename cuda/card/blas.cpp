#include "cuda/card/blas.hpp"

#include <cublas_v2.h>

#include <string>

#include "cuda/card/toolkit.hpp"

namespace tercet::card {
namespace {

void check_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    throw DeviceError("cuBLAS failed with status " + std::to_string(status));
}

}  // namespace

Blas::Blas(Device& device, cudaStream_t stream) : work_space_(device, 32 << 20) {
  check_blas(TERCET_TOOLKIT(cublas, cublasCreate_v2)(&handle_));
  check_blas(TERCET_TOOLKIT(cublas, cublasSetStream_v2)(handle_, stream));
  check_blas(TERCET_TOOLKIT(cublas, cublasSetWorkspace_v2)(handle_, work_space_.data(),
                                                           work_space_.size()));
}

Blas::~Blas() { TERCET_TOOLKIT(cublas, cublasDestroy_v2)(handle_); }

void Blas::multiply(const Product& product, double* result) {
  static const auto gemm = TERCET_TOOLKIT(cublas, cublasDgemm_v2_64);
  const auto operation = [](const Multiplicand& of) {
    return of.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
  };
  const double one = 1;
  const double zero = 0;
  check_blas(gemm(handle_, operation(product.left), operation(product.right), product.rows,
                  product.columns, product.depth, &one, product.left.values, product.left.stride,
                  product.right.values, product.right.stride, &zero, result, product.rows));
}

}  // namespace tercet::card
