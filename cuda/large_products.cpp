#include "cuda/large_products.hpp"

#include "cuda/gpu.hpp"
#include "kernels/stepping/program_call.hpp"

namespace tercet {

LargeProducts::LargeProducts(Gpu& gpu, std::span<const LargeProduct> products)
    : gpu_(gpu), products_(products.begin(), products.end()), slopes_(gpu) {
  for (std::size_t k = 0; k < products.size(); ++k) entries_.emplace_back(gpu);
}

i64 LargeProducts::bytes_per_point() const {
  i64 numbers = 0;
  for (const LargeProduct& each : products_) numbers += each.rows + each.columns;
  return numbers * i64{sizeof(double)};
}

void LargeProducts::prepare(ProgramCall& call) {
  const int points = call.call.points;
  for (std::size_t k = 0; k < products_.size(); ++k) {
    const auto [kind, rows, columns, first_latent, offset] = products_[k];
    entries_[k].reset(i64{points} * rows);
    slopes_.reset(i64{points} * columns);
    call.products[k] = {
        kind,  rows, columns, first_latent, call.program.layout.table + offset, entries_[k].data(),
        points};
  }
}

// BLAS reads a matrix that is stored by rows as its transpose.
void LargeProducts::multiply(const ProgramCall& call) {
  for (const KnownProduct& each : call.products) {
    if (each.entries == nullptr) continue;
    const bool by_rows = each.kind == ProductKind::rows;
    const Multiplicand latents = {call.call.parameters + each.first_latent, call.call.size,
                                  by_rows};
    const Multiplicand matrix = {each.matrix, each.columns, !by_rows};
    gpu_.multiply(by_rows ? Product{each.points, each.rows, each.columns, latents, matrix}
                          : Product{each.rows, each.points, each.columns, matrix, latents},
                  each.entries);
  }
}

// A quadratic form needs none, since its product is already half its gradient.
void LargeProducts::multiply_back(const ProgramCall& call) {
  for (const KnownProduct& each : call.products) {
    if (each.entries == nullptr || each.kind != ProductKind::rows) continue;
    gpu_.multiply({each.points,
                   each.columns,
                   each.rows,
                   {each.entries, each.points},
                   {each.matrix, each.columns, true}},
                  slopes_.data());
    gpu_.enqueue(i64{each.points} * each.columns,
                 AddProductSlopes{call.call, each.first_latent, slopes_.data()});
  }
}

}  // namespace tercet
