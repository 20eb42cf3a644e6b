#include "host/models/header/product_finder.hpp"

#include <algorithm>
#include <functional>
#include <set>

#include "kernels/stepping/program_call.hpp"

namespace tercet {

void ProductFinder::add_matrix(const DataEntry& matrix) {
  // A smaller product would not repay its own launches. A wide one also implies reverse mode.
  constexpr std::size_t fewest_entries = 1 << 14;
  if (matrix.values.size() >= fewest_entries && matrix.width > model::most_forward_parameters)
    matrices_.push_back(&matrix);
}

void ProductFinder::add_run(const double* values, int first_latent, int size) {
  runs_[values] = {first_latent, size};
}

// An adjoint takes the place of its entry, so just one shard may read an entry, and just once.
void ProductFinder::add_use(ProductKind kind, const double* row, const double* vector,
                            RowPlace place) {
  const auto run = runs_.find(vector);
  if (run == runs_.end()) return;
  for (std::size_t k = 0; k < matrices_.size(); ++k) {
    const DataEntry& matrix = *matrices_[k];
    const double* first = matrix.values.data();
    if (std::less()(row, first) || !std::less()(row, first + matrix.values.size())) continue;
    Use& use = uses_[{run->second.first_latent, k, kind}];
    if (run->second.size != matrix.width || row != first + i64{use.rows_read} * matrix.width)
      use.is_regular = false;
    if (kind != ProductKind::rows) continue;
    if (place.count != matrix.height || place.index != use.rows_read) use.is_regular = false;
    use.rows_read = std::min(use.rows_read + 1, matrix.height);
  }
}

std::vector<LargeProduct> ProductFinder::found(
    const std::map<const DataEntry*, i64>& offsets) const {
  std::vector<LargeProduct> regular;
  for (const auto& [key, use] : uses_) {
    const auto [first_latent, k, kind] = key;
    const DataEntry& matrix = *matrices_[k];
    if (use.is_regular && (kind != ProductKind::rows || use.rows_read == matrix.height))
      regular.push_back({kind, matrix.height, matrix.width, first_latent, offsets.at(&matrix)});
  }
  std::ranges::stable_sort(regular, std::greater(),
                           [](const LargeProduct& each) { return i64{each.rows} * each.columns; });
  std::vector<LargeProduct> chosen;
  std::set<int> runs;
  for (const LargeProduct& each : regular) {
    if (chosen.size() < most_products && runs.insert(each.first_latent).second)
      chosen.push_back(each);
  }
  return chosen;
}

}  // namespace tercet
